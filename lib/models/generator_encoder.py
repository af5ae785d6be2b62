"""What Lei et al.'s model and HardKuma share: a generator and an encoder, trained together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from ..embedding.encoder import Encoder
from ..selection import Above
from ..types import Document, Floats, Mask, classes_of
from .base import SelectThenPredict
from .networks import Reader, Tagger, for_each_unit, pad
from .recurrent import Cell
from .training import Network, Training, descend

COLLAPSE = 0.02


def collapse(share_selected: float) -> str:
    """Name the known failure: a generator that selects (nearly) nothing or everything."""
    if share_selected < COLLAPSE:
        return "to nothing"
    return "to everything" if share_selected > 1 - COLLAPSE else "no"


@dataclass(kw_only=True, eq=False, repr=False)
class Pair(Network):
    dimension: int
    outputs: int
    cell: Cell
    hidden: int = 128
    recurrent_selection: bool = False

    def build(self) -> None:
        shared: dict[str, Any] = {"dimension": self.dimension, "hidden": self.hidden}
        self.generator = Tagger(seed=self.seed, outputs=2, cell=self.cell, **shared)
        self.reader = Reader(seed=self.seed + 1000, outputs=self.outputs, cell=self.cell, **shared)
        if self.recurrent_selection:  # a small state that remembers the choices so far
            self.memory = nn.GRUCell(3, 16)
            self.recall = nn.Linear(16, 1)


@dataclass(kw_only=True, eq=False)
class GeneratorEncoder(SelectThenPredict):
    encoder: Encoder
    network: Pair

    @classmethod
    def new(
        cls,
        train: Sequence[Document],
        encoder: Encoder,
        seed: int,
        name: str,
        cell: Cell = "lstm",
        hidden: int = 128,
        recurrent_selection: bool = False,
        **settings: Any,
    ) -> Self:
        """`settings` are the subclass's own fields. It starts with the generator's own decoding."""
        classes = classes_of(train)
        network = Pair(
            seed=seed,
            dimension=encoder.dimension(train),
            outputs=len(classes),
            cell=cell,
            hidden=hidden,
            recurrent_selection=recurrent_selection,
        )
        settings.setdefault("selector", Above(0.5))
        return cls(
            name=name, classes=classes, seed=seed, encoder=encoder, network=network, **settings
        )

    def unit_scores(self, vectors: Tensor, real: Tensor) -> Tensor:
        """Each unit's probability of being selected."""
        raise NotImplementedError

    def loss(self, vectors: Tensor, real: Tensor, targets: Tensor) -> Tensor:
        raise NotImplementedError

    def train_epochs(
        self, documents: Sequence[Document], training: Training, ratings: Floats | None = None
    ) -> Iterator[float]:
        """Given `ratings`, the last class's probability learns those instead of the labels."""
        vectors = self.encoder.vectors(documents)
        targets = self.targets(documents) if ratings is None else ratings.astype(np.float32)

        def loss(batch: np.ndarray) -> Tensor:
            return self.loss(*pad([vectors[i] for i in batch]), torch.from_numpy(targets[batch]))

        return descend(self.network, loss, list(map(len, documents)), training)

    def scores(self, documents: Sequence[Document]) -> list[Floats]:
        return for_each_unit(self.unit_scores, self.encoder, documents)

    def predict_from(self, documents: Sequence[Document], selections: Sequence[Mask]) -> Floats:
        snippets = list(map(Document.only, documents, selections))
        return self.network.reader.probabilities(self.encoder, snippets)
