"""Whole processes, from start to exit."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from lib.run.finished import Run
from lib.selection import spread

from .timing import Row, timed

RATIONALES = Path(sys.executable).with_name("rationales")


def execute(command: Sequence[object], cache: Path | None = None) -> float:
    """Returns the process's peak memory in GB."""
    environment = os.environ | ({"RATIONALES_CACHE": str(cache)} if cache else {})
    words = list(map(str, command))
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, words)
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def startup(run: Run) -> Iterator[Row]:
    yield Row("`rationales --help`", "", timed(execute, [RATIONALES, "--help"], repeats=3)[0])
    for module in "lib", "torch, sklearn.feature_extraction.text":
        seconds, _ = timed(execute, [sys.executable, "-c", f"import {module}"], repeats=3)
        yield Row(f"`import {module}`", "", seconds)
    unchanged, _ = timed(execute, [RATIONALES, "report", "movies"], repeats=2)
    yield Row("the `movies` report, nothing changed", "", unchanged)
    with TemporaryDirectory() as folder:
        (file := Path(folder, "one.txt")).write_text("The cast is wonderful.")
        seconds, peak = timed(execute, [RATIONALES, "explain", run.folder, file], repeats=3)
    yield Row("`explain`, one sentence, `movies`", "", seconds, note=f"{peak:.2f} GB")


def explain(run: Run) -> Iterator[Row]:
    """`explain` keeps no vectors and reads none, so these reviews are new to it."""
    from sentence_transformers import SentenceTransformer

    stock = SentenceTransformer(run.setting("encoder"))
    for size in 5, 100:
        documents = spread(run.documents("study"), size)
        with TemporaryDirectory() as folder:
            file = Path(folder, "new.jsonl")
            file.write_text("".join(json.dumps({"text": d.text}) + "\n" for d in documents))
            ours, _ = timed(execute, [RATIONALES, "explain", run.folder, file, "--system=BNRats"])
        theirs, _ = timed(stock.encode, [text for d in documents for text in d.unit_texts])
        yield Row(f"`explain`, BNRats, {size} reviews", "stock `encode` alone", ours, theirs)


def reviews(run: Run) -> Iterator[Row]:
    """New reviews, with the model already loaded."""
    texts = [document.text for document in spread(run.documents("study"), 40)]
    for name in "EvidenceNet", "EvidenceNet-phrases":
        run.explain(texts[0], name)
        seconds, _ = timed(list, run.explain_all(texts, name))
        yield Row(f"{name}, for each of {len(texts)} reviews", "", seconds / len(texts))


def cold(run: Run) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        command = RATIONALES, "report", "movies", "--out", Path(folder, "run")
        seconds, peak = timed(execute, command, Path(folder))
    yield Row("the `movies` report, cold", "", seconds, note=f"{peak:.1f} GB")
