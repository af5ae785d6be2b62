"""EvidenceNet as format 1 stored it, with a bias. It gives the results that it gave then."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer

from ..data.words import tokens
from ..model import Unitwise
from ..types import Document, Explanation, Floats, Mask, inputs_of, per_document
from .objects import stored


@stored
@dataclass(eq=False)
class WordReader:
    vocabulary: list[str]
    idf: Floats
    weights: Floats
    bias: Floats

    @cached_property
    def counter(self) -> TfidfVectorizer:
        counter = TfidfVectorizer(
            tokenizer=tokens,
            token_pattern=None,
            ngram_range=(1, 2),
            sublinear_tf=True,
            vocabulary=self.vocabulary,
        )
        counter.idf_ = self.idf
        return counter

    def __call__(self, texts: Sequence[str]) -> Floats:
        return self.counter.transform(texts) @ self.weights.T + self.bias


@dataclass(kw_only=True, eq=False)
class EvidenceNet(Unitwise):
    readers: list[Callable[[Sequence[str]], Floats]]
    mixture: Floats
    threshold: float
    power: int
    scale: float
    bias: Floats

    def read(self, documents: Sequence[Document]) -> list[Floats]:
        logits = np.array([reader(inputs_of(documents)) for reader in self.readers], dtype=float)
        mixed = np.tensordot(self.mixture, np.log(softmax(logits, axis=2) + 1e-12), axes=1)
        return per_document(softmax(mixed, axis=1)[:, :-1], documents)

    def shown(self, evidence: Floats) -> Floats:
        strongest = np.arange(evidence.shape[1]) == evidence.argmax(axis=1, keepdims=True)
        return evidence * (strongest & (evidence > self.threshold))

    def combine(self, readings: Floats, keep: Mask) -> Floats:
        totals = (self.shown(readings)[keep] ** self.power).sum(axis=0)
        return softmax(self.bias + self.scale * totals)

    def explain(self, documents: Sequence[Document]) -> list[Explanation]:
        return list(map(self._explained, documents, self.read(documents)))

    def _explained(self, document: Document, evidence: Floats) -> Explanation:
        counted = self.shown(evidence)
        probabilities = self.combine(evidence, is_shown := counted.sum(axis=1) > 0)
        selected = counted[:, probabilities.argmax()] > 0
        against = is_shown & ~selected
        scores = np.where(against, -counted.max(axis=1), evidence[:, probabilities.argmax()])
        return self.explanation(document, probabilities, scores, selected, against)
