"""A simulated reader, so that the analysis can run before anyone has answered."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from ..types import Document, Floats
from .answers import Answer, Returned
from .key import Item, Key


class SimulatedReader:
    """A word-counting classifier that shares no weights with any system, and sees only the form."""

    def __init__(self, train: Sequence[Document], abstain_below: float, noise: float) -> None:
        """It abstains if its best class leads the next by less than `abstain_below`."""
        self.abstain_below, self.noise = abstain_below, noise
        self.model = make_pipeline(
            TfidfVectorizer(sublinear_tf=True),
            LogisticRegression(C=30, class_weight="balanced", max_iter=300),
        ).fit([document.text for document in train], [document.label for document in train])

    def fill_in(self, key: Key, seed: int = 0) -> list[Returned]:
        generator = np.random.default_rng(seed)
        return [
            Returned(
                form=form,
                consent=True,
                answers={f"q{n}": self._answer(item, generator) for n, item in enumerate(items, 1)},
            )
            for form, items in key.forms.items()
        ]

    def _answer(self, item: Item, generator: np.random.Generator) -> Answer:
        def read(texts: Sequence[str]) -> Floats:
            logits = np.log(self.model.predict_proba(texts).clip(min=1e-12))
            return softmax(logits + generator.normal(0, self.noise, logits.shape), axis=1)

        wholes = read([" ".join(passage) for passage in item.passages])
        if item.task == "quality":  # it takes the more decisive passage for the working model's
            return Answer(choice=int(_lead(wholes).argmax()))
        if item.task == "blind":  # it has no sense of readability, and gives no such rating
            lead = _lead(wholes)[0]
            choice = int(wholes.argmax()) if lead >= self.abstain_below else -1
            return Answer(choice=choice, confidence=min(4, 1 + int(4 * lead)))
        sentences = read(item.passages[0])
        if item.task == "sanity":
            return Answer(marked=np.argsort(-sentences[:, wholes.argmax()])[:4].tolist())
        clear = _lead(sentences) >= np.quantile(_lead(sentences), 0.7)
        return Answer(evidence=np.where(clear, sentences.argmax(axis=1), -1).tolist())


def _lead(probabilities: Floats) -> Floats:
    return np.diff(np.sort(probabilities, axis=1)[:, -2:], axis=1)[:, 0]
