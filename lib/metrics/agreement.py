"""How like a human rationale a selection is. Undefined values are NaN, never 0."""

from collections.abc import Iterable
from functools import lru_cache
from math import nan

import numpy as np

from ..data.units import words
from ..types import Document, Explanation, Floats, Mask, Span


def jaccard(first: Iterable[int], second: Iterable[int]) -> float:
    """Shared units over units in either set. Higher is better."""
    a, b = set(first), set(second)
    return len(a & b) / len(a | b) if a | b else nan


def agreement(selected: Iterable[int], human: Iterable[int] | None) -> dict[str, float]:
    """The thesis's three indices: completeness is precision and incompleteness is 1 - recall."""
    machine, reference = set(selected), set(human or ())
    shared = len(machine & reference)
    return {
        "jaccard": jaccard(machine, reference) if reference else nan,
        "completeness": shared / len(machine) if machine and reference else nan,
        "incompleteness": 1 - shared / len(reference) if reference else nan,
    }


def word_agreement(document: Document, shown: Iterable[Span]) -> dict[str, float]:
    """The share of the words that is shown, and their F1 with the marked ones. Higher is better.

    Words are split at white space, and one counts if any part of it is shown or marked.
    """
    by_word = _in_words(document.text)
    machine, human = (by_word.share_within(spans) > 0 for spans in (shown, document.spans or ()))
    f1 = 2 * (machine & human).sum() / (machine.sum() + human.sum()) if human.any() else nan
    return {"share_of_words": float(machine.mean()), "word_f1": float(f1)}


@lru_cache(maxsize=4096)
def _in_words(text: str) -> Document:
    return Document("", text, words(text))


def weighted_jaccard(first: Floats, second: Floats) -> float:
    """The Jaccard index of graded sets: the sum of minima over the sum of maxima."""
    union = np.maximum(first, second).sum()
    return float(np.minimum(first, second).sum() / union) if union else nan


def auprc(scores: Floats, marked: Mask) -> float:
    """The trapezoid area under the precision-recall curve, as ERASER takes it. Higher is better.

    scikit-learn gives the same, at thirty times the cost for each document.
    """
    if not marked.any():
        return nan
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))  # tied scores enter together
    hits = np.cumsum(marked[order])[ends]
    return float(np.trapezoid([1, *(hits / (ends + 1))], [0, *(hits / marked.sum())]))


def graded_agreement(explanation: Explanation) -> dict[str, float]:
    """The measures that use the scores, and not only the selection.

    A person's grade for a unit is the share of it that they marked; a system's is its score if
    selected. Each side is scaled so that its highest grade is 1.
    """
    document = explanation.document
    human = document.share_within(document.spans or ())
    if not human.any():
        return {"auprc": nan, "weighted_jaccard": nan}
    machine = explanation.scores.clip(min=0) * document.mask(explanation.selected)
    return {
        "auprc": auprc(explanation.scores, human > 0),
        "weighted_jaccard": weighted_jaccard(machine / (machine.max() or 1), human / human.max()),
    }
