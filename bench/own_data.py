"""An analyst's commands, whole and cold, against a process that does nothing but encode."""

import csv
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from lib.data import ag_news
from lib.run.finished import Run
from lib.run.study import ENGLISH_ENCODER

from .commands import RATIONALES, execute
from .timing import Row, timed

STOCK = f"""
import csv, sys
from sentence_transformers import SentenceTransformer
texts = [row["text"] for row in csv.DictReader(open(sys.argv[1], encoding="utf-8", newline=""))]
SentenceTransformer({ENGLISH_ENCODER!r}, local_files_only=True).encode(texts)
"""


def own_data(run: Run) -> Iterator[Row]:
    articles, against = ag_news.rows(), "a process with stock `encode`"
    for size in 200, 1000:
        with TemporaryDirectory() as name:
            folder = Path(name)
            known = _table(folder / "known.csv", articles[-size:])
            new = _table(folder / "new.csv", articles[-2 * size : -size])
            study = folder / "study.toml"
            study.write_text('corpus = "known.csv"\nsurvey = "survey"\n')
            for work, file, arguments in (
                ("`train`", known, ["train", study, "--out", folder / "run"]),
                ("`explain`", new, ["explain", folder / "run", new]),
            ):
                ours, _ = timed(execute, [RATIONALES, *arguments], folder / "cache")
                theirs, _ = timed(execute, [sys.executable, "-c", STOCK, file], repeats=2)
                yield Row(f"{work}, {size:,} articles", against, ours, theirs)


def _table(path: Path, articles: Sequence[Sequence[str]]) -> Path:
    rows = [(f"{title}\n\n{description}", topic) for topic, title, description in articles]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    return path
