"""A frozen sentence encoder with its cache."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from ..storage import Stored
from ..types import Document, Floats, per_document
from .cache import Batches, cached


@dataclass(frozen=True, eq=False)
class Encoder(Stored):
    name: str
    revision: str
    precision: str
    mean: Floats | None = None
    deviation: Floats | None = None

    @classmethod
    def named(cls, name: str) -> Self:
        """A sentence-transformers model by name or folder, in this machine's fast precision."""
        from ..hardware import fast_dtype
        from .hub import revision_of

        name = str(Path(name).resolve()) if Path(name).is_dir() else name
        return cls(name, revision_of(name), str(fast_dtype()).removeprefix("torch."))

    @property
    def prefix(self) -> str:
        """E5 models were trained with this before every text."""
        return "query: " if re.search(r"\be5\b", Path(self.name).name) else ""

    @property
    def description(self) -> str:
        return f"{self.name} at {self.revision} in {self.precision}"

    def window(self) -> int | None:
        """The most tokens that the model reads at once."""
        return self._model().max_seq_length

    def count_beyond_window(self, texts: Sequence[str]) -> int:
        model = self._model()
        if not hasattr(model[0], "auto_model"):
            return 0
        long = [self.prefix + text for text in texts if len(text) > model.max_seq_length / 2]
        return sum(
            len(ids) > model.max_seq_length for ids in model.tokenizer(long or [""]).input_ids
        )

    def encode(self, texts: Sequence[str]) -> Floats:
        """A row for each text. Each text is read alone, so no vector depends on another text."""
        vectors = cached(f"{self.revision} {self.precision} {self.prefix}", texts, self._compute)
        if self.mean is not None and self.deviation is not None:
            vectors -= self.mean
            vectors /= self.deviation
        return vectors

    def standardised(self, documents: Sequence[Document]) -> Self:
        """The encoder whose vectors have mean 0 and deviation 1 over these documents' units.

        Encoders differ twentyfold in scale. Standardised, one learning rate suits them all.
        """
        raw = replace(self, mean=None, deviation=None)
        vectors = raw.encode([text for document in documents for text in document.unit_texts])
        deviation = vectors.std(axis=0)
        floor = deviation.mean() / 10 + 1e-9  # a nearly constant dimension holds only noise
        return replace(self, mean=vectors.mean(axis=0), deviation=deviation.clip(min=floor))

    def dimension(self, documents: Sequence[Document]) -> int:
        return self.vectors(documents[:1])[0].shape[1]

    def vectors(self, documents: Sequence[Document]) -> list[Floats]:
        """For each document, a row for each unit."""
        texts = [text for document in documents for text in document.unit_texts]
        return per_document(self.encode(texts), documents)

    def _compute(self, texts: list[str]) -> Batches:
        from .backend import embed

        return embed(self._model(), texts, self.prefix)

    def _model(self) -> Any:
        from ..hardware import fast_dtype
        from .backend import frozen

        # A run may be opened on a machine without the bfloat16 hardware that it was made on.
        precision = self.precision if str(fast_dtype()).endswith(self.precision) else "float32"
        return frozen(self.name, self.revision, precision)
