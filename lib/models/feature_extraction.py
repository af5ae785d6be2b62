"""Feature extraction: the sentences with the most words from the predicted class's word list."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..selection import best
from ..types import Document, Explanation, Floats, Masks
from .base import System
from .linear_svc import LinearSVC

WordLists = dict[str, list[str]]


def words_by_weight(model: LinearSVC, count: int) -> WordLists:
    """For each class, the words that push hardest towards it, strongest first."""
    return {
        label: [model.vocabulary[i] for i in np.argsort(-weights)[:count] if weights[i] > 0]
        for label, weights in zip(model.classes, model.word_weights(), strict=True)
    }


def words_by_frequency(model: LinearSVC, documents: Sequence[Document], count: int) -> WordLists:
    """The commonest words in the documents predicted as each class, less the shared ones."""
    predicted = model.predict(documents).argmax(axis=1)
    counts = model.counter.transform(document.text for document in documents)
    common = {}
    for index, label in enumerate(model.classes):
        totals = np.asarray(counts[predicted == index].sum(axis=0)).ravel()
        ranked = (model.vocabulary[i] for i in np.argsort(-totals, kind="stable") if totals[i])
        common[label] = [word for word in ranked if not word.isdigit()][:count]
    lists_with = Counter(word for words in common.values() for word in words)
    return {label: [w for w in words if lists_with[w] == 1] for label, words in common.items()}


@dataclass(kw_only=True, eq=False)
class FeatureExtraction(System):
    model: LinearSVC
    words: list[list[str]]  # a list for each class
    count: int
    peeks: bool = False  # as published: at least as many sentences as people marked

    def predict(self, documents: Sequence[Document], keep: Masks = None) -> Floats:
        return self.model.predict(documents, keep)

    def explain(self, documents: Sequence[Document]) -> list[Explanation]:
        tokens, signals = self.model.counter.build_analyzer(), list(map(set, self.words))
        explanations = []
        for document, probabilities in zip(documents, self.predict(documents), strict=True):
            signal = signals[probabilities.argmax()]
            hits = [sum(word in signal for word in tokens(text)) for text in document.unit_texts]
            scores = np.array(hits, dtype=float)
            count = max(self.count, len(document.rationale or ()) if self.peeks else 0)
            explanations.append(
                self.explanation(document, probabilities, scores, best(scores, count))
            )
        return explanations
