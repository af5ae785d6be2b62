"""Feed texts to a transformer with almost no padding, and cut none of them off."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..hardware import device
from ..progress import progress
from .cache import Batches

Tokens = np.ndarray


def windows(tokenizer: Any, texts: Sequence[str], size: int) -> list[list[Tokens]]:
    """Each text's token ids, in as many windows of `size` tokens as it needs."""
    result: list[list[Tokens]] = [[] for _ in texts]
    for start in range(0, len(texts), 4096):
        encoded = tokenizer(
            list(texts[start : start + 4096]),
            truncation=True,
            max_length=size,
            return_overflowing_tokens=True,
        )
        for ids, text in zip(encoded.input_ids, encoded.overflow_to_sample_mapping, strict=True):
            result[start + text].append(np.array(ids, dtype=np.int32))
    return result


def by_length(lengths: Sequence[int], order: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Group indices, given shortest first, so that a padded group holds about `budget` tokens."""
    group: list[int] = []
    for index in order:
        if group and (len(group) + 1) * lengths[index] > budget:
            yield group
            group = []
        group.append(index)
    if group:
        yield group


def padded(rows: Sequence[Tokens], pad_id: int) -> dict[str, Tensor]:
    lengths = np.array([len(row) for row in rows])
    real = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(real.shape, pad_id)
    ids[real] = np.concatenate(rows)
    return {
        "input_ids": torch.tensor(ids, device=device()),
        "attention_mask": torch.tensor(real, dtype=torch.long, device=device()),
    }


def run_in_batches(
    forward: Callable[[dict[str, Tensor]], Tensor],
    tokenizer: Any,
    texts: Sequence[str],
    size: int,
    prefix: str = "",
) -> Batches:
    """A vector for each text: the mean over its windows, weighted by their tokens.

    The order is fixed by length and text, so a resumed run forms the batches of an unbroken one.
    """
    budget = 16384 if device().type == "cuda" else 1024  # on a CPU, what stays in its caches
    tokens = windows(tokenizer, [prefix + text for text in texts], size)
    lengths = [sum(map(len, text_windows)) for text_windows in tokens]
    order = sorted(range(len(texts)), key=lambda index: (lengths[index], texts[index]))
    with progress("Encoding", sum(lengths), "tokens") as bar:
        for group in by_length(lengths, order, budget):
            rows = [window for index in group for window in tokens[index]]
            step = max(1, budget // max(map(len, rows)))
            with torch.inference_mode():
                outputs = [
                    forward(padded(rows[start : start + step], tokenizer.pad_token_id))
                    for start in range(0, len(rows), step)
                ]
            weighted = torch.cat(outputs).float().cpu().numpy() * [[len(row)] for row in rows]
            firsts = np.cumsum([0] + [len(tokens[index]) for index in group[:-1]])
            vectors = np.add.reduceat(weighted, firsts) / [[lengths[index]] for index in group]
            yield [texts[index] for index in group], vectors.astype(np.float32)
            bar.update(sum(lengths[index] for index in group))


def run_on(
    forward: Callable[[dict[str, Tensor]], Tensor], tokenizer: Any, texts: Sequence[str], size: int
) -> np.ndarray:
    """`run_in_batches`, with the rows in the order of the texts."""
    found: dict[str, np.ndarray] = {}
    for batch, rows in run_in_batches(forward, tokenizer, list(dict.fromkeys(texts)), size):
        found.update(zip(batch, rows, strict=True))
    return np.stack([found[text] for text in texts])
