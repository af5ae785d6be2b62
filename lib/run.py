"""A run's folder: its study, and the documents and models that its notebooks stored."""

import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from . import storage
from .data.units import new_document
from .embedding.cache import in_memory
from .errors import InputError
from .folders import read_manifest
from .settings import corpus_settings, hint
from .types import Document, Explanation, classes_of

RECOMMENDED = "EvidenceNet", "FRESH-attention-topk"  # the first that a run has is its default
_CHUNK = 64  # documents explained at a time


class Run:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).resolve()
        self._study = read_manifest(self.folder)["study"]
        self._loaded: dict[str, Any] = {}

    def setting(self, name: str) -> Any:
        """One of the study's settings."""
        return self._study[name]

    @property
    def seeds(self) -> list[int]:
        return self.setting("seeds")

    @property
    def text_headers(self) -> list[str]:
        """The columns that were named as the text, unless any was given by its number."""
        columns = list(map(str, corpus_settings(self.setting).text_columns))
        return [] if any(column.isdecimal() for column in columns) else columns

    def files(self, pattern: str) -> list[Path]:
        """The files that match, in any notebook's output."""
        return sorted(self.folder.glob(f"steps/[0-9]*/{pattern}"))

    def file(self, name: str) -> Path:
        if not (found := self.files(name)):
            raise InputError(f"{self.folder} has no {name}. Let `rationales report` finish first.")
        return found[-1]

    def documents(self, *splits: str) -> list[Document]:
        """The corpus, or the given splits of it."""
        return [d for d in self._documents if not splits or d.split in splits]

    @cached_property
    def classes(self) -> list[str]:
        return classes_of(self.documents("train"))

    @cached_property
    def _documents(self) -> list[Document]:
        with self.file("documents.jsonl").open(encoding="utf-8") as lines:
            return [Document.from_record(json.loads(line)) for line in lines]

    def names(self, kind: str = "systems") -> list[str]:
        """The stored "systems" (which explain), "classifiers" or "deteriorated" systems."""
        return list(dict.fromkeys(path.parent.name for path in self.files(f"{kind}/*/*")))

    def models(self, name: str) -> Iterator[Any]:
        """A stored model, once for each seed."""
        return (self.model(name, seed) for seed in self.seeds if self._has(name, seed))

    def model(self, name: str, seed: int | None = None) -> Any:
        seed = self.seeds[0] if seed is None else seed
        if not self._has(name, seed):
            if name in self.names():
                raise InputError(f"{name} was not trained with seed {seed} in this run.")
            raise InputError(f"This run has no system {name!r}{hint(name, self.names())}")
        return storage.load(self.file(f"*/{name}/{seed}.safetensors"))

    def _has(self, name: str, seed: int) -> bool:
        return bool(self.files(f"*/{name}/{seed}.safetensors"))

    def explain(self, text: str, system: str | None = None) -> Explanation:
        """Explain one new text."""
        return next(self.explain_all([text], system))

    def explain_all(
        self, texts: Iterable[str | tuple[str, str]], system: str | None = None
    ) -> Iterator[Explanation]:
        """Explain new texts, or (id, text) pairs, a few at a time. Nothing of them is stored."""
        if isinstance(texts, str):
            raise InputError("explain_all takes several texts; use explain for one.")
        name = system or next((n for n in RECOMMENDED if n in self.names()), RECOMMENDED[0])
        if name not in self._loaded:
            self._loaded[name] = self.model(name)
        model = self._loaded[name]
        if not hasattr(model, "explain"):
            raise InputError(f"{name} classifies but does not explain{hint('', self.names())}")
        pairs = ((str(n), t) if isinstance(t, str) else t for n, t in enumerate(texts, start=1))
        unit, language = self.setting("unit"), self.setting("language")
        documents = (new_document(text, language, unit, id) for id, text in pairs)
        while chunk := list(islice(documents, _CHUNK)):
            with in_memory():
                explanations = model.explain(chunk)
            yield from explanations
