"""The two networks of the lecture's systems: one scores units, the other reads a selection.

Both take a vector for each unit that was encoded alone, so they serve words as well as sentences.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ..embedding.batching import by_length
from ..embedding.encoder import Encoder
from ..types import Document, Floats, per_document
from .recurrent import Bidirectional, Cell
from .training import Network


def pad(rows: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
    """The rows as one batch, and where in it they are real. An empty row gets one slot."""
    tensors = [torch.as_tensor(row, dtype=torch.float32) for row in rows]
    batch = pad_sequence([*tensors, torch.zeros(1, *tensors[0].shape[1:])], batch_first=True)[:-1]
    return batch, torch.arange(batch.shape[1]) < torch.tensor([[len(row)] for row in rows])


def in_batches(
    function: Callable[[Tensor, Tensor], Tensor], rows: Sequence[Floats]
) -> list[Floats]:
    """`function(vectors, real)` for each document, computed in batches of similar length."""
    lengths = [max(1, len(row)) for row in rows]
    results: dict[int, Floats] = {}
    for group in by_length(lengths, np.argsort(lengths, kind="stable").tolist(), 4096):
        with torch.no_grad():
            outputs = function(*pad([rows[index] for index in group]))
        results.update(zip(group, outputs.numpy(), strict=True))
    return [results[index] for index in range(len(rows))]


def for_each_unit(
    function: Callable[[Tensor, Tensor], Tensor], encoder: Encoder, documents: Sequence[Document]
) -> list[Floats]:
    outputs = in_batches(function, encoder.vectors(documents))
    return [row[: len(document)] for row, document in zip(outputs, documents, strict=True)]


@dataclass(kw_only=True, eq=False, repr=False)
class Context(Network):
    """A projection of each unit and, given a cell, the recurrent states around it."""

    dimension: int
    outputs: int
    cell: Cell | None
    hidden: int = 128
    dropout: float = 0.3

    def build(self) -> None:
        self.project = nn.Sequential(
            nn.Linear(self.dimension, self.hidden), nn.ReLU(), nn.Dropout(self.dropout)
        )
        self.recurrent = Bidirectional(self.cell, self.hidden) if self.cell else None
        self.width = self.hidden * (2 if self.cell else 1)
        self.output = nn.Linear(self.width, self.outputs)

    def states(self, vectors: Tensor, gates: Tensor) -> Tensor:
        projected = self.project(vectors) * gates[..., None]
        return self.recurrent(projected, gates > 0) if self.recurrent else projected


class Tagger(Context):
    """Outputs for each unit."""

    def forward(self, vectors: Tensor, real: Tensor) -> Tensor:
        return self.output(self.states(vectors, real))


class Reader(Context):
    """Outputs for a document, from an attention-weighted mean of the units whose gate is open."""

    def build(self) -> None:
        super().build()
        self.attend = nn.Linear(self.width, 1)

    def forward(self, vectors: Tensor, gates: Tensor) -> Tensor:
        """The open units are moved together first, so the closed ones leave no trace at all."""
        order = (gates == 0).byte().argsort(dim=1, stable=True)
        order = order[:, : max(1, int((gates > 0).sum(dim=1).max()))]
        rows = torch.arange(len(vectors))[:, None]
        gates = gates[rows, order]
        states = self.states(vectors[rows, order], gates)
        return self.output((self.attention(states, gates)[..., None] * states).sum(dim=1))

    def loss(self, vectors: Tensor, gates: Tensor, targets: Tensor) -> Tensor:
        """For each document: cross-entropy for a class, squared error for a rating in [0, 1]."""
        logits = self(vectors, gates)
        if targets.is_floating_point():
            return (logits.softmax(dim=-1)[:, -1] - targets) ** 2
        return nn.functional.cross_entropy(logits, targets, reduction="none")

    def attention(self, states: Tensor, gates: Tensor) -> Tensor:
        logits = self.attend(states)[..., 0].masked_fill(gates == 0, -1e4)
        weights = logits.softmax(dim=1) * gates
        return weights / weights.sum(dim=1, keepdim=True).clamp(min=1e-6)

    def probabilities(self, encoder: Encoder, documents: Sequence[Document]) -> Floats:
        """Pass documents cut down to their selection: nothing else is then even encoded."""
        texts = [text for document in documents for text in document.unit_texts]
        vectors = encoder.encode(texts) if texts else np.zeros((0, self.dimension))
        rows = per_document(vectors, documents)
        return np.stack(in_batches(lambda *batch: self(*batch).softmax(dim=-1), rows))
