"""Feed texts to a transformer with almost no padding, and cut none of them off."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from ..hardware import across_cores, device
from ..progress import progress
from .cache import Batches

Tokens = np.ndarray


def windows(tokenizer: Tokenizer, texts: Sequence[str], size: int) -> list[list[Tokens]]:
    """Each text's token ids, in as many windows of `size` tokens as it needs."""
    tokenizer.no_padding()
    tokenizer.enable_truncation(size)
    return [
        [np.array(window.ids, dtype=np.int32) for window in (first, *first.overflowing)]
        for start in range(0, len(texts), 4096)
        for first in tokenizer.encode_batch_fast(list(texts[start : start + 4096]))
    ]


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


@dataclass(frozen=True)
class Vectoriser:
    """A network from rows of tokens to a vector each, and how text is cut up for it."""

    forward: Callable[[Sequence[Tokens]], Tensor]
    tokenizer: Tokenizer
    window: int
    per_core: bool = False  # whether each core takes whole batches, or a share of each

    @classmethod
    def padding(
        cls, forward: Callable[[dict[str, Tensor]], Tensor], tokenizer: Any, window: int
    ) -> Self:
        """For a network and a tokenizer of the transformers library."""
        pad_id = tokenizer.pad_token_id
        return cls(lambda rows: forward(padded(rows, pad_id)), tokenizer.backend_tokenizer, window)

    def batches(self, texts: Sequence[str], prefix: str = "") -> Batches:
        """A vector for each text: the mean over its windows, weighted by their tokens.

        The order is fixed by length and text, so a resumed run forms the same batches.
        """
        budget = 16384 if device().type == "cuda" else 1024  # on a CPU, what stays in its caches
        tokens = windows(self.tokenizer, [prefix + text for text in texts], self.window)
        lengths = [sum(map(len, text_windows)) for text_windows in tokens]
        order = sorted(range(len(texts)), key=lambda index: (lengths[index], texts[index]))

        def compute(group: list[int]) -> tuple[list[int], np.ndarray]:
            rows = [window for index in group for window in tokens[index]]
            step = max(1, budget // max(map(len, rows)))
            with torch.inference_mode():
                outputs = [self.forward(rows[i : i + step]) for i in range(0, len(rows), step)]
            weighted = torch.cat(outputs).float().cpu().numpy() * [[len(row)] for row in rows]
            firsts = np.cumsum([0] + [len(tokens[index]) for index in group[:-1]])
            return group, np.add.reduceat(weighted, firsts) / [[lengths[index]] for index in group]

        groups = list(by_length(lengths, order, budget))
        with progress("Encoding", sum(lengths), "tokens") as bar:
            for group, vectors in (across_cores if self.per_core else map)(compute, groups):
                yield [texts[index] for index in group], vectors.astype(np.float32)
                bar.update(sum(lengths[index] for index in group))

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """The vectors in the order of the texts."""
        found: dict[str, np.ndarray] = {}
        for batch, rows in self.batches(list(dict.fromkeys(texts))):
            found.update(zip(batch, rows, strict=True))
        return np.stack([found[text] for text in texts])
