"""A run on disk: its study, and the documents, tables and models that its notebooks stored."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any

from .. import storage
from ..errors import InputError, hint
from ..folders import from_checkout
from ..types import Document
from .layout import opened


class StoredRun:
    def __init__(self, folder: str | Path, unfinished: bool = False) -> None:
        self.folder = from_checkout(folder).resolve()
        self.manifest, self.steps = opened(self.folder, unfinished)

    def setting(self, name: str) -> Any:
        """One of the study's settings."""
        return self.manifest["study"][name]

    @property
    def seeds(self) -> list[int]:
        return self.setting("seeds")

    @cached_property
    def reading(self) -> dict[str, Any]:
        """How the corpus was read, and its traits. Format 1 does not say."""
        found = self.files("reading.jsonl")
        return json.loads(found[0].read_text(encoding="utf-8")) if found else {}

    def has_trait(self, trait: str) -> bool:
        return trait in self.reading.get("traits", ())

    @property
    def text_headers(self) -> list[str]:
        """The headers of the columns that were read as the text."""
        if self.reading:
            return self.reading["text_headers"]
        named = self.manifest["study"].get("text") or []  # all that format 1 knows
        columns = list(map(str, named if isinstance(named, list) else [named]))
        return [] if any(column.isdecimal() for column in columns) else columns

    @property
    def survey_folder(self) -> Path:
        """After a move: the survey that moved along, or else a new one under `surveys`."""
        self._refuse_export()
        survey = Path(self.setting("survey"))
        usual_home = survey.parent.parent / "reports" / survey.name
        home = self.manifest.get("home", self.folder if survey.exists() else usual_home)
        moved_along = (self.folder / os.path.relpath(survey, home)).resolve()
        if Path(home) == self.folder or moved_along.exists():
            return moved_along
        return from_checkout(Path("surveys", survey.name)).resolve()

    def files(self, pattern: str) -> list[Path]:
        """The files that match, in any notebook's output."""
        return [path for step in self.steps.values() for path in sorted(step.glob(pattern))]

    def file(self, name: str) -> Path:
        if not (found := self.files(name)):
            raise InputError(f"{self.folder} has no {name}. Let `rationales report` finish first.")
        return found[-1]

    def documents(self, *splits: str) -> list[Document]:
        """The corpus, or the given splits of it."""
        return [d for d in self._documents if not splits or d.split in splits]

    @cached_property
    def _documents(self) -> list[Document]:
        return self.stored_documents("documents")

    def stored_documents(self, name: str) -> list[Document]:
        self._refuse_export()
        with self.file(f"{name}.jsonl").open(encoding="utf-8") as lines:
            return [Document.from_record(json.loads(line)) for line in lines]

    def _refuse_export(self) -> None:
        if self.manifest.get("exported"):
            raise InputError(f"{self.folder} is an exported model, which holds no documents.")

    def names(self, kind: str = "systems") -> list[str]:
        """The stored "systems" (which explain), "classifiers" or "deteriorated" systems."""
        return list(dict.fromkeys(path.parent.name for path in self.files(f"{kind}/*/*")))

    def models(self, name: str) -> list[Any]:
        """A stored model, once for each seed."""
        return [self.model(name, seed) for seed in self.seeds if self.has(name, seed)]

    def model(self, name: str, seed: int | None = None) -> Any:
        seed = self.seeds[0] if seed is None else seed
        if not self.has(name, seed):
            if name in self.names():
                raise InputError(f"{name} was not trained with seed {seed} in this run.")
            raise InputError(f"This run has no system {name!r}{hint(name, self.names())}")
        return storage.load(self.file(f"*/{name}/{seed}.safetensors"))

    def has(self, name: str, seed: int | None = None) -> bool:
        return bool(self.files(f"*/{name}/{self.seeds[0] if seed is None else seed}.safetensors"))
