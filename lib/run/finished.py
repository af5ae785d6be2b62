"""A finished run, with which new texts are classified and explained."""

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
from ..types import Document, Explanation, Failure, Floats
from .stored import StoredRun

PHRASES = "EvidenceNet-phrases"
SHORTLIST = "parts/shortlist.safetensors"
NO_CLASS = "(no evidence)"  # what `predict` gives where the model abstains
_MOST_DOCUMENTS, _MOST_CHARACTERS = 512, 150_000  # explained at a time
Row = TypeVar("Row")
Queries = Iterable[str | None] | str | None  # one for each text, or one for all


class Run(StoredRun):
    def __init__(self, folder: str | Path, unfinished: bool = False) -> None:
        super().__init__(folder, unfinished)
        self._loaded: dict[str, Any] = {}

    @property
    def recommended(self) -> str:
        """Phrases where the units are words or most documents are one sentence."""
        in_words = self.has_trait("one-sentence") or self.setting("unit") == "word"
        order = [PHRASES] if in_words else []
        order += ["EvidenceNet", PHRASES, "FRESH-attention-topk"]
        return next(filter(self.has, order), None) or [*self.names(), "EvidenceNet"][0]

    @cached_property
    def classes(self) -> list[str]:
        """In the order of `predict_proba`'s columns."""
        return self.system().classes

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
            raise InputError(
                f"This model reads each text with a query, and text {id} has none. "
                "Give --query COLUMN or, in Python, query=."
            )
        if query and self._knows_no_queries:
            raise InputError("This model was trained without queries, so it cannot answer one.")
        document = new_document(text, self.setting("language"), self.setting("unit"), id, query)
        return self._shortlist(document) if self._shortlist else document

    @property
    def _knows_no_queries(self) -> bool:
        """Before format 3 a run did not say, and any query is passed on."""
        return "query_header" in self.reading and not self.has_trait("queries")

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
        query = None if self._knows_no_queries else record.query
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
