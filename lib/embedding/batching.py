"""Feed texts to a transformer with almost no padding, and cut none of them off."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor

from ..progress import progress
from ..types import QUERY_END, Floats
from .cache import Batches
from .hardware import across_cores, device


@dataclass(frozen=True, slots=True)
class Window:
    """As many of a text's tokens as a transformer reads at once."""

    ids: np.ndarray
    second: int  # where the unit starts, if a query comes before it; else the window's length
    spans: np.ndarray | None = None  # each token's characters in the unit; (0, 0) if it has none

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def types(self) -> np.ndarray:
        return (np.arange(len(self)) >= self.second).astype(np.int64)


def windows(
    tokenizer: Tokenizer, texts: Sequence[str], size: int, prompt: str = "", spans: bool = False
) -> list[list[Window]]:
    """Each text in as many windows as it needs. A query and its unit are read as a pair."""
    tokenizer.no_padding()
    tokenizer.enable_truncation(size)
    encode = tokenizer.encode_batch if spans else tokenizer.encode_batch_fast

    def window(tokens: Encoding, paired: bool) -> Window:
        ids = np.array(tokens.ids, dtype=np.int32)
        second = len(ids) - sum(tokens.type_ids) if paired else len(ids)
        if not spans:
            return Window(ids, second)
        offsets = np.array(tokens.offsets).reshape(-1, 2) - (0 if paired else len(prompt))
        in_unit = np.array([sequence == int(paired) for sequence in tokens.sequence_ids])
        return Window(ids, second, offsets.clip(min=0) * in_unit[:, None])

    cut = []
    for start in range(0, len(texts), 4096):
        parts = [(prompt + text).split(QUERY_END, 1) for text in texts[start : start + 4096]]
        encoded = encode([tuple(part) if len(part) == 2 else part[0] for part in parts])
        for part, first in zip(parts, encoded, strict=True):
            cut.append([window(tokens, len(part) == 2) for tokens in (first, *first.overflowing)])
    return cut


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


def padded(rows: Sequence[Window], pad_id: int) -> dict[str, Tensor]:
    """A batch for a network of the transformers library."""
    lengths = np.array([len(row) for row in rows])
    real = np.arange(lengths.max()) < lengths[:, None]
    ids, types = np.full(real.shape, pad_id), np.zeros(real.shape, dtype=np.int64)
    ids[real] = np.concatenate([row.ids for row in rows])
    types[real] = np.concatenate([row.types for row in rows])
    batch = {"input_ids": ids, "attention_mask": real.astype(np.int64)}
    if types.any():  # not every architecture takes them
        batch["token_type_ids"] = types
    return {name: torch.tensor(values, device=device()) for name, values in batch.items()}


@dataclass(frozen=True)
class Vectoriser:
    """A network, and how text is cut up for it."""

    forward: Callable[[Sequence[Window]], Tensor]  # a vector for each window
    states: Callable[[Sequence[Window]], Tensor]  # a vector for each token, of all windows in turn
    tokenizer: Tokenizer
    window: int
    prompt: str = ""
    per_core: bool = False  # whether each core takes whole batches, or a share of each

    def vectors(self, texts: Sequence[str]) -> Batches:
        """A vector for each text: the mean over its windows, weighted by their tokens."""

        def mean(rows: Sequence[Window], vectors: Sequence[Floats]) -> Floats:
            if len(vectors) == 1:
                return vectors[0]
            return np.average(vectors, axis=0, weights=list(map(len, rows))).astype(np.float32)

        return self._in_batches(texts, lambda rows: list(_array(self.forward(rows))), mean)

    def tokens(self, texts: Sequence[str], weights: Floats | None) -> Batches:
        """For each text, a row for each token: its start, its end, and its state x `weights`."""

        def read(rows: Sequence[Window]) -> list[Floats]:
            states = self.states(rows).float().cpu()
            values = states if weights is None else states @ torch.from_numpy(weights).T
            return [_array(part) for part in values.split(list(map(len, rows)))]

        def table(rows: Sequence[Window], values: Sequence[Floats]) -> Floats:
            spans = np.concatenate([row.spans for row in rows])
            return np.hstack([spans, np.concatenate(values)], dtype=np.float32)

        return self._in_batches(texts, read, table, spans=True)

    def _in_batches(
        self,
        texts: Sequence[str],
        read: Callable[[Sequence[Window]], list[Floats]],
        join: Callable[[Sequence[Window], Sequence[Floats]], Floats],
        spans: bool = False,
    ) -> Batches:
        """`read` gives a result for each window, and `join` makes one of a text's results.

        The order is fixed by length and text, so a resumed run forms the same batches.
        """
        budget = 16384 if device().type == "cuda" else 1024  # on a CPU, what stays in its caches
        cut = windows(self.tokenizer, texts, self.window, self.prompt, spans)
        lengths = [sum(map(len, text_windows)) for text_windows in cut]
        order = sorted(range(len(texts)), key=lambda index: (lengths[index], texts[index]))

        @torch.inference_mode()
        def compute(group: list[int]) -> tuple[list[int], list[Floats]]:
            rows = [window for index in group for window in cut[index]]
            step = max(1, budget // max(map(len, rows)))
            results = (each for i in range(0, len(rows), step) for each in read(rows[i : i + step]))
            return group, [join(cut[i], list(islice(results, len(cut[i])))) for i in group]

        groups = list(by_length(lengths, order, budget))
        with progress("Encoding", sum(lengths), "tokens") as bar:
            for group, results in (across_cores if self.per_core else map)(compute, groups):
                yield [texts[index] for index in group], results
                bar.update(sum(lengths[index] for index in group))


def _array(values: Tensor) -> Floats:
    return values.float().cpu().numpy()
