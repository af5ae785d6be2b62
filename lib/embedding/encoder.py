"""A frozen sentence encoder with its cache."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from hashlib import sha256
from inspect import getsource
from pathlib import Path
from typing import Any, Self

from ..storage import Stored
from ..types import Document, Floats, per_document
from .cache import Batches, cached

# BERT with mean pooling, and checked to keep a cosine of 0.999 in int8. These run in `bert.py`.
PLAIN_BERTS = (
    "intfloat/e5-base-v2",
    "intfloat/e5-small-v2",
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/bert-base-nli-mean-tokens",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)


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
        from .hub import revision_of

        name = str(Path(name).resolve()) if Path(name).is_dir() else name
        return cls(name, revision_of(name), _fast_precision(name))

    @property
    def prefix(self) -> str:
        """E5 models were trained with this before every text."""
        return "query: " if re.search(r"\be5\b", Path(self.name).name) else ""

    @property
    def description(self) -> str:
        return f"{self.name} at {self.revision} in {self.precision}"

    @property
    def usable_precision(self) -> str:
        """A run may be opened on a machine without the hardware that it was made on."""
        return self.precision if self.precision == _fast_precision(self.name) else "float32"

    @property
    def arithmetic(self) -> str:
        """For cache keys: the precision in use and, in int8, the code that decides the rounding."""
        return _int8_recipe() if self.usable_precision == "int8" else self.usable_precision

    def window(self) -> int | None:
        """The most tokens that the model reads at once."""
        return self._model().window

    def count_beyond_window(self, texts: Sequence[str]) -> int:
        from .batching import windows

        model = self._model()
        if model.window is None:
            return 0
        long = [self.prefix + text for text in texts if len(text) > model.window / 2]
        return sum(len(own) > 1 for own in windows(model.tokenizer, long, model.window))

    def encode(self, texts: Sequence[str]) -> Floats:
        """A row for each text. Each text is read alone, so no vector depends on another text."""
        vectors = cached(f"{self.revision} {self.arithmetic} {self.prefix}", texts, self._compute)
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
        return self._model().batches(texts, self.prefix)

    def _model(self) -> Any:
        return _frozen(self.name, self.revision, self.usable_precision)


def _runs_plain(name: str) -> bool:
    from ..hardware import device

    return name in PLAIN_BERTS and device().type == "cpu"


def _fast_precision(name: str) -> str:
    from ..hardware import fast_dtype, prefers_int8

    if _runs_plain(name) and prefers_int8():
        return "int8"
    return str(fast_dtype()).removeprefix("torch.")


@cache
def _int8_recipe() -> str:
    from . import bert, int8

    return sha256((getsource(bert) + getsource(int8)).encode()).hexdigest()


@lru_cache(maxsize=2)
def _frozen(name: str, revision: str, precision: str) -> Any:
    if _runs_plain(name):
        from . import bert

        return bert.load(name, revision, precision)
    from . import backend

    return backend.load(name, revision, precision)
