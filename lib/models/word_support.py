"""FRESH's support model at word level: a fine-tuned transformer, with its [CLS] attention."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from ..embedding.batching import by_length, padded, run_on
from ..embedding.encoder import Encoder
from ..hardware import device, mixed_precision
from ..types import Document, Floats, Masks
from .base import shortened
from .pooled import Saliency, Support, gradient_times_input
from .training import Training
from .transformer import Transformer


@dataclass(kw_only=True, eq=False)
class TransformerClassifier(Support):
    network: Transformer

    @classmethod
    def new(cls, train: Sequence[Document], base: Encoder, seed: int, name: str) -> Self:
        classes = sorted({str(document.label) for document in train})
        network = Transformer(seed=seed, base=base, outputs=len(classes), pooling="cls")
        return cls(name=name, classes=classes, seed=seed, network=network)

    def train_epochs(self, documents: Sequence[Document], training: Training) -> Iterator[float]:
        texts = [" ".join(document.unit_texts) for document in documents]
        return self.network.train_epochs(texts, self.targets(documents), training)

    def predict(self, documents: Sequence[Document], keep: Masks = None) -> Floats:
        def forward(batch: dict[str, Tensor]) -> Tensor:
            return self.network(batch).softmax(dim=-1)

        texts = [" ".join(d.unit_texts) for batch in shortened(documents, keep) for d in batch]
        with mixed_precision(device().type):
            return run_on(forward, self.network.tokenizer, texts, self.network.window)

    def saliency(self, documents: Sequence[Document], kind: Saliency) -> list[Floats]:
        """A word's saliency is the sum over its pieces."""
        tokenizer = self.network.tokenizer
        pieces = tokenizer(
            [document.unit_texts for document in documents],
            is_split_into_words=True,
            truncation=True,
            max_length=self.network.window,
            return_overflowing_tokens=True,
        )
        scores = [np.zeros(len(document)) for document in documents]
        lengths = list(map(len, pieces.input_ids))
        for group in by_length(lengths, np.argsort(lengths, kind="stable").tolist(), 1024):
            batch = padded([np.array(pieces.input_ids[i]) for i in group], tokenizer.pad_token_id)
            with mixed_precision(device().type):
                sizes = self._attention(batch) if kind == "attention" else self._gradient(batch)
            for window, row in zip(group, sizes.float().cpu().tolist(), strict=True):
                for word, size in zip(pieces.word_ids(window), row, strict=False):
                    if word is not None:
                        scores[pieces.overflow_to_sample_mapping[window]][word] += size
        return [own / (own.sum() or 1) for own in scores]

    def _attention(self, batch: dict[str, Tensor]) -> Tensor:
        self.network.body.set_attn_implementation("eager")  # the fused kernel keeps no weights
        with torch.no_grad():
            last_layer = self.network.body(**batch, output_attentions=True).attentions[-1]
        self.network.body.set_attn_implementation("sdpa")
        return last_layer[:, :, 0].mean(dim=1)

    def _gradient(self, batch: dict[str, Tensor]) -> Tensor:
        body, real = self.network.body, batch["attention_mask"]
        inputs = body.get_input_embeddings()(batch["input_ids"]).requires_grad_()
        states = body(inputs_embeds=inputs, attention_mask=real).last_hidden_state
        return gradient_times_input(self.network.logits(states, real), inputs)
