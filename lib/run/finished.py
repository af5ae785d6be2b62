"""A finished run: its study, and the documents, tables and models that its notebooks stored."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from .. import storage
from ..data.markup import without_breaks
from ..data.readers import Record
from ..data.units import new_document
from ..embedding.cache import in_memory
from ..errors import InputError, hint
from ..folders import from_checkout
from ..types import Document, Explanation, Failure, Floats
from .layout import opened

PHRASES = "EvidenceNet-phrases"
SHORTLIST = "parts/shortlist.safetensors"
NO_CLASS = "(no evidence)"  # what `predict` gives where the model abstains
_MOST_DOCUMENTS, _MOST_CHARACTERS = 512, 150_000  # explained at a time
Row = TypeVar("Row")
Queries = Iterable[str | None] | str | None  # one for each text, or one for all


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

    @cached_property
    def reading(self) -> dict[str, Any]:
        """How the corpus was read, and its traits. Format 1 does not say."""
        found = self.files("reading.jsonl")
        return json.loads(found[0].read_text(encoding="utf-8")) if found else {}

    def has_trait(self, trait: str) -> bool:
        return trait in self.reading.get("traits", ())

    @property
    def recommended(self) -> str:
        """Phrases where the units are words or most documents are one sentence."""
        in_words = self.has_trait("one-sentence") or self.setting("unit") == "word"
        order = [PHRASES] if in_words else []
        order += ["EvidenceNet", PHRASES, "FRESH-attention-topk"]
        return next(filter(self.has, order), None) or [*self.names(), "EvidenceNet"][0]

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
    def classes(self) -> list[str]:
        """In the order of `predict_proba`'s columns."""
        return self.system().classes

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

    def system(self, name: str | None = None) -> Any:
        """A model that explains, loaded once. Without a name, the recommended one."""
        name = name or self.recommended
        if name not in self._loaded:
            self._loaded[name] = self.model(name)
        if not hasattr(self._loaded[name], "explain"):
            raise InputError(f"{name} classifies but does not explain{hint('', self.names())}")
        return self._loaded[name]

    def document(self, text: str, id: str = "1", query: str | None = None) -> Document:
        """A new text, cut into units as this run's corpus was."""
        if self.has_trait("queries") and not (isinstance(query, str) and query.strip()):
            raise InputError(f"This model reads each text with a query, and text {id} has none.")
        if query is not None and self.reading and not self.has_trait("queries"):
            raise InputError("This model was trained without queries, so it cannot answer one.")
        document = new_document(text, self.setting("language"), self.setting("unit"), id, query)
        return self._shortlist(document) if self._shortlist else document

    @cached_property
    def _shortlist(self) -> Callable[[Document], Document] | None:
        found = self.files(SHORTLIST)
        return storage.load(found[0]) if found else None

    def explain(
        self, text: str, system: str | None = None, query: str | None = None
    ) -> Explanation:
        """Explain one new text."""
        return next(self.explain_all([self._as_document(text, 1, query)], system))

    def explain_all(
        self, texts: Iterable[str | tuple[str, str] | Document], system: str | None = None
    ) -> Iterator[Explanation]:
        """Explain new texts, or (id, text) pairs, a few at a time. Nothing of them is stored."""
        model = self.system(system)
        documents = (self._as_document(text, n) for n, text in _numbered(texts))
        for chunk in _chunks(documents, lambda document: document.text):
            with in_memory():
                explanations = model.explain(chunk)
            yield from explanations

    def explain_records(
        self, records: Iterable[Record], system: str | None = None
    ) -> Iterator[tuple[Record, Explanation | Failure]]:
        """Each row of a file with its result, in order. A bad row does not stop the rest."""
        self.system(system)
        for chunk in _chunks(enumerate(records, start=1), lambda pair: pair[1].text):
            rows = [self._as_row(record, str(number)) for number, record in chunk]
            explained = self.explain_all([row for row in rows if isinstance(row, Document)], system)
            for (_, record), row in zip(chunk, rows, strict=True):
                yield record, next(explained) if isinstance(row, Document) else row

    def predict_proba(
        self, texts: Iterable[str], system: str | None = None, queries: Queries = None
    ) -> Floats:
        """A row for each text, and a column for each of `classes`. Without evidence all tie."""
        model, numbered = self.system(system), list(_numbered(texts))
        if queries is None or isinstance(queries, str):
            queries = [queries] * len(numbered)
        asked = list(queries)
        if len(asked) != len(numbered):
            raise InputError(f"There are {len(numbered):,} texts, but {len(asked):,} queries.")
        documents = {
            number: self._as_document(text, number, query)
            for (number, text), query in zip(numbered, asked, strict=True)
            if not isinstance(text, str) or without_breaks(text).strip()
        }
        probabilities = np.full((len(numbered), len(model.classes)), 1 / len(model.classes))
        for chunk in _chunks(documents, lambda number: documents[number].text):
            with in_memory():
                probabilities[np.array(chunk) - 1] = model.predict([documents[n] for n in chunk])
        return probabilities

    def predict(
        self, texts: Iterable[str], system: str | None = None, queries: Queries = None
    ) -> np.ndarray:
        """The class of each text, as a string, or `NO_CLASS`."""
        from ..metrics.classification import decided  # slow to import

        names = np.array([*self.system(system).classes, NO_CLASS], dtype=object)
        return names[decided(self.predict_proba(texts, system, queries))]

    def compare(self, text: str, *systems: str, query: str | None = None) -> None:
        """In a notebook, show what several systems select in a new text, side by side."""
        from ..display.prose import compare  # slow to import

        document = self.document(text, "your text", query)
        names = systems or [None]
        compare(document, [next(self.explain_all([document], name)) for name in names])

    def _as_row(self, record: Record, number: str) -> Document | Failure:
        if record.error:
            return Failure(record.id or number, f"{record.where}: {record.error}")
        query = record.query if self.has_trait("queries") or not self.reading else None
        return self.document(record.text, record.id or number, query)

    def _as_document(
        self, text: str | tuple[str, str] | Document, number: int, query: str | None = None
    ) -> Document:
        if isinstance(text, Document):
            return text
        if isinstance(text, tuple):
            return self.document(text[1], text[0], query)
        if not isinstance(text, str):
            raise InputError(
                f"Text {number} is {text!r}, which is not a string. Drop missing values, or fill "
                "them in."
            )
        return self.document(text, str(number), query)


def _numbered(texts: Iterable[Row]) -> Iterator[tuple[int, Row]]:
    if isinstance(texts, str):
        raise InputError("This takes several texts: put the one in a list, or use explain.")
    if getattr(texts, "ndim", 1) != 1:
        raise InputError('This takes one column of texts, such as table["text"], and not a table.')
    return enumerate(texts, start=1)


def _chunks(rows: Iterable[Row], text_of: Callable[[Row], str]) -> Iterator[list[Row]]:
    """Enough text at a time to fill the encoder's batches, and not much more."""
    chunk, characters = [], 0
    for row in rows:
        chunk.append(row)
        characters += len(text_of(row))
        if len(chunk) == _MOST_DOCUMENTS or characters >= _MOST_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
