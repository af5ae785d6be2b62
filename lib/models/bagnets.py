"""BagNets for text: classify each sentence alone, then average all of them or the strongest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..embedding.encoder import Encoder
from ..hardware import mixed_precision, prefers_int8
from ..selection import Bin
from ..types import Document, Explanation, Floats, Mask, classes_of, per_document
from . import int8_training
from .base import System, Unitwise
from .simple_net import slots_for
from .training import Network, Training, descend

Readout = Literal["all", "rationales"]
_ROUNDING = 64  # oneDNN builds a kernel for each new number of rows, so few numbers are used


@dataclass(kw_only=True, eq=False, repr=False)
class SentenceTower(Network):
    """Convolutions of width 1 are linear layers applied to each sentence."""

    dimension: int
    outputs: int
    depth: int = 6

    def build(self) -> None:
        self.hidden = nn.Sequential()
        for _ in range(self.depth):
            self.hidden.extend([nn.Linear(self.dimension, self.dimension), nn.ReLU(inplace=True)])
        self.output = nn.Linear(self.dimension, self.outputs)

    def forward(self, vectors: Tensor) -> Tensor:
        hidden = functional.pad(vectors, (0, 0, 0, -len(vectors) % _ROUNDING))
        if self.training and torch.is_grad_enabled() and prefers_int8():
            for layer in list(self.hidden)[::2]:
                hidden = int8_training.Linear.apply(hidden, layer.weight, layer.bias).relu_()
        else:
            with mixed_precision("cpu"):
                hidden = self.hidden(hidden)
        return self.output(hidden[: len(vectors)].float()).softmax(dim=-1)


def slot_counts(keep: Mask, slots: int) -> Floats:
    """How many slots each sentence fills and, last, how many the padding fills."""
    padding = max(slots, keep.shape[1]) - keep.sum(axis=1, keepdims=True)
    return np.concatenate([keep, padding], axis=1, dtype=np.float32)


def strongest(readings: Floats, counts: Floats, selector: Bin) -> tuple[Floats, Mask]:
    """Scores for the side that the padded mean takes, and the slots in their top bin."""
    scores = readings.T[(counts @ readings).argmax(axis=1)]
    present = counts > 0
    lowest = scores.min(axis=1, keepdims=True, where=present, initial=1)
    highest = scores.max(axis=1, keepdims=True, where=present, initial=0)
    return scores, present & (scores >= selector.edge(lowest, highest))


@dataclass(kw_only=True, eq=False)
class BagNets(Unitwise, System):
    """`readout="all"` is BNAll and `readout="rationales"` is BNRats."""

    encoder: Encoder
    network: SentenceTower
    readout: Readout
    slots: int
    selector: Bin

    @classmethod
    def new(
        cls,
        train: Sequence[Document],
        encoder: Encoder,
        seed: int,
        name: str,
        readout: Readout,
        bin_size: float = 0.2,
    ) -> Self:
        classes = classes_of(train)
        return cls(
            name=name,
            classes=classes,
            seed=seed,
            encoder=encoder,
            network=SentenceTower(
                seed=seed, dimension=encoder.dimension(train), outputs=len(classes)
            ),
            readout=readout,
            slots=slots_for(train),
            selector=Bin(bin_size),
        )

    def read(self, documents: Sequence[Document]) -> list[Floats]:
        """Each sentence's probabilities and, in a last row, those of the padding."""
        return self._read(self.encoder.vectors(documents))

    def _read(self, vectors: Sequence[Floats]) -> list[Floats]:
        rows = torch.from_numpy(np.concatenate([*vectors, np.zeros_like(vectors[0][:1])]))
        with torch.no_grad():
            outputs = torch.cat([self.network(part) for part in rows.split(2048)]).numpy()
        return [np.concatenate([own, outputs[-1:]]) for own in per_document(outputs[:-1], vectors)]

    def shares(self, readings: Floats | None, keep: Mask) -> Floats:
        """The weight of each sentence, and of the padding. BNAll needs no readings for that."""
        counts = slot_counts(keep, self.slots)
        if self.readout == "rationales" and readings is not None:
            counts *= strongest(readings, counts, self.selector)[1]
        return counts / counts.sum(axis=1, keepdims=True)

    def combine(self, readings: Floats, keep: Mask) -> Floats:
        return self.shares(readings, keep) @ readings

    def explain(self, documents: Sequence[Document]) -> list[Explanation]:
        explanations = []
        for document, readings in zip(documents, self.read(documents), strict=True):
            keep = np.ones((1, len(document)), dtype=bool)
            scores, chosen = strongest(readings, slot_counts(keep, self.slots), self.selector)
            probabilities = self.combine(readings, keep)[0]
            explanations.append(
                self.explanation(document, probabilities, scores[0, :-1], chosen[0, :-1])
            )
        return explanations

    def train_epochs(self, documents: Sequence[Document], training: Training) -> Iterator[float]:
        all_vectors = self.encoder.vectors(documents)
        targets = torch.from_numpy(self.targets(documents))

        def loss(batch: np.ndarray) -> Tensor:
            vectors = [all_vectors[i] for i in batch]
            # BNRats selects without gradients, then runs only its selection again with them.
            readings = self._read(vectors) if self.readout == "rationales" else [None] * len(batch)
            shares = [
                self.shares(own, np.ones((1, len(rows)), dtype=bool))[0]
                for own, rows in zip(readings, vectors, strict=True)
            ]
            used = [rows[own[:-1] > 0] for rows, own in zip(vectors, shares, strict=True)]
            mixing = torch.block_diag(*(torch.from_numpy(own[:-1][own[:-1] > 0]) for own in shares))
            padding = torch.tensor([[own[-1]] for own in shares])
            rows = np.concatenate([*used, np.zeros_like(vectors[0][:1])])
            means = torch.cat([mixing, padding], dim=1) @ self.network(torch.from_numpy(rows))
            return functional.nll_loss(means.clamp(min=1e-12).log(), targets[batch])

        return descend(self.network, loss, len(documents), training)
