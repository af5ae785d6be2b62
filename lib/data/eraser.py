"""ERASER's test split of the film reviews (DeYoung et al. 2020): 900-999, annotated anew."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..types import Document, Span
from .download import Download, check_content, files_in
from .readers.eraser import eraser_record
from .readers.record import Record

ARCHIVE = Download("movies.tar.gz", ["https://www.eraserbenchmark.com/zipped/movies.tar.gz"])
CONTENT = "fc1341d5620109fcc826a3c3521c4a32481015dbc117675488339981499b588e"
LABELS = {"negative": "NEG", "positive": "POS"}


@dataclass(frozen=True)
class Benchmarked:
    """One of our documents, with the new annotation in ERASER's token offsets.

    ERASER tokenises differently, but without white space its characters are the same as ours.
    """

    document: Document
    id: str
    token_texts: list[str]
    gold: list[Span]

    @property
    def tokens(self) -> int:
        return len(self.token_texts)

    def in_tokens(self, spans: Sequence[Span]) -> list[Span]:
        """For each span of our text, the tokens that start in it."""
        edges = self._token_at[np.array(spans, dtype=int).reshape(-1, 2)]
        return [(start, end) for start, end in edges.tolist()]

    @cached_property
    def _token_at(self) -> np.ndarray:
        token_starts = np.cumsum([0, *map(len, self.token_texts)])[:-1]
        solid = np.cumsum([0] + [not character.isspace() for character in self.document.text])
        return np.searchsorted(token_starts, solid)


def load_test(documents: Sequence[Document]) -> list[Benchmarked]:
    ours = {document.id.replace("R_", "_"): document for document in documents}
    result = []
    for record, gold in ARCHIVE.get(_read):
        document = replace(ours[str(record.id).replace("R_", "_")], split="eraser")
        if "".join(document.text.split()) != "".join(record.text.split()):
            raise ValueError(f"{record.id} differs between the two corpora.")
        result.append(Benchmarked(document, str(record.id), record.text.split(), gold))
    return result


def _read(path: Path) -> list[tuple[Record, list[Span]]]:
    files = files_in(path)
    rows = [json.loads(line) for line in files.get("test.jsonl", "").splitlines()]
    rows.sort(key=lambda row: row["annotation_id"])
    records = [eraser_record(row, path.name, "test", files.__getitem__) for row in rows]
    gold = [
        sorted(
            {
                (span["start_token"], span["end_token"])
                for group in row["evidences"]
                for span in group
            }
        )
        for row in rows
    ]
    check_content([*(record.text for record in records), str(gold)], CONTENT)
    filled = [[(start, end) for start, end in own if start < end] for own in gold]  # 20 are empty
    return list(zip(records, filled, strict=True))
