"""The thesis's interpretable baseline: a calibrated linear SVM on word counts."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import stopwordsiso
from scipy.special import expit
from sklearn import svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer
from sklearn.model_selection import StratifiedKFold

from ..types import Document, Floats, per_document
from .base import Linear


def stop_words(language: str) -> list[str]:
    words = ENGLISH_STOP_WORDS if language == "en" else stopwordsiso.stopwords(language)
    return sorted(word for word in words if word.isalpha())


def pipeline_parts(language: str, seed: int) -> tuple[CountVectorizer, CalibratedClassifierCV]:
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    return (
        CountVectorizer(stop_words=stop_words(language)),
        CalibratedClassifierCV(svm.LinearSVC(random_state=seed), cv=folds),
    )


@dataclass(kw_only=True, eq=False)
class LinearSVC(Linear):
    """The fitted scikit-learn model as plain arrays. Two classes share one decision function."""

    name: str = "LinearSVC"
    vocabulary: list[str]
    weights: Floats  # folds x functions x words
    intercepts: Floats  # folds x functions, as are the two below
    slopes: Floats
    offsets: Floats

    @classmethod
    def fit(
        cls, documents: Sequence[Document], language: str, seed: int, name: str = "LinearSVC"
    ) -> Self:
        counter, calibrated = pipeline_parts(language, seed)
        counts = counter.fit_transform(" ".join(document.unit_texts) for document in documents)
        with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
            # The thesis keeps the default limit on iterations, reached or not.
            calibrated.fit(counts, [document.label for document in documents])
        folds = calibrated.calibrated_classifiers_
        return cls(
            name=name,
            seed=seed,
            classes=calibrated.classes_.tolist(),
            vocabulary=counter.get_feature_names_out().tolist(),
            weights=np.array([fold.estimator.coef_ for fold in folds]),
            intercepts=np.array([fold.estimator.intercept_ for fold in folds]),
            slopes=np.array([[sigmoid.a_ for sigmoid in fold.calibrators] for fold in folds]),
            offsets=np.array([[sigmoid.b_ for sigmoid in fold.calibrators] for fold in folds]),
        )

    @cached_property
    def counter(self) -> CountVectorizer:
        return CountVectorizer(vocabulary=self.vocabulary)

    def word_weights(self) -> Floats:
        """Classes x words: how far each word pushes towards each class, averaged over folds."""
        weights = self.weights.mean(axis=0)
        return np.concatenate([-weights, weights]) if len(weights) == 1 else weights

    def read(self, documents: Sequence[Document]) -> list[Floats]:
        counts = self.counter.transform(t for document in documents for t in document.unit_texts)
        return per_document(counts @ self.weights.reshape(-1, len(self.vocabulary)).T, documents)

    def link(self, totals: Floats) -> Floats:
        decisions = totals.reshape(-1, *self.intercepts.shape) + self.intercepts
        logits = -(self.slopes * decisions + self.offsets)
        by_fold = expit(np.concatenate([-logits, logits], -1) if len(self.classes) == 2 else logits)
        by_fold += 1e-300  # far out, every one-against-the-rest sigmoid can be zero
        return (by_fold / by_fold.sum(axis=-1, keepdims=True)).mean(axis=1)
