"""A notebook that is run by hand: which run it reads, and how it gets that study's settings."""

import os
import re
import shutil
from pathlib import Path
from typing import Any

from IPython import get_ipython

from ..display.prose import say
from ..errors import InputError
from ..folders import from_checkout, make_private
from .layout import MANIFEST, NEXT, last_run_note
from .notebooks import default_settings


def chosen_run(study: str) -> Path:
    """A study's name or a run's folder; without either, the run that was built last."""
    note = last_run_note()
    chosen = study or os.environ.get("RATIONALES_RUN")
    chosen = chosen or (note.read_text(encoding="utf-8") if note.exists() else "")
    for folder in from_checkout(Path("reports", chosen)), from_checkout(chosen):
        if chosen and any((layer / MANIFEST).exists() for layer in (folder, folder / NEXT)):
            return folder.resolve()
    built = sorted(path.parent.name for path in from_checkout("reports").glob(f"*/{MANIFEST}"))
    raise InputError(
        (f"There is no run {chosen!r}. " if chosen else "There is no run to read yet. ")
        + (f"Set `study` in the first code cell to one of: {', '.join(built)}. " if built else "")
        + "To build one in a few minutes, run `make report STUDY=sample` in a terminal."
    )


def empty_scratch(run: Path, notebook: str) -> Path:
    folder = run / "scratch" / notebook
    shutil.rmtree(folder, ignore_errors=True)
    make_private(folder)
    return folder


def apply_study(manifest: dict[str, Any], notebook: str, settings: dict[str, Any]) -> None:
    """Give each setting the study's value, unless it was edited after the run was built."""
    lesson = notebook.partition("_")[2]
    changes = manifest["study"]["notebooks"].get(lesson, {})
    unedited = manifest.get("defaults", {}).get(lesson) or default_settings(notebook)

    def apply() -> None:
        applied = {k: v for k, v in changes.items() if settings.get(k) in (unedited.get(k), v)}
        settings.update(applied)
        edited = {name: settings.get(name) for name in changes if name not in applied}
        if applied:
            say(f"As in the report, this study sets {_listed(applied)}. An edited value wins.")
        if edited:
            say(f"Your edits are used: {_listed(edited)}.")

    def after_settings_cell(result: Any) -> None:
        if re.search(r"^study = ", result.info.raw_cell, re.MULTILINE):
            apply()

    apply()
    if shell := get_ipython():
        for hook in list(shell.events.callbacks["post_run_cell"]):
            if getattr(hook, "__module__", None) == __name__:
                shell.events.unregister("post_run_cell", hook)
        shell.events.register("post_run_cell", after_settings_cell)


def _listed(values: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {value!r}" for name, value in values.items())
