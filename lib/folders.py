"""Where things are kept, and how files are written so that a kill leaves none half done."""

import json
import os
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from .errors import InputError

PACKAGE = Path(__file__).resolve().parent
CHECKOUT = PACKAGE.parent if (PACKAGE.parent / "pyproject.toml").exists() else None
NOTEBOOKS = CHECKOUT / "notebooks" if CHECKOUT else PACKAGE / "notebooks"  # a wheel carries them

MANIFEST = "run.json"
RUN_FORMAT = 1

resources_used: set[Path] = set()


def resource(name: str) -> Path:
    """A file that ships with the package. A notebook that used it reruns when it changes."""
    resources_used.add(PACKAGE / name)
    return PACKAGE / name


def cache_folder() -> Path:
    return Path(os.environ.get("RATIONALES_CACHE") or user_cache_path("machine-rationales"))


def data_folder() -> Path:
    default = CHECKOUT / "data" if CHECKOUT else cache_folder() / "data"
    return Path(os.environ.get("RATIONALES_DATA") or default).resolve()


def write_text(path: Path, text: str) -> None:
    """Write aside, then rename."""
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{path.name}.partial")
    aside.write_text(text, encoding="utf-8")
    aside.replace(path)


def make_private(folder: Path) -> None:
    """Create a folder that git ignores wherever it lies, because it quotes documents."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".gitignore").write_text("*\n")


def read_manifest(run: Path) -> dict[str, Any]:
    """What marks a folder as a run: its format and its study."""
    try:
        manifest = json.loads((run / MANIFEST).read_text(encoding="utf-8"))
        version = manifest["rationales_run"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{run} is not the folder of a run.") from error
    if version > RUN_FORMAT:
        raise InputError(f"{run} was written by a newer release. Upgrade to open it.")
    return manifest


def last_run_note() -> Path:
    """Holds the path of the latest run, which a notebook opened by hand reads."""
    return (CHECKOUT / "reports" if CHECKOUT else cache_folder()) / ".last-run"


def running_order(notebook: str) -> tuple[bool, str]:
    """Notebooks run in the order of their names, but the overview (00) sums up and so runs last."""
    return notebook.startswith("00"), notebook


def runs_before(first: str, second: str) -> bool:
    return running_order(first) < running_order(second)
