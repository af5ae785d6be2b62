"""A small pretrained transformer with a linear head, to be fine-tuned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from ..embedding.backend import pretrained
from ..embedding.batching import padded, windows
from ..embedding.encoder import Encoder
from ..hardware import device, mixed_precision
from .training import Network, Training, descend


@dataclass(kw_only=True, eq=False, repr=False)
class Transformer(Network):
    base: Encoder
    outputs: int
    pooling: Literal["cls", "mean"]
    frozen_layers: int = 0  # counted from the bottom; the embeddings are always frozen

    def build(self) -> None:
        model = pretrained(self.base.name, self.base.revision)
        self.tokenizer, self.window = model.tokenizer, model.max_seq_length or 512
        self.body: Any = model[0].auto_model
        self.body.pooler = None
        self.body.embeddings.requires_grad_(False)
        self.body.encoder.layer[: self.frozen_layers].requires_grad_(False)
        torch.manual_seed(self.seed)
        self.head = nn.Linear(self.body.config.hidden_size, self.outputs)
        self.to(device())

    def train(self, mode: bool = True) -> "Transformer":
        """Dropout stays off: over an epoch or two it does not help, and on a CPU it is slow."""
        return super().train(False)

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        return self.logits(self.body(**batch).last_hidden_state, batch["attention_mask"])

    def logits(self, states: Tensor, real: Tensor) -> Tensor:
        if self.pooling == "cls":
            return self.head(states[:, 0]).float()
        pooled = (states.float() * real[..., None]).sum(dim=1) / real.sum(dim=1, keepdim=True)
        return self.head(pooled.to(states.dtype)).float()

    def train_epochs(
        self, texts: Sequence[str], targets: np.ndarray, training: Training
    ) -> Iterator[float]:
        """Targets are classes or rows of probabilities. Each window of a text has its target."""
        cut = windows(self.tokenizer, texts, self.window)
        rows = [window for own in cut for window in own]
        wanted = torch.tensor(np.repeat(targets, list(map(len, cut)), axis=0), device=device())

        def loss(batch: np.ndarray) -> Tensor:
            with mixed_precision(device().type):
                logits = self(padded([rows[i] for i in batch], self.tokenizer.pad_token_id))
            return nn.functional.cross_entropy(logits, wanted[batch])

        return descend(self, loss, list(map(len, rows)), training)
