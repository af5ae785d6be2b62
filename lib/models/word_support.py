"""FRESH's support model at word level: a fine-tuned transformer, with its [CLS] attention."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from ..embedding.batching import by_length, padded
from ..embedding.encoder import Encoder
from ..errors import InputError
from ..hardware import device, mixed_precision
from ..progress import progress
from ..types import Document, Floats, Masks, classes_of
from .base import shortened
from .pooled import Saliency, Support, gradient_times_input
from .training import Training
from .transformer import Transformer

_REMEMBERED = 20_000


@dataclass(kw_only=True, eq=False)
class TransformerClassifier(Support):
    network: Transformer
    attention_layer: int  # counted from the top, from 1

    @classmethod
    def new(
        cls,
        train: Sequence[Document],
        base: Encoder,
        seed: int,
        name: str,
        frozen_layers: int,
        attention_layer: int,
    ) -> Self:
        classes = classes_of(train)
        network = Transformer(
            seed=seed, base=base, outputs=len(classes), pooling="cls", frozen_layers=frozen_layers
        )
        if not 1 <= attention_layer <= (layers := len(network.body.encoder.layer)):
            raise InputError(f"attention_layer must be from 1 to {layers} for {base.name}.")
        return cls(
            name=name, classes=classes, seed=seed, network=network, attention_layer=attention_layer
        )

    def fine_tune(self, documents: Sequence[Document], training: Training) -> None:
        texts = [" ".join(document.unit_texts) for document in documents]
        self.network.fine_tune(texts, self.targets(documents), training)

    def predict(self, documents: Sequence[Document], keep: Masks = None) -> Floats:
        texts = [" ".join(d.unit_texts) for batch in shortened(documents, keep) for d in batch]
        return softmax(self.network.cached_logits(texts), axis=1)

    def saliency(self, documents: Sequence[Document], kind: Saliency) -> list[Floats]:
        """One pass gives both kinds. Several systems ask for them, so recent ones are kept."""
        if len(self._recent) > _REMEMBERED:
            self._recent.clear()
        keys = [tuple(document.unit_texts) for document in documents]
        if missing := [key for key in dict.fromkeys(keys) if key not in self._recent]:
            self._recent.update(zip(missing, self._by_word(missing), strict=True))
        return [self._recent[key][int(kind == "gradient")] for key in keys]

    @cached_property
    def _recent(self) -> dict[tuple[str, ...], Floats]:
        return {}

    def _by_word(self, documents: Sequence[Sequence[str]]) -> list[Floats]:
        """A row of attention and a row of gradients. A word gets the sum over its pieces."""
        tokenizer = self.network.tokenizer
        pieces = tokenizer(
            list(map(list, documents)),
            is_split_into_words=True,
            truncation=True,
            max_length=self.network.window,
            return_overflowing_tokens=True,
        )
        scores = [np.zeros((2, len(words))) for words in documents]
        lengths = list(map(len, pieces.input_ids))
        with progress("Saliency", len(lengths), "texts") as bar:
            for group in by_length(lengths, np.argsort(lengths, kind="stable").tolist(), 1024):
                rows = [np.array(pieces.input_ids[i]) for i in group]
                sizes = self._by_piece(padded(rows, tokenizer.pad_token_id))
                for window, row in zip(group, sizes, strict=True):
                    for word, size in zip(pieces.word_ids(window), row, strict=False):
                        if word is not None:
                            scores[pieces.overflow_to_sample_mapping[window]][:, word] += size
                bar.update(len(group))
        return [own / own.sum(axis=1, keepdims=True).clip(min=1e-300) for own in scores]

    def _by_piece(self, batch: dict[str, Tensor]) -> Floats:
        body, real = self.network.body, batch["attention_mask"]
        body.set_attn_implementation("eager")  # the fused kernel keeps no attention weights
        inputs = body.get_input_embeddings()(batch["input_ids"]).requires_grad_()
        with mixed_precision(device().type):
            outputs = body(inputs_embeds=inputs, attention_mask=real, output_attentions=True)
            logits = self.network.logits(outputs.last_hidden_state, real)
        body.set_attn_implementation("sdpa")
        attention = outputs.attentions[-self.attention_layer][:, :, 0].detach().float().mean(dim=1)
        return torch.stack([attention, gradient_times_input(logits, inputs)], dim=-1).cpu().numpy()
