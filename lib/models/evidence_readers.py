"""Three ways to read one sentence. Each gives a probability for each class and, last, for none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torch.nn import functional

from ..embedding.encoder import Encoder
from ..storage import Stored
from ..types import Document, Floats
from .training import Network, Training, descend
from .transformer import Transformer

UNKNOWN = -100  # the target that torch ignores
_DOCUMENT_WEIGHT = 0.2  # of the document's loss, where its sentences have targets of their own
_SPARSITY_WEIGHT = 5.0


class EvidenceReader(Stored):
    def __call__(self, texts: Sequence[str]) -> Floats:
        raise NotImplementedError


def sentence_targets(document: Document, classes: Sequence[str]) -> np.ndarray:
    """The document's class for a marked sentence, and "none" for the others."""
    if document.spans is None:
        return np.full(len(document), UNKNOWN)
    return np.where(document.marked_share() > 0, classes.index(str(document.label)), len(classes))


def annotated_sentences(
    documents: Sequence[Document], classes: Sequence[str]
) -> tuple[list[str], np.ndarray]:
    known = [document for document in documents if document.spans is not None]
    targets = np.concatenate([sentence_targets(document, classes) for document in known])
    return [text for document in known for text in document.unit_texts], targets


def expected_share(document: Document, share: float) -> float:
    """How much of a document is taken to be evidence: `share`, or two sentences if that is more."""
    return min(0.9, max(share, 2 / len(document)))


@dataclass(kw_only=True, eq=False, repr=False)
class Head(Network):
    dimension: int
    outputs: int
    hidden: int = 256

    def build(self) -> None:
        self.layers = nn.Sequential(
            nn.Linear(self.dimension, self.hidden),
            nn.ReLU(),
            nn.Dropout(0.3),
            nn.Linear(self.hidden, self.outputs),
        )

    def forward(self, vectors: Tensor) -> Tensor:
        return self.layers(vectors)


@dataclass(eq=False)
class FrozenReader(EvidenceReader):
    """A small network on a frozen encoder. It can learn without any marked sentence."""

    encoder: Encoder
    network: Head

    def __call__(self, texts: Sequence[str]) -> Floats:
        with torch.no_grad():
            return self.network(torch.from_numpy(self.encoder.encode(texts))).softmax(-1).numpy()

    def train_epochs(
        self, documents: Sequence[Document], classes: list[str], training: Training, share: float
    ) -> Iterator[float]:
        vectors = list(map(torch.from_numpy, self.encoder.vectors(documents)))
        targets = [torch.from_numpy(sentence_targets(d, classes)) for d in documents]
        labels = torch.tensor([classes.index(str(d.label)) for d in documents])
        annotated = torch.tensor([d.spans is not None for d in documents])
        wanted = torch.tensor([expected_share(d, share) for d in documents])
        lengths = torch.tensor(list(map(len, documents)))
        gain = max(1.0, 6 / float((wanted * lengths).median()))  # lets short documents be sure

        def loss(batch: np.ndarray) -> Tensor:
            logits = self.network(torch.cat([vectors[i] for i in batch]))
            marks = torch.cat([targets[i] for i in batch])
            by_sentence = functional.cross_entropy(logits, marks, reduction="sum")
            evidence = logits.softmax(dim=-1)[:, :-1].split(lengths[batch].tolist())
            totals = torch.stack([own.sum(dim=0) for own in evidence])
            by_document = functional.cross_entropy(gain * totals, labels[batch], reduction="none")
            sparsity = (totals.sum(dim=1) / lengths[batch] - wanted[batch]) ** 2
            rest = torch.where(
                annotated[batch],
                _DOCUMENT_WEIGHT * by_document,
                by_document + _SPARSITY_WEIGHT * sparsity,
            )
            return by_sentence / (marks != UNKNOWN).sum().clamp(min=1) + rest.mean()

        return descend(self.network, loss, len(documents), training)


@dataclass(eq=False)
class WordReader(EvidenceReader):
    """Logistic regression on TF-IDF weights of words and word pairs."""

    vocabulary: list[str]
    idf: Floats
    weights: Floats
    bias: Floats

    @classmethod
    def fit(cls, documents: Sequence[Document], classes: Sequence[str]) -> Self:
        texts, targets = annotated_sentences(documents, classes)
        outputs = range(len(classes) + 1)  # one more example each, so that none can be missing
        counter = _tfidf(min_df=2, max_features=60_000)
        features = counter.fit_transform([*texts, *("no words" for _ in outputs)])
        model = LogisticRegression(C=3, max_iter=300, tol=1e-3 / 3)
        model.fit(features, [*targets, *outputs])
        words = counter.get_feature_names_out().tolist()
        return cls(words, counter.idf_, model.coef_.astype(np.float32), model.intercept_)

    @cached_property
    def _counter(self) -> TfidfVectorizer:
        counter = _tfidf(vocabulary=self.vocabulary)
        counter.idf_ = self.idf
        return counter

    def __call__(self, texts: Sequence[str]) -> Floats:
        return softmax(self._counter.transform(texts) @ self.weights.T + self.bias, axis=1)


def _tfidf(**vocabulary: object) -> TfidfVectorizer:
    return TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, **vocabulary)


@dataclass(eq=False)
class TunedReader(EvidenceReader):
    """A small transformer, fine-tuned on marked and unmarked sentences."""

    network: Transformer
    oversampling: float  # how much more often than the others a marked sentence was seen

    @classmethod
    def fit(
        cls,
        documents: Sequence[Document],
        classes: Sequence[str],
        base: Encoder,
        seed: int,
        sentences: int,
        learning_rate: float,
        frozen_layers: int,
    ) -> Self:
        """One pass over at most `sentences`: the marked ones twice, and others to fill it up."""
        texts, targets = annotated_sentences(documents, classes)
        order = np.random.default_rng(seed).permutation(len(texts))
        marked, others = order[targets[order] < len(classes)], order[targets[order] == len(classes)]
        seen_marked = np.tile(marked, 2)[: sentences // 2]
        seen_others = others[: sentences - len(seen_marked)]
        seen = np.concatenate([seen_marked, seen_others])
        network = Transformer(
            seed=seed,
            base=base,
            outputs=len(classes) + 1,
            pooling="mean",
            frozen_layers=frozen_layers,
        )
        training = Training(1, learning_rate, weight_decay=0.01, annealed=True)
        network.fine_tune([texts[i] for i in seen], targets[seen], training)
        others_share = (len(seen_others) + 1) / (len(others) + 1)
        return cls(network, len(seen_marked) / len(marked) / others_share)

    def __call__(self, texts: Sequence[str]) -> Floats:
        logits = self.network.cached_logits(texts)
        logits[:, -1] += np.log(self.oversampling)
        return softmax(logits, axis=1)
