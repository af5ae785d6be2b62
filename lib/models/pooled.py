"""A classifier with attention pooling over unit vectors: FRESH's predictor, and a support model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..embedding.encoder import Encoder
from ..types import Document, Floats, Masks, classes_of
from .base import Model, shortened
from .networks import Reader, for_each_unit, pad
from .recurrent import Cell
from .training import Training, descend

Saliency = Literal["attention", "gradient"]


class Support(Model):
    """A classifier of whole documents that can say how salient each unit was."""

    def saliency(self, documents: Sequence[Document], kind: Saliency) -> list[Floats]:
        """Scores that sum to 1 in each document."""
        raise NotImplementedError


@dataclass(kw_only=True, eq=False)
class PooledClassifier(Support):
    encoder: Encoder
    network: Reader

    @classmethod
    def new(
        cls,
        train: Sequence[Document],
        encoder: Encoder,
        seed: int,
        name: str,
        cell: Cell | None,
        hidden: int = 128,
    ) -> Self:
        classes = classes_of(train)
        network = Reader(
            seed=seed,
            dimension=encoder.dimension(train),
            outputs=len(classes),
            cell=cell,
            hidden=hidden,
        )
        return cls(name=name, classes=classes, seed=seed, encoder=encoder, network=network)

    def train_epochs(
        self, documents: Sequence[Document], training: Training, ratings: Floats | None = None
    ) -> Iterator[float]:
        vectors = self.encoder.vectors(documents)
        targets = self.targets(documents) if ratings is None else ratings.astype(np.float32)

        def loss(batch: np.ndarray) -> Tensor:
            padded = pad([vectors[i] for i in batch])
            return self.network.loss(*padded, torch.from_numpy(targets[batch])).mean()

        return descend(self.network, loss, list(map(len, documents)), training)

    def predict(self, documents: Sequence[Document], keep: Masks = None) -> Floats:
        batches = shortened(documents, keep)
        return np.concatenate([self.network.probabilities(self.encoder, b) for b in batches])

    def saliency(self, documents: Sequence[Document], kind: Saliency) -> list[Floats]:
        def attention(vectors: Tensor, real: Tensor) -> Tensor:
            return self.network.attention(self.network.states(vectors, real), real)

        def gradient(vectors: Tensor, real: Tensor) -> Tensor:
            with torch.enable_grad():
                logits = self.network(vectors.requires_grad_(), real)
                sizes = gradient_times_input(logits, vectors)
            return functional.normalize(sizes, p=1, dim=1, eps=1e-30)

        return for_each_unit(
            attention if kind == "attention" else gradient, self.encoder, documents
        )


def gradient_times_input(logits: Tensor, inputs: Tensor) -> Tensor:
    """|input . gradient of the predicted class's probability| at each position."""
    predicted = logits.double().softmax(dim=-1).max(dim=-1).values  # float32 saturates at 1
    (gradients,) = torch.autograd.grad(predicted.sum(), inputs)
    return (gradients * inputs.detach()).sum(dim=-1).abs()
