"""FRESH (Jain et al. 2020): support model, extractor and predictor, each trained apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..embedding.encoder import Encoder
from ..storage import Stored
from ..types import Document, Floats, Mask
from .base import SelectThenPredict
from .networks import Tagger, for_each_unit, pad
from .pooled import PooledClassifier, Saliency, Support
from .training import Training, descend


@dataclass(eq=False)
class SaliencyScorer(Stored):
    support: Support
    kind: Saliency

    def __call__(self, documents: Sequence[Document]) -> list[Floats]:
        return self.support.saliency(documents, self.kind)


@dataclass(eq=False)
class TrainedScorer(Stored):
    """The trained extractor: a tagger that learns to imitate selections."""

    encoder: Encoder
    network: Tagger

    def __call__(self, documents: Sequence[Document]) -> list[Floats]:
        return for_each_unit(
            lambda vectors, real: self.network(vectors, real)[..., 0].sigmoid(),
            self.encoder,
            documents,
        )

    def train_epochs(
        self,
        documents: Sequence[Document],
        targets: Sequence[Mask],
        ratio: float,
        training: Training,
    ) -> Iterator[float]:
        vectors = self.encoder.vectors(documents)
        positive_weight = torch.tensor(1 / ratio - 1)

        def loss(batch: np.ndarray) -> Tensor:
            inputs, real = pad([vectors[i] for i in batch])
            return functional.binary_cross_entropy_with_logits(
                self.network(inputs, real)[real][:, 0],
                pad([targets[i] for i in batch])[0][real],
                pos_weight=positive_weight,
            )

        return descend(self.network, loss, list(map(len, documents)), training)


@dataclass(kw_only=True, eq=False)
class Fresh(SelectThenPredict):
    scorer: SaliencyScorer | TrainedScorer
    predictor: PooledClassifier

    def scores(self, documents: Sequence[Document]) -> list[Floats]:
        return self.scorer(documents)

    def predict_from(self, documents: Sequence[Document], selections: Sequence[Mask]) -> Floats:
        return self.predictor.predict(documents, selections)
