"""Leave-one-out scores for any classifier."""

from collections.abc import Sequence

import numpy as np

from .models.base import Linear
from .progress import progress
from .types import Classifier, Document, Floats

Scored = list[tuple[Floats, Floats]]  # for each document: its probabilities, its units' scores
_ROWS = 256  # deletions for each call of the classifier


def leave_one_out(classifier: Classifier, documents: Sequence[Document]) -> Scored:
    """How far the predicted class's probability falls when each unit is left out."""
    if not isinstance(classifier, Linear):
        return leave_one_out_by_deleting(classifier, documents)
    results = []
    for readings in classifier.read(documents):
        total = readings.sum(axis=0, keepdims=True, dtype=np.float64)
        results.append(_falls(classifier.link(np.concatenate([total, total - readings]))))
    return results


def leave_one_out_by_deleting(classifier: Classifier, documents: Sequence[Document]) -> Scored:
    """The same by brute force: the whole document and every deletion, in batches."""
    sizes = [len(document) + 1 for document in documents]
    owners = np.repeat(np.arange(len(documents)), sizes)
    deleted = np.concatenate([np.arange(-1, len(document)) for document in documents])
    outputs = []
    with progress("Leaving one out", len(owners), "texts") as bar:
        for start in range(0, len(owners), _ROWS):
            owner, unit = owners[start : start + _ROWS], deleted[start : start + _ROWS]
            present = np.unique(owner)
            keep = [np.arange(sizes[i] - 1) != unit[owner == i, None] for i in present]
            outputs.append(classifier.predict([documents[i] for i in present], keep))
            bar.update(len(owner))
    return [_falls(rows) for rows in np.split(np.concatenate(outputs), np.cumsum(sizes))[:-1]]


def _falls(rows: Floats) -> tuple[Floats, Floats]:
    """The rise in the other classes, which stays exact when the probability rounds to 1."""
    others = np.delete(rows, rows[0].argmax(), axis=1).sum(axis=1)
    return rows[0], others[1:] - others[0]
