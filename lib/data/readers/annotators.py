"""Merge several annotators' records of one document, by majority."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..labels import class_key, spellings
from ..tagged import Mark
from .record import Record


def merged(records: Iterable[Record]) -> Iterator[Record]:
    documents = defaultdict(list)
    for record in records:
        documents[record.id or record.where, record.text, record.query].append(record)
    return map(_majority, documents.values())


def _majority(records: Sequence[Record]) -> Record:
    sound = [record for record in records if not record.error] or records[:1]
    voters = [record for record in sound if record.label] or sound
    if len(voters) == 1:
        return voters[0]
    (winner, most), *others = Counter(class_key(r.label or "") for r in voters).most_common()
    if others and others[0][1] == most:
        names = spellings(record.label or "" for record in voters).values()
        return replace(voters[0], error=f"its annotators are tied ({', '.join(sorted(names))})")
    agreeing = [record for record in voters if class_key(record.label or "") == winner]
    return replace(agreeing[0], marks=by_majority([r.marks for r in agreeing if r.marks]))


def by_majority(annotators: list[list[Mark]]) -> list[Mark]:
    """The stretches that more than half of them marked under the same name."""
    shared: list[Mark] = []
    every = [mark for marks in annotators for mark in marks]
    for name in {name for *_, name in every}:
        marked = np.zeros((len(annotators), max(end for _, end, _ in every)), dtype=bool)
        for row, marks in zip(marked, annotators, strict=True):
            for start, end, _ in (mark for mark in marks if mark[2] == name):
                row[start:end] = True
        edges = np.flatnonzero(np.diff(marked.mean(axis=0) > 0.5, prepend=False, append=False))
        shared += [(start, end, name) for start, end in edges.reshape(-1, 2).tolist()]
    return sorted(shared)
