"""BERT on a CPU, without padding and without the seconds that importing transformers takes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from .batching import Vectoriser, Window, windows
from .cache import Weights, cached_weights
from .hardware import FrozenLinear
from .hub import configuration, model_folder

if TYPE_CHECKING:
    from .encoder import Encoder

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
_POSITIONS = "max_position_embeddings"


class Bert:
    """Gives the tokens' last states. The windows lie end to end in one matrix."""

    def __init__(
        self, config: Mapping[str, Any], weights: Mapping[str, Tensor], precision: str
    ) -> None:
        self.config, self.precision = config, precision
        dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
        self.weights = {name.removeprefix("bert."): w.to(dtype) for name, w in weights.items()}
        self.linears: dict[str, Callable[[Tensor], Tensor]] = {}

    def prepare(self, tokenizer: Tokenizer) -> None:
        """A first pass, which lays out or rounds each linear layer as it comes to it."""
        self([cut[0] for cut in windows(tokenizer, _EXAMPLES, self.config[_POSITIONS])])

    def prepare_in_int8(self, tokenizer: Tokenizer, recipe: str) -> None:
        """Rounding takes a second and reads every float32 weight, so its result is cached."""
        from .int8 import Int8Linear  # numba is slow to import

        parts = [field.name for field in fields(Int8Linear)]

        def rounded() -> Weights:
            self.prepare(tokenizer)
            layers = self.linears.items()
            return {f"{n}/{p}": getattr(layer, p).numpy() for n, layer in layers for p in parts}

        stored = cached_weights(recipe, rounded)
        self.linears = {
            name: Int8Linear(*(torch.from_numpy(stored[f"{name}/{part}"]) for part in parts))
            for name in {key.partition("/")[0] for key in stored}
        }

    def __call__(self, rows: Sequence[Window]) -> Tensor:
        lengths = [len(row) for row in rows]
        ids, types = np.concatenate([r.ids for r in rows]), np.concatenate([r.types for r in rows])
        positions = np.concatenate([np.arange(length) for length in lengths])
        states = self._norm(
            self.weights["embeddings.word_embeddings.weight"][ids]
            + self.weights["embeddings.token_type_embeddings.weight"][types]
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
        return states.float()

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
        if names[0] not in self.linears:
            weight, bias = (
                torch.cat([self.weights.pop(f"{name}.{part}") for name in names])
                for part in ("weight", "bias")
            )
            if self.precision == "int8":
                from .int8 import Int8Linear

                self.linears[names[0]] = Int8Linear.rounding(weight, bias, inputs)
            else:
                self.linears[names[0]] = FrozenLinear(weight, bias)
        return self.linears[names[0]](inputs)


def load(encoder: "Encoder") -> Vectoriser:
    """One of `encoder.PLAIN_BERTS`, from its files."""
    folder, precision = model_folder(encoder.name, encoder.revision), encoder.usable_precision
    config, modules = configuration(folder, "config"), configuration(folder, "modules")
    window = configuration(folder, "sentence_bert_config").get("max_seq_length", config[_POSITIONS])
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tuned = {name: torch.from_numpy(weights) for name, weights in encoder.tuned.items()}
    bert = Bert(config, load_file(folder / "model.safetensors") | tuned, precision)
    if precision == "int8":
        bert.prepare_in_int8(tokenizer, encoder.recipe)
    else:
        bert.prepare(tokenizer)
    normalised = not tuned and any(module["type"].endswith("Normalize") for module in modules)

    def forward(rows: Sequence[Window]) -> Tensor:
        states = bert(rows).split(list(map(len, rows)))
        means = torch.stack([part.mean(dim=0) for part in states])
        return functional.normalize(means) if normalised else means

    return Vectoriser(
        forward, bert, tokenizer, window, encoder.prompt, per_core=precision == "int8"
    )
