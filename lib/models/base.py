"""What models share: the shape of a system, and two ways of reading a document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..selection import Selector
from ..storage import Stored
from ..types import Document, Explanation, Floats, Mask, Masks, mask_rows


@dataclass(kw_only=True, eq=False)
class Model(Stored):
    """A `Classifier` that a run can store."""

    name: str
    classes: list[str]
    seed: int = 0

    def predict(self, documents: Sequence[Document], keep: Masks = None) -> Floats:
        raise NotImplementedError

    def targets(self, documents: Sequence[Document]) -> np.ndarray:
        return np.array([self.classes.index(str(document.label)) for document in documents])


class System(Model):
    """A classifier that also says which units made it decide."""

    def explain(self, documents: Sequence[Document]) -> list[Explanation]:
        raise NotImplementedError

    def explanation(
        self,
        document: Document,
        probabilities: Floats,
        scores: Floats,
        selected: Mask,
        against: Mask | None = None,
    ) -> Explanation:
        return Explanation(
            document=document,
            system=self.name,
            seed=self.seed,
            prediction=self.classes[probabilities.argmax()],
            probability=float(probabilities.max()),
            scores=scores,
            selected=tuple(np.flatnonzero(selected).tolist()),
            against=None if against is None else tuple(np.flatnonzero(against).tolist()),
        )


class Unitwise(Model):
    """Reads each unit once and then combines the readings, so another mask costs very little."""

    def read(self, documents: Sequence[Document]) -> list[Floats]:
        """For each document, a row for each unit."""
        raise NotImplementedError

    def combine(self, readings: Floats, keep: Mask) -> Floats:
        """One document's probabilities: a row for each row of `keep`."""
        raise NotImplementedError

    def predict(self, documents: Sequence[Document], keep: Masks = None) -> Floats:
        pairs = zip(self.read(documents), mask_rows(documents, keep), strict=True)
        return np.concatenate([self.combine(readings, rows) for readings, rows in pairs])


class Linear(Unitwise):
    """The readings are added up, so leaving one out is a subtraction."""

    def link(self, totals: Floats) -> Floats:
        """From rows of summed readings to rows of probabilities."""
        raise NotImplementedError

    def combine(self, readings: Floats, keep: Mask) -> Floats:
        return self.link(keep.astype(np.float64) @ readings)


@dataclass(kw_only=True, eq=False)
class SelectThenPredict(System):
    """Scores the units, selects some, and predicts from those alone."""

    selector: Selector

    def scores(self, documents: Sequence[Document]) -> list[Floats]:
        raise NotImplementedError

    def predict_from(self, documents: Sequence[Document], selections: Sequence[Mask]) -> Floats:
        """The second stage: probabilities, given the selections."""
        raise NotImplementedError

    def select(self, documents: Sequence[Document]) -> list[Mask]:
        return [self.selector(scores) for scores in self.scores(documents)]

    def predict(self, documents: Sequence[Document], keep: Masks = None) -> Floats:
        """Both stages run on what is kept: after a deletion the system selects again."""
        results = []
        for batch in shortened(documents, keep):
            filled = [document for document in batch if len(document)]
            selections = iter(self.select(filled) if filled else [])
            masks = [next(selections) if len(d) else np.zeros(0, dtype=bool) for d in batch]
            results.append(self.predict_from(batch, masks))
        return np.concatenate(results)

    def explain(self, documents: Sequence[Document]) -> list[Explanation]:
        scores = self.scores(documents)
        selections = [self.selector(document_scores) for document_scores in scores]
        probabilities = self.predict_from(documents, selections)
        return list(map(self.explanation, documents, probabilities, scores, selections))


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
