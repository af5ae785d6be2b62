"""A finished run: its study, and the documents, tables and models that its notebooks stored."""

import json
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from .. import storage
from ..data.readers import Record
from ..data.units import new_document
from ..embedding.cache import in_memory
from ..errors import InputError, hint
from ..folders import from_checkout
from ..types import Document, Explanation, Failure, classes_of
from .layout import opened

RECOMMENDED = "EvidenceNet", "FRESH-attention-topk"  # the first that a run has is its default
_CHUNK = 64  # documents explained at a time


class Run:
    def __init__(self, folder: str | Path, unfinished: bool = False) -> None:
        self.folder = from_checkout(folder).resolve()
        self.manifest, self.steps = opened(self.folder, unfinished)
        self._loaded: dict[str, Any] = {}

    def setting(self, name: str) -> Any:
        """One of the study's settings."""
        return self.manifest["study"][name]

    @property
    def seeds(self) -> list[int]:
        return self.setting("seeds")

    @property
    def text_headers(self) -> list[str]:
        """The headers of the columns that were read as the text."""
        if found := self.files("reading.jsonl"):
            return json.loads(found[0].read_text(encoding="utf-8"))["text_headers"]
        named = self.setting("text") or []  # all that format 1 knows
        columns = list(map(str, named if isinstance(named, list) else [named]))
        return [] if any(column.isdecimal() for column in columns) else columns

    @property
    def survey_folder(self) -> Path:
        """After a move: the survey that moved along, or else a new one under `surveys`."""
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
    def classes(self) -> list[str]:
        return classes_of(self.documents("train"))

    @cached_property
    def _documents(self) -> list[Document]:
        with self.file("documents.jsonl").open(encoding="utf-8") as lines:
            return [Document.from_record(json.loads(line)) for line in lines]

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

    def system(self, name: str | None = None) -> Any:
        """A model that explains, loaded once. Without a name, the recommended one."""
        name = name or next(filter(self.has, RECOMMENDED), RECOMMENDED[0])
        if name not in self._loaded:
            self._loaded[name] = self.model(name)
        if not hasattr(self._loaded[name], "explain"):
            raise InputError(f"{name} classifies but does not explain{hint('', self.names())}")
        return self._loaded[name]

    def document(self, text: str, id: str = "1", query: str | None = None) -> Document:
        """A new text, cut into units as this run's corpus was."""
        return new_document(text, self.setting("language"), self.setting("unit"), id, query)

    def explain(self, text: str, system: str | None = None) -> Explanation:
        """Explain one new text."""
        return next(self.explain_all([text], system))

    def explain_all(
        self, texts: Iterable[str | tuple[str, str] | Document], system: str | None = None
    ) -> Iterator[Explanation]:
        """Explain new texts, or (id, text) pairs, a few at a time. Nothing of them is stored."""
        if isinstance(texts, str):
            raise InputError("explain_all takes several texts; use explain for one.")
        model = self.system(system)
        documents = (self._as_document(text, n) for n, text in enumerate(texts, start=1))
        while chunk := list(islice(documents, _CHUNK)):
            with in_memory():
                explanations = model.explain(chunk)
            yield from explanations

    def explain_records(
        self, records: Iterable[Record], system: str | None = None
    ) -> Iterator[Explanation | Failure]:
        """A result for each row of a file, in its order. A bad row does not stop the rest."""
        self.system(system)
        rows = (self._as_row(record, str(n)) for n, record in enumerate(records, start=1))
        while chunk := list(islice(rows, _CHUNK)):
            explained = self.explain_all(
                [row for row in chunk if isinstance(row, Document)], system
            )
            yield from (next(explained) if isinstance(row, Document) else row for row in chunk)

    def compare(self, text: str, *systems: str) -> None:
        """In a notebook, show what several systems select in a new text, side by side."""
        from ..display.prose import compare  # slow to import

        document = self.document(text, "your text")
        names = systems or [None]
        compare(document, [next(self.explain_all([document], name)) for name in names])

    def _as_row(self, record: Record, number: str) -> Document | Failure:
        if record.error:
            return Failure(record.id or number, f"{record.where}: {record.error}")
        return self.document(record.text, record.id or number, record.query)

    def _as_document(self, text: str | tuple[str, str] | Document, number: int) -> Document:
        if isinstance(text, Document):
            return text
        if isinstance(text, tuple):
            return self.document(text[1], text[0])
        if not isinstance(text, str):
            raise InputError(f"Text {number} is {text!r}, which is not a string.")
        return self.document(text, str(number))
