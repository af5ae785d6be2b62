"""Whole processes, from start to exit."""

import json
import os
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from lib.run.finished import Run
from lib.selection import spread

from .timing import Row, timed

RATIONALES = Path(sys.executable).with_name("rationales")


def _execute(*command: str | Path, **environment: str) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | environment)


def startup(run: Run) -> Iterator[Row]:
    yield Row("`rationales --help`", "", timed(_execute, RATIONALES, "--help", repeats=3)[0])
    yield Row("`import lib`", "", timed(_execute, sys.executable, "-c", "import lib", repeats=3)[0])
    unchanged, _ = timed(_execute, RATIONALES, "report", "movies", repeats=2)
    yield Row("the `movies` report, nothing changed", "", unchanged)


def explain(run: Run) -> Iterator[Row]:
    """`explain` keeps no vectors and reads none, so these reviews are new to it."""
    from sentence_transformers import SentenceTransformer

    stock = SentenceTransformer(run.setting("encoder"))
    for size in 5, 100:
        documents = spread(run.documents("study"), size)
        with TemporaryDirectory() as folder:
            file = Path(folder, "new.jsonl")
            file.write_text("".join(json.dumps({"text": d.text}) + "\n" for d in documents))
            ours, _ = timed(_execute, RATIONALES, "explain", run.folder, file, "--system", "BNRats")
        theirs, _ = timed(stock.encode, [text for d in documents for text in d.unit_texts])
        yield Row(f"`explain`, BNRats, {size} reviews", "stock `encode` alone", ours, theirs)


def cold(run: Run) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        command = RATIONALES, "report", "movies", "--out", Path(folder, "run")
        seconds, _ = timed(lambda: _execute(*command, RATIONALES_CACHE=folder))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    yield Row("the `movies` report, cold", "", seconds, note=f"{peak:.1f} GB")
