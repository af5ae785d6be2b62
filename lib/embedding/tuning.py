"""The plumbing of fine-tuning: a pretrained transformer as a torch module that takes texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from .. import training as training_loop
from ..digests import code_digest, digest_of
from ..errors import InputError
from ..lessons.fingerprint import fingerprint
from ..progress import progress
from ..storage import learnt_weights, load_weights
from ..training import Training, descend
from ..types import Floats
from .batching import by_length, padded, windows
from .cache import Batches, Weights, cached, cached_weights, checksum
from .encoder import PLAIN_BERTS, Encoder
from .hardware import device, fast_dtype, mixed_precision

Example = TypeVar("Example")


@dataclass(frozen=True)
class Tokens:
    """What a transformer made of some texts: a row for each token, of all the texts in turn."""

    states: Tensor
    text: Tensor  # the number of the text that the token is in
    spans: Tensor  # its characters in that text; empty for [CLS], [SEP] and a query
    opens: Tensor  # whether it is the [CLS] that opens a window
    embeddings: Tensor = torch.empty(0)  # if traced: the input, which has a gradient
    attention: Tensor = torch.empty(0)  # if traced: layers x tokens, the attention of [CLS]

    def mean(self, among: Tensor | None = None) -> Tensor:
        """For each text, the mean state of its tokens, or of those `among` them."""
        weights = nn.functional.one_hot(self.text).T * (1.0 if among is None else among.float())
        return weights @ self.states / weights.sum(dim=1, keepdim=True)


class Transformer(nn.Module):
    """The embeddings and the lowest `frozen_layers` stay as they are; the rest can learn."""

    def __init__(self, base: Encoder, frozen_layers: int) -> None:
        from .backend import pretrained  # slow to import

        super().__init__()
        model = pretrained(base.name, base.revision)
        if not hasattr(getattr(getattr(model[0], "auto_model", None), "encoder", None), "layer"):
            raise InputError(f"{base.name} is not a BERT-like model, so it cannot be fine-tuned.")
        self.body: Any = model[0].auto_model
        self.base, self.tokenizer, self.window = base, model.tokenizer, model.max_seq_length or 512
        self.width, self.layers = self.body.config.hidden_size, len(self.body.encoder.layer)
        self.body.pooler = None
        self.body.embeddings.requires_grad_(False)
        self.body.encoder.layer[: min(frozen_layers, self.layers - 1)].requires_grad_(False)
        self.body.to(device())

    def train(self, mode: bool = True) -> Self:
        """Dropout stays off: over an epoch or two it does not help, and on a CPU it is slow."""
        return super().train(False)

    def forward(self, texts: Sequence[str], trace: bool = False) -> Tokens:
        """With `trace`, the result also has what saliency needs."""
        cut = windows(self.tokenizer.backend_tokenizer, texts, self.window, spans=True)
        rows = [window for text_windows in cut for window in text_windows]
        batch = padded(rows, self.tokenizer.pad_token_id)
        real, traced = batch["attention_mask"].bool(), {}
        if trace:
            embedded = self.body.get_input_embeddings()(batch.pop("input_ids"))
            traced["embeddings"] = embedded[real].cpu().requires_grad_()
            batch["inputs_embeds"] = embedded.index_put((real,), traced["embeddings"].to(device()))
            self.body.set_attn_implementation("eager")  # the fused kernel keeps no weights
        with mixed_precision():
            outputs = self.body(**batch, output_attentions=trace)
        if trace:
            self.body.set_attn_implementation("sdpa")
            by_layer = [heads[:, :, 0].float().mean(dim=1)[real] for heads in outputs.attentions]
            traced["attention"] = torch.stack(by_layer).detach().cpu()
        lengths = torch.tensor([sum(map(len, text_windows)) for text_windows in cut])
        return Tokens(
            states=outputs.last_hidden_state[real].float().cpu(),
            text=torch.arange(len(texts)).repeat_interleave(lengths),
            spans=torch.from_numpy(np.concatenate([row.spans for row in rows])),
            opens=torch.cat([torch.arange(len(row)) == 0 for row in rows]),
            **traced,
        )

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        cut = windows(self.tokenizer.backend_tokenizer, texts, self.window)
        return [sum(map(len, text_windows)) for text_windows in cut]

    def frozen(self) -> Encoder:
        """The transformer as it is now, as a fast encoder that gives the mean state."""
        tuned = learnt_weights(self.body)
        return replace(self.base, prompt="", mean=None, deviation=None, tuned=tuned)


def check_tunable(name: str) -> None:
    """Refuse a model that cannot be fine-tuned, before any long work is done."""
    encoder = Encoder.named(name)
    if name not in PLAIN_BERTS:
        Transformer(encoder, 0)


def fine_tune(
    network: Any,
    loss: Callable[[Any, list[Example]], Tensor],
    examples: Sequence[Example],
    texts: Sequence[str],
    training: Training,
    seed: int,
) -> None:
    """Train a network that has a `.transformer` on examples, each of which has one of `texts`.

    That takes minutes, so the result is cached under all that decides it.
    """
    given = digest_of(list(map(repr, examples))), training, seed

    def trained() -> Weights:
        lengths = network.transformer.count_tokens(texts)
        descend(network, lambda batch: loss(network, batch), examples, training, seed, lengths)
        return learnt_weights(network)

    load_weights(network, cached_weights(_recipe(loss, network, given), trained))


def once_for_each(
    function: Callable[..., Sequence[Tensor]], network: Any, texts: Sequence[str], *settings: Any
) -> list[Floats]:
    """`function(network, texts, *settings)` in batches, and cached. Each result is flattened."""

    def compute(new: list[str]) -> Batches:
        lengths = network.transformer.count_tokens(new)
        with progress("Reading", len(new), "texts") as bar:
            for group in by_length(lengths, np.argsort(lengths, kind="stable").tolist(), 1024):
                batch = [new[index] for index in group]
                results = function(network, batch, *settings)
                yield batch, [result.detach().float().numpy() for result in results]
                bar.update(len(batch))

    return cached(_recipe(function, network, settings), texts, compute)


def _recipe(function: Callable[..., Any], network: Any, given: Any) -> str:
    weights = network.transformer.base.revision, checksum(learnt_weights(network))
    code = fingerprint(function), fingerprint(type(network)), _plumbing()
    return repr([given, weights, code, device(), fast_dtype(), torch.__version__])


@cache
def _plumbing() -> str:
    files = training_loop.__file__, __file__, Path(__file__).with_stem("batching")
    return code_digest(*(Path(file).read_text(encoding="utf-8") for file in files))
