"""A small pretrained transformer with a linear head, to be fine-tuned."""

import os
import sys
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from importlib.metadata import version
from inspect import getsource
from typing import Any, Literal

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from torch import Tensor, nn

from ..embedding import batching
from ..embedding.backend import pretrained
from ..embedding.batching import Vectoriser, padded, windows
from ..embedding.bert import Bert
from ..embedding.cache import cached
from ..embedding.encoder import Encoder
from ..folders import cache_folder, make_private
from ..hardware import device, fast_dtype, for_inference, mixed_precision
from ..types import Floats
from . import training as training_loop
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

    def fine_tune(self, texts: Sequence[str], targets: np.ndarray, training: Training) -> None:
        """Train on a class for each text; each window of a long text has that class.

        This takes minutes, so the weights are cached under a digest of all that decides them:
        the texts, targets and settings, the starting weights, the precision and the code.
        """
        code = [getsource(module) for module in (batching, training_loop, sys.modules[__name__])]
        versions = torch.__version__, version("transformers")
        recipe = self._digest(), list(texts), targets.tolist(), training, code, versions
        name = sha256(repr(recipe).encode()).hexdigest()[:32]
        path = cache_folder() / "weights" / f"{name}.safetensors"
        if not path.exists():
            self._train(texts, targets, training)
            make_private(path.parent)
            save_file(self.state(), aside := path.with_suffix(f".{os.getpid()}"))
            aside.replace(path)
        self.restore(load_file(path))

    def cached_logits(self, texts: Sequence[str]) -> Floats:
        """For a network whose training is over."""
        return cached(self._final_digest, texts, lambda missing: self._frozen.batches(missing))

    @property
    def _in_int8(self) -> bool:
        """A mean averages the rounding errors out; a single token's state would not."""
        return self.pooling == "mean" and self.base.usable_precision == "int8"

    @cached_property
    def _frozen(self) -> Vectoriser:
        if self._in_int8:
            tokenizer = self.tokenizer.backend_tokenizer
            body = Bert(self.body.config.to_dict(), self.body.state_dict(), tokenizer, "int8")
            return Vectoriser(
                lambda rows: self.head(body(rows)), tokenizer, self.window, per_core=True
            )
        copy = deepcopy(self)
        for_inference(copy, fast_dtype())
        return Vectoriser.padding(copy, self.tokenizer, self.window)

    @cached_property
    def _final_digest(self) -> str:
        return self._digest() + (self.base.arithmetic if self._in_int8 else "")

    def _digest(self) -> str:
        digest = sha256(repr((self.base.revision, self.pooling, self.seed, fast_dtype())).encode())
        for weights in self.state().values():
            digest.update(weights.tobytes())
        return digest.hexdigest()

    def _train(self, texts: Sequence[str], targets: np.ndarray, training: Training) -> None:
        cut = windows(self.tokenizer.backend_tokenizer, texts, self.window)
        rows = [window for own in cut for window in own]
        wanted = torch.tensor(np.repeat(targets, list(map(len, cut))), device=device())

        def loss(batch: np.ndarray) -> Tensor:
            with mixed_precision(device().type):
                logits = self(padded([rows[i] for i in batch], self.tokenizer.pad_token_id))
            return nn.functional.cross_entropy(logits, wanted[batch])

        list(descend(self, loss, list(map(len, rows)), training))
