"""A frozen encoder: from texts to vectors, quickly and once."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ..digests import code_digest
from ..storage import stored
from ..types import Document, Floats, inputs_of
from . import hardware, hub
from .batching import windows
from .cache import Weights, cached, checksum, in_memory

# BERT with mean pooling, and checked to keep a cosine of 0.999 in int8. These run in `bert.py`.
PLAIN_BERTS = (
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "intfloat/e5-base-v2",
    "intfloat/e5-small-v2",
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/bert-base-nli-mean-tokens",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)
_MOST_LOADED = 4
_loaded: dict[str, Any] = {}  # networks by recipe, the latest used last


@stored
@dataclass(frozen=True, eq=False, repr=False)
class Encoder:
    name: str
    revision: str
    precision: str
    prompt: str = ""
    mean: Floats | None = None
    deviation: Floats | None = None
    tuned: Weights = field(default_factory=dict)  # fine-tuned weights, in place of the model's

    @classmethod
    def named(cls, name: str) -> Self:
        """A sentence-transformers model by name or folder, in this machine's fast precision."""
        name = str(Path(name).resolve()) if Path(name).is_dir() else name
        return cls(name, hub.revision_of(name), _precisions(name)[0], hub.prompt_of(name))

    def __repr__(self) -> str:
        return f"{self.name} at {self.revision} in {self.precision}"

    def encode(self, texts: Sequence[str]) -> Tensor:
        """A row for each text. Each text is read alone, so no vector depends on another text."""
        if not texts:
            return torch.zeros(0, self.width)
        vectors = np.stack(cached(self.recipe, texts, lambda new: self._network().vectors(new)))
        if self.mean is not None and self.deviation is not None:
            vectors -= self.mean
            vectors /= self.deviation
        return torch.from_numpy(vectors)

    def vectors(self, documents: Sequence[Document]) -> list[Tensor]:
        """For each document, a row for each unit."""
        return list(self.encode(inputs_of(documents)).split(list(map(len, documents))))

    def tokens(self, texts: Sequence[str], weights: Floats | None = None) -> list[Floats]:
        """For each text, a row for each token: its start, its end, and its state x `weights`.

        Without `weights` the states are whole, and too large to cache.
        """
        outputs = self.width if weights is None else len(weights)
        producer = f"{self.recipe} tokens {checksum({} if weights is None else {'': weights})}"
        with in_memory() if weights is None else nullcontext():
            tables = cached(producer, texts, lambda new: self._network().tokens(new, weights))
        return [table.reshape(-1, 2 + outputs) for table in tables]

    def standardised(self, documents: Sequence[Document]) -> Self:
        """The encoder whose vectors have mean 0 and deviation 1 over these documents' units.

        Encoders differ twentyfold in scale. Standardised, one learning rate suits them all.
        """
        vectors = replace(self, mean=None, deviation=None).encode(inputs_of(documents)).numpy()
        deviation = vectors.std(axis=0)
        floor = deviation.mean() / 10 + 1e-9  # a nearly constant dimension holds only noise
        return replace(self, mean=vectors.mean(axis=0), deviation=deviation.clip(min=floor))

    @cached_property
    def width(self) -> int:
        return len(self.mean) if self.mean is not None else self.encode(["."]).shape[1]

    @property
    def window(self) -> int | None:
        """The most tokens that the model reads at once."""
        return self._network().window

    def count_beyond_window(self, texts: Sequence[str]) -> int:
        if self.window is None:
            return 0
        long = [text for text in texts if len(text) > self.window / 2]
        cut = windows(self._network().tokenizer, long, self.window, self.prompt)
        return sum(len(text_windows) > 1 for text_windows in cut)

    @property
    def usable_precision(self) -> str:
        """A run may be opened on a machine without the hardware that it was made on."""
        return self.precision if self.precision in _precisions(self.name) else "float32"

    @cached_property
    def recipe(self) -> str:
        """All that decides a text's vector, before it is standardised."""
        model = f"{self.revision} {checksum(self.tuned)} {self.prompt!r}"
        arithmetic = f"{self.usable_precision} {hardware.has_vnni()}"
        return f"{model} {arithmetic} {_code(_runs_plain(self.name))}"

    def _network(self) -> Any:
        network = _loaded.pop(self.recipe, None) or _load(self)
        _loaded[self.recipe] = network
        if len(_loaded) > _MOST_LOADED:
            del _loaded[next(iter(_loaded))]
        return network


def _runs_plain(name: str) -> bool:
    return name in PLAIN_BERTS and hardware.device().type == "cpu"


def _precisions(name: str) -> list[str]:
    """What this machine is fast at for this model, the fastest first."""
    floats = str(hardware.fast_dtype()).removeprefix("torch.")
    return ["int8", floats] if _runs_plain(name) and hardware.prefers_int8() else [floats]


@cache
def _code(plain: bool) -> str:
    files = ["batching", "hardware", *(["bert", "int8"] if plain else ["backend"])]
    packages = [
        "torch",
        "tokenizers",
        *([] if plain else ["transformers", "sentence-transformers"]),
    ]
    sources = [Path(__file__).with_stem(name).read_text(encoding="utf-8") for name in files]
    return " ".join([code_digest(*sources), *map(version, packages)])


def _load(encoder: Encoder) -> Any:
    if _runs_plain(encoder.name):
        from . import bert

        return bert.load(encoder)
    from . import backend

    return backend.load(encoder)
