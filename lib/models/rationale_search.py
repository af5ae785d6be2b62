"""RationaleSearch: a selector learns what people mark, and a SimpleNet reads only its selection."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..embedding.encoder import Encoder
from ..types import Document, Explanation, Floats
from .base import Linear, System
from .simple_net import SimpleNet, SlotWeights
from .training import Training, descend


@dataclass(kw_only=True, eq=False, repr=False)
class SearchWeights(SlotWeights):
    def build(self) -> None:
        super().build()
        self.search = nn.Linear(self.dimension, 1)


@dataclass(kw_only=True, eq=False)
class RationaleSearch(Linear, System):
    encoder: Encoder
    network: SearchWeights
    search_rate: float  # the selector's learning rate
    threshold: float = 0.5

    @classmethod
    def new(
        cls, train: Sequence[Document], encoder: Encoder, seed: int, name: str, search_rate: float
    ) -> Self:
        plain = SimpleNet.new(train, encoder, seed, name)
        shape = plain.network
        network = SearchWeights(
            seed=seed, slots=shape.slots, dimension=shape.dimension, outputs=shape.outputs
        )
        return cls(
            name=name,
            classes=plain.classes,
            seed=seed,
            encoder=encoder,
            network=network,
            search_rate=search_rate,
        )

    @property
    def classifier(self) -> SimpleNet:
        """The second sub-model, with no selector before it."""
        return SimpleNet(
            name=self.name, classes=self.classes, encoder=self.encoder, network=self.network
        )

    def search(self, vectors: Floats) -> Floats:
        """For each sentence, the probability that a person would mark it."""
        with torch.no_grad():
            return self.network.search(torch.from_numpy(vectors))[:, 0].sigmoid().numpy()

    def read(self, documents: Sequence[Document]) -> list[Floats]:
        return [
            self.network.contributions(vectors) * (self.search(vectors) > self.threshold)[:, None]
            for vectors in self.encoder.vectors(documents)
        ]

    def link(self, totals: Floats) -> Floats:
        return self.classifier.link(totals)

    def explain(self, documents: Sequence[Document]) -> list[Explanation]:
        scores = list(map(self.search, self.encoder.vectors(documents)))
        selections = [own > self.threshold for own in scores]
        return list(map(self.explanation, documents, self.predict(documents), scores, selections))

    def train_epochs(self, documents: Sequence[Document], training: Training) -> Iterator[float]:
        vectors = list(map(torch.from_numpy, self.encoder.vectors(documents)))
        targets = torch.from_numpy(self.targets(documents))
        marked = [torch.tensor(d.mask(d.rationale or ())).float() for d in documents]
        known = [torch.full([len(d)], float(d.spans is not None)) for d in documents]

        def loss(batch: np.ndarray) -> Tensor:
            logits = self.network.search(torch.cat([vectors[i] for i in batch]))[:, 0]
            weights = torch.cat([known[i] for i in batch])
            search_loss = functional.binary_cross_entropy_with_logits(
                logits, torch.cat([marked[i] for i in batch]), weights, reduction="sum"
            ) / weights.sum().clamp(min=1)
            gates = (logits.sigmoid() > self.threshold).split([len(vectors[i]) for i in batch])
            gated = [vectors[i] * gate[:, None] for i, gate in zip(batch, gates, strict=True)]
            return search_loss + functional.cross_entropy(self.network(gated), targets[batch])

        groups: list[dict[str, Any]] = [
            {"params": self.network.search.parameters(), "lr": self.search_rate},
            {"params": [self.network.weights, self.network.bias]},
        ]
        return descend(self.network, loss, len(documents), training, groups)
