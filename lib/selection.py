"""From a score for each unit to a selection. Any selector works with any scorer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from .storage import stored
from .types import Floats, Mask

Item = TypeVar("Item")


@stored
@dataclass(frozen=True)
class Selector:
    def __call__(self, scores: Floats) -> Mask:
        raise NotImplementedError


@dataclass(frozen=True)
class Bin(Selector):
    """The units in the top `size` of the range from the lowest score to the highest."""

    size: float

    def __call__(self, scores: Floats) -> Mask:
        return scores >= self.edge(scores)

    def edge(self, scores: Floats) -> float:
        lowest, highest = scores.min(), scores.max()
        return lowest if self.size >= 1 else highest - self.size * (highest - lowest)


@dataclass(frozen=True)
class TopK(Selector):
    """The best `ratio` of the units."""

    ratio: float

    def __call__(self, scores: Floats) -> Mask:
        return best(scores, budget(self.ratio, len(scores)))


@dataclass(frozen=True)
class Contiguous(Selector):
    """The run of neighbouring units, `ratio` of the document long, with the largest sum."""

    ratio: float

    def __call__(self, scores: Floats) -> Mask:
        width = budget(self.ratio, len(scores))
        totals = np.concatenate([[0], np.cumsum(scores, dtype=np.float64)])
        start = np.argmax(totals[width:] - totals[: len(totals) - width])
        positions = np.arange(len(scores))
        return (positions >= start) & (positions < start + width)


@dataclass(frozen=True)
class Above(Selector):
    """The units that score over a fixed threshold; possibly none."""

    threshold: float

    def __call__(self, scores: Floats) -> Mask:
        return scores > self.threshold


def budget(ratio: float, length: int) -> int:
    """ceil(ratio x length), where 0.3 x 10 is 3 in spite of floating point."""
    return math.ceil(round(ratio * length, 9))


def best(scores: Floats, count: int) -> Mask:
    """The `count` highest scores. Of equal scores the earlier wins."""
    mask = np.zeros(len(scores), dtype=bool)
    mask[np.argsort(-scores, kind="stable")[:count]] = True
    return mask


def at_random(length: int, count: int, generator: np.random.Generator) -> Mask:
    return generator.permutation(length) < count


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most so many items, evenly spaced, so that a list sorted by class keeps its balance."""
    return [items[int(i)] for i in np.linspace(0, len(items) - 1, min(most, len(items))).round()]
