"""A run's folder on disk. A rerun works in `.next`, so the last good run stays whole till the end.

run.json, steps/NAME    the finished run: its study, and each notebook's output
.next/                  the same for a rerun, holding only the steps that had to run
.next/ready             the rerun has finished, and is being moved into place
"""

import json
import shutil
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..folders import CHECKOUT, cache_folder, write_text

FORMAT = 3
MANIFEST, NEXT, RECORD, EXECUTED = "run.json", ".next", "record.json", "notebook.ipynb"
_READY = "ready"


def read_manifest(folder: Path) -> dict[str, Any]:
    """What marks a folder as a run: its format and its study."""
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        version = manifest["rationales_run"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        if (folder / NEXT / MANIFEST).exists():
            raise InputError(f"{folder} is unfinished. Run `rationales report` again.") from error
        raise InputError(f"{folder} is not the folder of a run.") from error
    if version > FORMAT:
        raise InputError(f"{folder} was written by a newer release. Upgrade to open it.")
    return manifest


def opened(folder: Path, unfinished: bool = False) -> tuple[dict[str, Any], dict[str, Path]]:
    """The manifest and the folder of each step; of the run in the making, if `unfinished`."""
    layers = [folder]
    if unfinished or (folder / NEXT / _READY).exists():
        layers.append(folder / NEXT)
    manifest = read_manifest(layers[-1])
    steps = {step.name: step for layer in layers for step in layer.glob("steps/[0-9]*")}
    names = manifest.get("steps", sorted(steps))  # format 1 does not list them
    return manifest, {name: steps[name] for name in sorted(names) if name in steps}


def begin(folder: Path, manifest: dict[str, Any]) -> None:
    if (folder / NEXT / _READY).exists():
        complete(folder)
    write_text(
        folder / NEXT / MANIFEST, json.dumps({"rationales_run": FORMAT} | manifest, indent=1)
    )


def complete(folder: Path) -> None:
    """Move the rerun into place. Stopped at any point, the folder reads as the new run."""
    (folder / NEXT / _READY).touch()
    (folder / "steps").mkdir(exist_ok=True)
    manifest, steps = opened(folder)
    for old in folder.glob(f"steps/*/{RECORD}"):
        if old.parent.name not in steps:  # its notebook is gone
            shutil.rmtree(old.parent)
    for name, step in steps.items():
        if step != (place := folder / "steps" / name):
            shutil.rmtree(place, ignore_errors=True)
            step.rename(place)
    write_text(folder / MANIFEST, json.dumps(manifest, indent=1))
    (folder / NEXT / _READY).unlink()
    shutil.rmtree(folder / NEXT)


def last_run_note() -> Path:
    """Holds the path of the latest run, which a notebook opened by hand reads."""
    return (CHECKOUT / "reports" if CHECKOUT else cache_folder()) / ".last-run"


def running_order(notebook: str) -> tuple[bool, str]:
    """Notebooks run in the order of their names, but the overview (00) sums up and so runs last."""
    return notebook.startswith("00"), notebook


def runs_before(first: str, second: str) -> bool:
    return running_order(first) < running_order(second)
