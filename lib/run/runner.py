"""Bring a run's folder up to date: execute the stale notebooks, then rebuild the pages."""

import json
import shutil
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import InputError
from ..folders import make_private, write_text
from ..lessons.source import is_copy, numbered_notebooks
from . import layout
from .freshness import Ledger
from .notebooks import Notebook, find_notebooks
from .placement import claim_survey, identity
from .privacy import hide_outputs_from_git
from .publish import publish
from .study import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, QUERY_ENCODER, Study


def build_report(study: Study, folder: Path) -> list[str]:
    """Takes what `placement.place` gives. Returns the names of the notebooks that had to run."""
    notebooks = find_notebooks(study.notebooks, study.lessons)
    folder, ledger = folder.resolve(), Ledger(study)
    for copy in filter(is_copy, numbered_notebooks()):
        _tell(
            f"{copy.name} is left out: it does not open its run under its own name, so is a copy."
        )
    _check_inputs(study, folder, notebooks[0], ledger)
    manifest = {
        "study": study.model_dump(),
        "corpus": identity(study.corpus),
        "home": str(folder),
        "steps": [notebook.name for notebook in notebooks],
        "defaults": {notebook.lesson: notebook.defaults for notebook in notebooks},
    }
    folder.mkdir(parents=True, exist_ok=True)
    hide_outputs_from_git()
    try:
        with FileLock(folder / ".lock", blocking=False):
            layout.begin(folder, manifest)
            make_private(folder)
            claim_survey(Path(str(study.survey)), identity(study.corpus))
            executed = _execute_stale(notebooks, ledger, folder)
            layout.complete(folder)
            publish(folder, notebooks, ledger)
    except Timeout as error:
        raise InputError(f"Another report is being built in {folder}.") from error
    return executed


def remember(folder: Path) -> None:
    """Make this the run that a notebook reads when it is opened by hand."""
    write_text(layout.last_run_note(), str(folder.resolve()))


def _check_inputs(study: Study, folder: Path, first: Notebook, ledger: Ledger) -> None:
    """Say what the corpus holds, and what is wrong with it or an encoder, before any long work."""
    step = folder / "steps" / first.name
    if not ledger.why_stale(first, step):
        _tell(json.loads((step / "reading.jsonl").read_text(encoding="utf-8"))["summary"])
        if layout.read_manifest(folder)["study"] == study.model_dump():
            return
    else:
        from ..data.corpus import load_corpus

        corpus = load_corpus(study)
        _tell(corpus.summary)
        if study.shortlist and not all(document.query for document in corpus.documents):
            raise InputError("A shortlist needs a query for every document. Name their column.")
    from ..embedding.hub import model_folder

    for name in {study.encoder, study.modern_encoder, study.tunable_encoder}:
        model_folder(name)
    if study.tunable_encoder not in (ENGLISH_ENCODER, MULTILINGUAL_ENCODER, QUERY_ENCODER):
        from ..embedding.tuning import check_tunable  # slow to import

        check_tunable(study.tunable_encoder)


def _execute_stale(notebooks: list[Notebook], ledger: Ledger, folder: Path) -> list[str]:
    executed, running = [], None
    with ExitStack() as stack:
        for notebook in notebooks:
            step = folder / layout.NEXT / "steps" / notebook.name
            if not ledger.why_stale(notebook, step):  # left by a rerun that was stopped
                continue
            shutil.rmtree(step, ignore_errors=True)
            if not (reason := ledger.why_stale(notebook, folder / "steps" / notebook.name)):
                continue
            if running is None:
                from .kernel import kernel  # slow to import, and not needed if all is up to date

                running = stack.enter_context(kernel())
            _tell(f"{notebook.name} ({reason})")
            start, aside = time.monotonic(), step.with_name(f".{notebook.name}.partial")
            shutil.rmtree(aside, ignore_errors=True)
            aside.mkdir(parents=True)
            running.execute(notebook, folder, aside)
            ledger.seal(notebook, aside, time.monotonic() - start)
            aside.rename(step)
            record = ledger.records[notebook.name]
            outcome = f"left out: {record['left_out']}" if record["left_out"] else "done"
            _tell(f"     {record['seconds']:.0f} s, {outcome}")
            if not record["left_out"]:
                _tell_overrides(notebook)
            executed.append(notebook.name)
    return executed


def _tell_overrides(notebook: Notebook) -> None:
    changes = [
        f"{name} = {value!r} (not {notebook.defaults[name]!r})"
        for name, value in notebook.parameters.items()
    ]
    if changes:
        _tell(f"     the study's [notebooks.{notebook.lesson}] overrides it: {', '.join(changes)}")


def _tell(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
