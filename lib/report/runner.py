"""Bring a run's folder up to date: execute the stale notebooks, then rebuild the pages."""

import json
import shutil
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import InputError
from ..folders import (
    MANIFEST,
    NOTEBOOKS,
    RUN_FORMAT,
    last_run_note,
    make_private,
    read_manifest,
    write_text,
)
from ..settings import Study
from .freshness import Ledger
from .notebooks import Notebook, find_notebooks
from .publish import publish


def build_report(study: Study, folder: Path, notebooks_folder: Path = NOTEBOOKS) -> list[str]:
    """Returns the names of the notebooks that had to run."""
    notebooks = find_notebooks(notebooks_folder, study)
    folder = folder.resolve()
    _refuse_foreign(folder, study)
    ledger = Ledger(folder / "steps", study)
    if ledger.why_stale(notebooks[0]):
        from ..data.corpus import load_corpus

        load_corpus(study)  # what is wrong with the corpus is said before anything is written
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", blocking=False):
            manifest = {"rationales_run": RUN_FORMAT, "study": study.model_dump()}
            write_text(folder / MANIFEST, json.dumps(manifest, indent=1))
            make_private(folder)
            executed = _execute_stale(notebooks, ledger, folder)
            publish(folder, notebooks, ledger)
    except Timeout as error:
        raise InputError(f"Another report is being built in {folder}.") from error
    write_text(last_run_note(), str(folder))
    return executed


def _refuse_foreign(folder: Path, study: Study) -> None:
    if Path(study.survey).is_relative_to(folder) or Path(study.corpus).is_relative_to(folder):
        raise InputError(f"The corpus and the survey must lie outside {folder}, which is rebuilt.")
    if folder.is_relative_to(study.corpus):
        raise InputError(f"{folder} lies inside the corpus. Choose another --out.")
    ours = {".lock", f".{MANIFEST}.partial"}  # all that a run leaves if it is killed at its start
    if folder.is_file() or {path.name for path in folder.glob("*")} - ours:
        try:
            read_manifest(folder)
        except InputError as error:
            raise InputError(f"{error} It was left as it is; choose another --out.") from error


def _execute_stale(notebooks: list[Notebook], ledger: Ledger, folder: Path) -> list[str]:
    names = {notebook.name for notebook in notebooks}
    for step in ledger.steps.glob("*/"):
        if step.name not in names:  # half written, or its notebook is gone
            shutil.rmtree(step)
    executed = []
    with ExitStack() as stack:
        running = None
        for notebook in notebooks:
            if not (reason := ledger.why_stale(notebook)):
                continue
            if running is None:
                from .kernel import kernel  # slow to import, and not needed if all is up to date

                running = stack.enter_context(kernel())
            print(f"{notebook.name} ({reason})", file=sys.stderr, flush=True)
            start, aside = time.monotonic(), ledger.steps / f".{notebook.name}.partial"
            aside.mkdir(parents=True)
            running.execute(notebook, folder, aside)
            ledger.seal(notebook, aside, time.monotonic() - start)
            shutil.rmtree(ledger.steps / notebook.name, ignore_errors=True)
            aside.rename(ledger.steps / notebook.name)
            record = ledger.records[notebook.name]
            outcome = f"left out: {record['left_out']}" if record["left_out"] else "done"
            print(f"     {record['seconds']:.0f} s, {outcome}", file=sys.stderr, flush=True)
            executed.append(notebook.name)
    return executed
