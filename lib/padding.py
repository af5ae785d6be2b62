"""Documents of different lengths as one batch, for networks that read units in their order."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .embedding.batching import by_length


def pad(rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """The rows filled up with zeros to one length, and where they are real."""
    one_slot = rows[0].new_zeros(1, *rows[0].shape[1:])  # so that a batch is never empty
    batch = pad_sequence([*rows, one_slot], batch_first=True)[:-1]
    return batch, torch.arange(batch.shape[1]) < torch.tensor([[len(row)] for row in rows])


def for_each_document(
    function: Callable[[Tensor, Tensor], Tensor], vectors: Sequence[Tensor]
) -> list[np.ndarray]:
    """`function(vectors, real)` without gradients, in padded batches of similar length."""
    lengths = [max(1, len(rows)) for rows in vectors]
    results: dict[int, np.ndarray] = {}
    for group in by_length(lengths, np.argsort(lengths, kind="stable").tolist(), 4096):
        with torch.no_grad():
            outputs = function(*pad([vectors[index] for index in group]))
        results.update(zip(group, outputs.numpy(), strict=True))
    return [results[index] for index in range(len(vectors))]


def for_each_unit(
    function: Callable[[Tensor, Tensor], Tensor], vectors: Sequence[Tensor]
) -> list[np.ndarray]:
    """The same for a function that gives a value for each unit; the padding's are cut off."""
    outputs = for_each_document(function, vectors)
    return [values[: len(rows)] for values, rows in zip(outputs, vectors, strict=True)]
