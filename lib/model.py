"""What every method's class builds on, so that a run can store, evaluate and use it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .display.highlights import ShownExplanation
from .storage import stored
from .types import Document, Explanation, Floats, Mask, Masks, Span, mask_rows


@stored
@dataclass(kw_only=True, eq=False)
class Model:
    """A `Classifier`. With a method `explain(documents)`, it is also a system."""

    name: str
    classes: list[str]
    seed: int = 0
    history: list[dict[str, float]] = field(default_factory=list, repr=False)  # by epoch

    def predict(self, documents: Sequence[Document], keep: Masks = None) -> Floats:
        raise NotImplementedError

    def targets(self, documents: Sequence[Document]) -> Tensor:
        """The number of each document's class."""
        return torch.tensor([self.classes.index(str(document.label)) for document in documents])

    def explanation(
        self,
        document: Document,
        probabilities: Floats | Tensor,
        scores: Floats | Tensor,
        selected: Mask | Tensor,
        against: Mask | Tensor | None = None,
    ) -> Explanation:
        probabilities = _array(probabilities)
        return ShownExplanation(
            document=document,
            system=self.name,
            seed=self.seed,
            prediction=self.classes[probabilities.argmax()],
            probability=float(probabilities.max()),
            scores=_array(scores),
            selected=_numbers(selected),
            against=None if against is None else _numbers(against),
        )


class Unitwise(Model):
    """Reads each unit once and then combines the readings, so a deletion costs very little."""

    def read(self, documents: Sequence[Document]) -> Sequence[Any]:
        """For each document, a row for each unit."""
        raise NotImplementedError

    def combine(self, readings: Any, keep: Mask) -> Floats | Tensor:
        """One document's class probabilities, from the units in `keep`."""
        raise NotImplementedError

    @torch.no_grad()
    def predict(self, documents: Sequence[Document], keep: Masks = None) -> Floats:
        pairs = zip(self.read(documents), mask_rows(documents, keep), strict=True)
        return np.array([_array(self.combine(read, row)) for read, rows in pairs for row in rows])


def in_units(
    document: Document, phrases: Explanation, word_scores: dict[Span, float]
) -> Explanation:
    """An explanation by phrases, for measures that count units: it selects those that hold one."""
    selected, against = (document.share_within(phrases.spans(side)) > 0 for side in (False, True))
    owners = np.searchsorted([end for _, end in document.units], [end for _, end in word_scores])
    scores = np.zeros(len(document))
    np.maximum.at(scores, owners, list(word_scores.values()))
    return replace(
        phrases,
        document=document,
        scores=scores,
        selected=_numbers(selected),
        against=_numbers(against & ~selected),
        phrases=phrases,
        word_scores=word_scores,
    )


def shortened(
    documents: Sequence[Document], keep: Masks, size: int = 1024
) -> Iterator[list[Document]]:
    """For each row of each mask, the document with only the kept units; in batches."""
    variants = (
        document.only(row)
        for document, rows in zip(documents, mask_rows(documents, keep), strict=True)
        for row in rows
    )
    while batch := list(islice(variants, size)):
        yield batch


def _array(values: Any) -> np.ndarray:
    return values.detach().numpy() if isinstance(values, Tensor) else np.asarray(values)


def _numbers(mask: Mask | Tensor) -> tuple[int, ...]:
    return tuple(np.flatnonzero(_array(mask)).tolist())
