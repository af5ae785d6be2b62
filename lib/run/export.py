"""A run's recommended model alone, in a folder that opens as a run and holds no document."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import InputError
from ..folders import make_private, write_text
from .finished import SHORTLIST, Run
from .layout import FORMAT, MANIFEST

_STEP = "01_model"
_KEPT = "name", "language", "unit", "tag"  # the settings that reading a new text needs


def export(run: Run, folder: Path) -> str:
    """Returns the model's name."""
    if folder.is_file() or any(folder.glob("*")):
        raise InputError(f"{folder} is not empty, and was left as it is. Choose a new folder.")
    model = run.system()
    stored = Path("systems", model.name, f"{model.seed}.safetensors")
    study = {name: value for name, value in run.manifest["study"].items() if name in _KEPT}
    study |= {"corpus": "one that was left out of this export", "seeds": [model.seed]}
    manifest = {"rationales_run": FORMAT, "exported": True, "study": study, "steps": [_STEP]}
    reading = run.reading | {"summary": "", "text_headers": run.text_headers}
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".export") as aside:
        made = Path(aside, "export")
        step = made / "steps" / _STEP
        make_private(made)
        for name in stored.as_posix(), SHORTLIST:
            for path in run.files(name):
                (step / name).parent.mkdir(parents=True)
                shutil.copyfile(path, step / name)
        write_text(step / "reading.jsonl", json.dumps(reading) + "\n")
        write_text(made / MANIFEST, json.dumps(manifest, indent=1))
        made.replace(folder)
    return model.name
