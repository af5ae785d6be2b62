"""SimpleNet: one linear map over a document's sentence vectors, laid end to end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn
from torch.nn import functional

from ..embedding.encoder import Encoder
from ..types import Document, Floats, classes_of
from .base import Linear
from .training import Network, Training, descend

MOST_SLOTS = 128


def slots_for(documents: Sequence[Document]) -> int:
    """The length that the thesis pads to: the longest document's, within reason."""
    return min(max(map(len, documents)), MOST_SLOTS)


@dataclass(kw_only=True, eq=False, repr=False)
class SlotWeights(Network):
    """Weights for each sentence position. Padding is zero, so it never needs computing."""

    slots: int
    dimension: int
    outputs: int

    def build(self) -> None:
        bound = (self.slots * self.dimension) ** -0.5  # as torch starts one flat linear layer
        shape = self.slots, self.outputs, self.dimension
        self.weights = nn.Parameter(torch.empty(shape).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(self.outputs))

    def contributions(self, vectors: Floats) -> Floats:
        """What each sentence adds to each logit. Sentences past the last slot start again at 0."""
        weights = self.weights.detach().numpy()
        parts = np.split(vectors, range(self.slots, len(vectors), self.slots))
        return np.concatenate([np.matvec(weights[: len(part)], part) for part in parts])

    def forward(self, documents: Sequence[Tensor]) -> Tensor:
        """A row of logits for each document: the sum of its contributions, and the bias."""
        used = min(self.slots, max(map(len, documents)))
        laid_out = torch.zeros(len(documents), used, self.dimension)
        for row, vectors in zip(laid_out, documents, strict=True):
            row.index_add_(0, torch.arange(len(vectors)) % self.slots, vectors)
        return torch.einsum("bsd,scd->bc", laid_out, self.weights[:used]) + self.bias


@dataclass(kw_only=True, eq=False)
class SimpleNet(Linear):
    encoder: Encoder
    network: SlotWeights

    @classmethod
    def new(cls, train: Sequence[Document], encoder: Encoder, seed: int, name: str) -> Self:
        classes = classes_of(train)
        network = SlotWeights(
            seed=seed,
            slots=slots_for(train),
            dimension=encoder.dimension(train),
            outputs=len(classes),
        )
        return cls(name=name, classes=classes, seed=seed, encoder=encoder, network=network)

    def train_epochs(self, documents: Sequence[Document], training: Training) -> Iterator[float]:
        vectors = list(map(torch.from_numpy, self.encoder.vectors(documents)))
        targets = torch.from_numpy(self.targets(documents))

        def loss(batch: np.ndarray) -> Tensor:
            logits = self.network([vectors[i] for i in batch])
            return functional.cross_entropy(logits, targets[batch])

        return descend(self.network, loss, len(documents), training)

    def read(self, documents: Sequence[Document]) -> list[Floats]:
        return list(map(self.network.contributions, self.encoder.vectors(documents)))

    def link(self, totals: Floats) -> Floats:
        return softmax(totals + self.network.bias.detach().numpy(), axis=-1)
