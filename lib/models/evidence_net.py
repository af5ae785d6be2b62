"""EvidenceNet: each sentence is evidence for a class or for none, and strong evidence decides."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from ..embedding.encoder import Encoder
from ..metrics.agreement import jaccard
from ..types import Document, Explanation, Floats, classes_of, per_document
from .base import Linear, System
from .evidence_readers import (
    EvidenceReader,
    FrozenReader,
    Head,
    annotated_sentences,
    expected_share,
)
from .training import Training

THRESHOLDS = np.arange(5, 71) / 100
POWERS = 1, 2, 3
_BATCH, _FEWEST_STEPS = 16, 225


def shown(evidence: Floats, threshold: float) -> Floats:
    """Each sentence's strongest evidence if it is over the threshold, and zero elsewhere."""
    strongest = np.arange(evidence.shape[1]) == evidence.argmax(axis=1, keepdims=True)
    return evidence * (strongest & (evidence > threshold))


@dataclass(kw_only=True, eq=False)
class EvidenceNet(Linear, System):
    readers: list[EvidenceReader]
    mixture: Floats  # a weight for each reader's log probabilities
    threshold: float
    power: int  # above 1, one strong sentence outweighs several weak ones
    scale: float
    bias: Floats

    def evidence(self, documents: Sequence[Document]) -> list[Floats]:
        """For each document, sentences x classes."""
        texts = [text for document in documents for text in document.unit_texts]
        mixed = softmax(np.tensordot(self.mixture, _logs(self.readers, texts), axes=1), axis=1)
        return per_document(mixed[:, :-1], documents)

    def read(self, documents: Sequence[Document]) -> list[Floats]:
        return [shown(own, self.threshold) ** self.power for own in self.evidence(documents)]

    def link(self, totals: Floats) -> Floats:
        return softmax(self.scale * totals + self.bias, axis=-1)

    def explain(self, documents: Sequence[Document]) -> list[Explanation]:
        explanations = []
        for document, evidence in zip(documents, self.evidence(documents), strict=True):
            counted = shown(evidence, self.threshold)
            probabilities = self.link((counted**self.power).sum(axis=0))
            predicted = probabilities.argmax()
            selected = counted[:, predicted] > 0
            against = counted.any(axis=1) & ~selected
            scores = np.where(against, -counted.max(axis=1), evidence[:, predicted])
            explanations.append(
                self.explanation(document, probabilities, scores, selected, against)
            )
        return explanations

    @classmethod
    def fit(
        cls,
        train: Sequence[Document],
        tune: Sequence[Document],
        encoder: Encoder,
        seed: int,
        name: str = "EvidenceNet",
        rationales: bool = True,
        other_readers: Sequence[EvidenceReader] = (),
        share: float = 0.3,
    ) -> Self:
        """Train a reader on the frozen encoder, mix it with any others, and set the rest on tune.

        Without `rationales` no annotation is looked at, also not to choose the threshold; about
        `share` of the sentences is then taken to be evidence.
        """
        if not rationales:
            train, tune = ([replace(d, spans=None) for d in split] for split in (train, tune))
        classes = classes_of(train)
        head = Head(seed=seed, dimension=encoder.dimension(train), outputs=len(classes) + 1)
        reader = FrozenReader(encoder, head)
        epochs, rate = (4, 1e-3) if rationales else (3, 3e-4)
        epochs = max(epochs, math.ceil(_FEWEST_STEPS / math.ceil(len(train) / _BATCH)))
        training = Training(epochs, rate, _BATCH, weight_decay=0.1, annealed=rationales)
        list(reader.train_epochs(train, classes, training, share))
        readers = [reader, *other_readers]
        model = cls(
            name=name,
            classes=classes,
            seed=seed,
            readers=readers,
            mixture=_mixture(readers, tune, classes) if other_readers else np.ones(1),
            threshold=0,
            power=1,
            scale=1,
            bias=np.zeros(len(classes)),
        )
        if rationales:
            threshold = THRESHOLDS[model.jaccard_by_threshold(tune).argmax()]
        else:
            threshold = model.threshold_for_share(tune, share)
        return replace(model, threshold=float(threshold)).calibrated(tune)

    def jaccard_by_threshold(self, documents: Sequence[Document]) -> Floats:
        """At each of THRESHOLDS, how like the human rationale the evidence for the label is."""
        marked = [document for document in documents if document.spans]
        rows = []
        for document, evidence, target in zip(
            marked, self.evidence(marked), self.targets(marked), strict=True
        ):
            own, human = shown(evidence, 0)[:, target], document.rationale or ()
            rows.append([jaccard(np.flatnonzero(own > t).tolist(), human) for t in THRESHOLDS])
        return np.mean(rows, axis=0)

    def threshold_for_share(self, documents: Sequence[Document], share: float) -> float:
        """Shows the expected share, or more if that leaves over 1% of documents with nothing."""
        strengths = [own.max(axis=1) for own in self.evidence(documents)]
        wanted = np.average(
            [expected_share(d, share) for d in documents], weights=list(map(len, documents))
        )
        for_share = np.quantile(np.concatenate(strengths), 1 - wanted)
        return min(for_share, 0.999 * np.quantile([own.max() for own in strengths], 0.01), 0.5)

    def calibrated(self, documents: Sequence[Document]) -> Self:
        """The power, scale and bias that fit these documents, with Platt's softened targets."""
        counted = [shown(own, self.threshold) for own in self.evidence(documents)]
        count, size = len(self.classes), len(documents)
        targets = (np.eye(count)[self.targets(documents)] * size + 1) / (size + count)

        def loss(values: Floats, totals: Floats) -> float:
            logits = np.exp(values[0]) * totals + values[1:]
            return -(targets * log_softmax(logits, axis=1)).sum() + (values**2).sum() / 2

        fits = {}
        for power in POWERS:
            totals = np.array([(own**power).sum(axis=0) for own in counted])
            fits[power] = minimize(loss, np.zeros(1 + count), (totals,), "L-BFGS-B")
        power = min(POWERS, key=lambda power: fits[power].fun)
        best = fits[power].x
        return replace(self, power=power, scale=float(np.exp(best[0])), bias=best[1:])


def _logs(readers: Sequence[EvidenceReader], texts: Sequence[str]) -> Floats:
    return np.log(np.array([reader(texts) for reader in readers], dtype=np.float64) + 1e-12)


def _mixture(
    readers: Sequence[EvidenceReader], documents: Sequence[Document], classes: Sequence[str]
) -> Floats:
    """The weights under which these documents' marks are likeliest. Few marks leave them equal."""
    texts, targets = annotated_sentences(documents, classes)
    logs, equal = _logs(readers, texts), np.full(len(readers), 1 / len(readers))

    def loss(weights: Floats) -> float:
        mixed = log_softmax(np.tensordot(weights, logs, axes=1), axis=1)
        return -mixed[np.arange(len(texts)), targets].sum() + 10 * ((weights - equal) ** 2).sum()

    return minimize(loss, equal, method="L-BFGS-B", bounds=[(0, None)] * len(readers)).x
