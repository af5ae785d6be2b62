"""The three types that carry everything: documents, classifiers and explanations."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import compress
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Span = tuple[int, int]  # character offsets, the end excluded
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Masks = Sequence[Mask] | None

QUERY_END = "\x1e"  # in a model's input, this stands between the query and the unit


@dataclass(frozen=True)
class Document:
    """A text cut into units (sentences, clauses or words)."""

    id: str
    text: str
    units: tuple[Span, ...]
    label: str | None = None
    split: str | None = None
    spans: tuple[Span, ...] | None = None  # what people marked; None if nobody annotated it
    query: str | None = None  # a question that the text is read against
    lost: int | None = None  # if the units are only a shortlist: how many marked ones it left out

    def record(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Document":
        """The inverse of `record`, after a trip through JSON."""
        spans = None if record["spans"] is None else tuple(map(tuple, record["spans"]))
        return replace(cls(**record), units=tuple(map(tuple, record["units"])), spans=spans)

    def __len__(self) -> int:
        return len(self.units)

    @property
    def unit_texts(self) -> list[str]:
        return [self.text[start:end] for start, end in self.units]

    @property
    def inputs(self) -> list[str]:
        """What a model reads for each unit: its text, after the query if there is one."""
        return [self.as_input(text) for text in self.unit_texts]

    def as_input(self, text: str) -> str:
        text = text.replace(QUERY_END, " ")
        return f"{self.query.replace(QUERY_END, ' ')}{QUERY_END}{text}" if self.query else text

    @property
    def remaining_text(self) -> str:
        """The units as one text. Neighbours keep their spacing; a gap becomes a space."""
        pieces, position = [], 0
        for start, end in self.units:
            between = self.text[position:start]
            pieces += [" " if between.strip() else between, self.text[start:end]]
            position = end
        return "".join(pieces[1:])

    @cached_property
    def marked(self) -> Mask:
        """True for each unit that a marked span overlaps."""
        return self.share_within(self.spans or ()) > 0

    @property
    def rationale(self) -> frozenset[int] | None:
        """The numbers of the marked units. Those that a shortlist lost get numbers past the end."""
        lost = range(len(self), len(self) + (self.lost or 0))
        marked = np.flatnonzero(self.marked).tolist()
        return None if self.spans is None else frozenset([*marked, *lost])

    def share_within(self, spans: Iterable[Span]) -> Floats:
        """The share of each unit's characters that lie in any of the spans."""
        inside = np.zeros(len(self.text) + 1)
        for start, end in spans:
            inside[start + 1 : end + 1] = 1
        total, (starts, ends) = inside.cumsum(), np.array(self.units, dtype=int).reshape(-1, 2).T
        return (total[ends] - total[starts]) / (ends - starts)

    def mask(self, units: Iterable[int]) -> Mask:
        """True for the given units."""
        mask = np.zeros(len(self), dtype=bool)
        mask[list(units)] = True
        return mask

    def only(self, keep: Mask) -> "Document":
        """The document with only the kept units."""
        return replace(self, units=tuple(compress(self.units, keep)))


@dataclass(frozen=True, eq=False)
class Explanation:
    """A prediction, a score for each unit, and the units selected as its rationale."""

    document: Document
    system: str
    prediction: str | None  # None if the system abstains
    probability: float
    scores: Floats  # higher: more support for the prediction
    selected: tuple[int, ...]
    against: tuple[int, ...] | None = None  # None if the system finds no anti-rationales
    seed: int = 0
    # A system that shows phrases selects the units that hold them, and also gives these.
    phrases: "Explanation | None" = None  # the same decision, on a document of only the phrases
    word_scores: Mapping[Span, float] | None = None

    @property
    def finest(self) -> "Explanation":
        """What is shown to a reader: the phrases if there are any, or else the units."""
        return self.phrases or self

    def spans(self, against: bool = False) -> list[Span]:
        """Where the rationale, or what speaks against it, stands in the text."""
        units = (self.finest.against or ()) if against else self.finest.selected
        return [self.finest.document.units[unit] for unit in units]

    def record(self) -> dict[str, Any]:
        """The explanation as one line of `explanations.jsonl`."""
        if self.phrases:
            return self.phrases.record()
        record = {
            "id": self.document.id,
            "split": self.document.split,
            "system": self.system,
            "seed": self.seed,
            "prediction": self.prediction,
            "probability": None if self.prediction is None else round(self.probability, 6),
            "rationale": self._quote(self.selected),
        }
        if self.against is not None:
            record["against"] = self._quote(self.against)
            record["no_evidence"] = not (self.selected or self.against)
        if self.document.query:
            record["query"] = self.document.query
        return record

    def _quote(self, units: tuple[int, ...]) -> list[dict[str, Any]]:
        quotes = []
        for unit in units:
            start, end = self.document.units[unit]
            text, score = self.document.text[start:end], float(f"{self.scores[unit]:.6g}")
            quotes.append({"start": start, "end": end, "text": text, "score": score})
        return quotes


@dataclass(frozen=True)
class Failure:
    """Stands in the place of an explanation, for a row that could not be read."""

    id: str
    error: str

    def record(self) -> dict[str, Any]:
        return {"id": self.id, "prediction": None, "rationale": [], "error": self.error}


class Classifier(Protocol):
    """Anything that gives class probabilities for documents, whole or in part."""

    @property
    def classes(self) -> list[str]: ...

    def predict(self, documents: Sequence[Document], keep: Masks = None) -> Floats:
        """A row of probabilities for each document, reading only the units in `keep`.

        A document's mask may be a matrix. It then gets one row of output for each row of mask.
        """
        ...


def mask_rows(documents: Sequence[Document], keep: Masks) -> list[Mask]:
    """Each document's masks as a matrix; one all-true row where none is given."""
    if keep is None:
        return [np.ones((1, len(document)), dtype=bool) for document in documents]
    return [np.atleast_2d(mask) for _, mask in zip(documents, keep, strict=True)]


def inputs_of(documents: Iterable[Document]) -> list[str]:
    """The inputs of all the documents' units, in one list."""
    return [text for document in documents for text in document.inputs]


def per_document(rows: Floats, documents: Sequence[Sized]) -> list[Floats]:
    """Cut an array with one row for each unit into one array for each document."""
    return np.split(rows, np.cumsum([len(document) for document in documents]))[:-1]


def classes_of(documents: Iterable[Document]) -> list[str]:
    return sorted({str(document.label) for document in documents})
