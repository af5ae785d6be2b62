"""Leave-one-out as a system, alone or narrowed by another system."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from ..scoring import leave_one_out
from ..selection import Bin, Selector
from ..types import Classifier, Document, Explanation, Floats, Masks
from .base import System


@dataclass(kw_only=True, eq=False)
class LeaveOneOut(System):
    model: Classifier
    selector: Selector

    @classmethod
    def of(cls, model: Classifier, bin_size: float = 0.3, name: str = "LOO") -> Self:
        seed = getattr(model, "seed", 0)
        return cls(name=name, seed=seed, classes=model.classes, model=model, selector=Bin(bin_size))

    def predict(self, documents: Sequence[Document], keep: Masks = None) -> Floats:
        return self.model.predict(documents, keep)

    def explain(self, documents: Sequence[Document]) -> list[Explanation]:
        scored = zip(documents, leave_one_out(self.model, documents), strict=True)
        return [
            self.explanation(document, probabilities, scores, self.selector(scores))
            for document, (probabilities, scores) in scored
        ]


@dataclass(kw_only=True, eq=False)
class NarrowedLeaveOneOut(LeaveOneOut):
    """Leave-one-out's selection, less the units that another system does not select."""

    filter: System

    def explain(self, documents: Sequence[Document]) -> list[Explanation]:
        pairs = zip(super().explain(documents), self.filter.explain(documents), strict=True)
        return [
            replace(
                own,
                scores=own.scores * own.document.mask(other.selected),
                selected=tuple(sorted(set(own.selected) & set(other.selected))),
            )
            for own, other in pairs
        ]
