"""BERT on a CPU, without padding and without the seconds that importing transformers takes."""

import json
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from ..hardware import FrozenLinear
from .batching import Tokens, Vectoriser, windows
from .hub import model_folder
from .int8 import Int8Linear

# These show int8 which channels are large. They are fixed, so no vector depends on another text.
_EXAMPLES = (
    "The parcel arrived two days late, but nobody at the shop seemed to mind.",
    "what a wonderful , moving story ! i didn't want it to end .",
    "Shares fell 4.5% on Tuesday (after the bank's warning); analysts expect worse in 2031.",
    "Why would anyone pay for something so dull, so loud and so badly made?",
    'She said: "Take one tablet daily, and call a doctor if the fever returns."',
    "Het hotel was schoon, mais le petit déjeuner était froid, und das Zimmer zu klein.",
    "good",
    ".",
)


class Bert:
    """Gives the mean of each row's last states. The rows lie end to end in one matrix."""

    def __init__(
        self,
        config: Mapping[str, Any],
        weights: Mapping[str, Tensor],
        tokenizer: Tokenizer,
        precision: str,
    ) -> None:
        self.config, self.precision = config, precision
        dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
        self.weights = {name: tensor.to(dtype) for name, tensor in weights.items()}
        self.linears: dict[tuple[str, ...], Callable[[Tensor], Tensor]] = {}
        examples = windows(tokenizer, _EXAMPLES, config["max_position_embeddings"])
        self([own[0] for own in examples])  # this first pass prepares the linear layers

    def __call__(self, rows: Sequence[Tokens]) -> Tensor:
        lengths = [len(row) for row in rows]
        positions = np.concatenate([np.arange(length) for length in lengths])
        states = self._norm(
            self.weights["embeddings.word_embeddings.weight"][np.concatenate(rows)]
            + self.weights["embeddings.token_type_embeddings.weight"][0]
            + self.weights["embeddings.position_embeddings.weight"][positions],
            "embeddings",
        )
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            projections = (f"{layer}.attention.self.{part}" for part in ("query", "key", "value"))
            attended = self._attend(self._linear(states, *projections), lengths)
            states = self._add(states, attended, f"{layer}.attention.output")
            wide = self._linear(states, f"{layer}.intermediate.dense")
            states = self._add(states, torch.ops.aten.gelu_(wide), f"{layer}.output")
        return torch.stack([own.mean(dim=0) for own in states.float().split(lengths)])

    def _attend(self, projected: Tensor, lengths: Sequence[int]) -> Tensor:
        """Neighbouring rows of one length form a batch that needs no mask."""
        runs = [(len(list(same)), length) for length, same in groupby(lengths)]
        heads, outputs = self.config["num_attention_heads"], []
        for run, part in zip(runs, projected.split([n * size for n, size in runs]), strict=True):
            query, key, value = part.view(*run, 3, heads, -1).permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(query, key, value)
            outputs.append(attended.transpose(1, 2).reshape(len(part), -1))
        return torch.cat(outputs)

    def _add(self, states: Tensor, update: Tensor, block: str) -> Tensor:
        return self._norm(self._linear(update, f"{block}.dense").add_(states), block)

    def _norm(self, states: Tensor, block: str) -> Tensor:
        weight, bias = (self.weights[f"{block}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return torch.layer_norm(states, weight.shape, weight, bias, self.config["layer_norm_eps"])

    def _linear(self, inputs: Tensor, *names: str) -> Tensor:
        """The named layers side by side."""
        if names not in self.linears:
            weight, bias = (
                torch.cat([self.weights.pop(f"{name}.{part}") for name in names])
                for part in ("weight", "bias")
            )
            self.linears[names] = (
                Int8Linear(weight, bias, inputs)
                if self.precision == "int8"
                else FrozenLinear(weight, bias)
            )
        return self.linears[names](inputs)


def load(name: str, revision: str, precision: str) -> Vectoriser:
    """One of `encoder.PLAIN_BERTS`, from its sentence-transformers files."""
    folder = model_folder(name, revision)
    config, options, modules = (
        json.loads((folder / f"{file}.json").read_text(encoding="utf-8"))
        for file in ("config", "sentence_bert_config", "modules")
    )
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    bert = Bert(config, load_file(folder / "model.safetensors"), tokenizer, precision)
    normalised = modules[-1]["type"].endswith("Normalize")

    def forward(rows: Sequence[Tokens]) -> Tensor:
        return functional.normalize(bert(rows)) if normalised else bert(rows)

    return Vectoriser(forward, tokenizer, options["max_seq_length"], per_core=precision == "int8")
