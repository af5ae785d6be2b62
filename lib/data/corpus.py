"""A study's corpus as checked documents. Whatever is wrong with it is found before training."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import InputError
from ..types import Document
from . import ag_news, evidence_inference, hatexplain, movies, multirc, sample, sst
from .annotations import NO_LABEL, annotate
from .labels import class_key
from .readers import Options, Record, read
from .settings import CorpusSettings
from .splits import SPLIT_NAMES, assign_splits, fingerprint
from .units import new_document, words

MOST_DOCUMENTS = 200_000
MOST_BYTES = 200_000_000
MOST_CLASSES = 200
FEWEST_IN_CLASS = 10
FEWEST_TO_TRAIN = 5  # LinearSVC is calibrated on five folds
MOST_NAMED = 10  # in the summary

_LOADERS = {
    "ag-news": ag_news.load,
    "evidence-inference": evidence_inference.load,
    "hatexplain": hatexplain.load,
    "movies": movies.load,
    "multirc": multirc.load,
    "sample": sample.load,
    "sst": sst.load,
}
BUILT_IN = tuple(_LOADERS)


@dataclass(frozen=True)
class SetAside:
    where: str
    reason: str


@dataclass(frozen=True)
class Corpus:
    documents: list[Document]
    set_aside: list[SetAside]
    summary: str  # what was read and what was set aside
    text_headers: list[str] = field(default_factory=list)
    unlabelled: list[Document] = field(default_factory=list)  # among those set aside
    rows: dict[str, int] = field(default_factory=dict)  # by id: its row in the table
    query_header: str | None = None


def load_corpus(settings: CorpusSettings) -> Corpus:
    if settings.corpus not in BUILT_IN:
        return _user_corpus(settings)
    documents = _LOADERS[settings.corpus]()
    if settings.unit == "word":
        documents = [replace(document, units=words(document.text)) for document in documents]
    return Corpus(documents, [], f"Read the built-in corpus {settings.corpus}: {_count(documents)}")


def corpus_path(corpus: str) -> Path | None:
    """The file or folder that a corpus is read from."""
    known = {
        "ag-news": ag_news.FILE.path,
        "evidence-inference": evidence_inference.ARCHIVE.path,
        "hatexplain": hatexplain.ARCHIVE.path,
        "movies": movies.ARCHIVE.path,
        "multirc": multirc.ARCHIVE.path,
        "sst": movies.ARCHIVE.path.with_name("sst"),
    }
    return None if corpus == "sample" else known.get(corpus, Path(corpus))


def traits(settings: CorpusSettings, documents: Sequence[Document]) -> list[str]:
    """What holds for this corpus. A page has a cell tagged `if-TRAIT` only if the trait does."""
    marked_in = {document.split for document in documents if document.spans}
    found = {
        "sentences": settings.unit == "sentence",
        "thesis": settings.corpus == "movies" and settings.unit == "sentence",
        "sst": settings.corpus == "sst",
        "hatexplain": settings.corpus == "hatexplain",
        "queries": any(document.query for document in documents),
        "own": settings.corpus not in BUILT_IN,
        "one-sentence": _mostly_one_sentence(documents, settings),
        "marks": bool(marked_in),
        "annotated": marked_in >= {"train", "tune", "test"},
    }
    return [trait for trait, holds in found.items() if holds]


def _mostly_one_sentence(documents: Sequence[Document], settings: CorpusSettings) -> bool:
    if settings.unit == "word":
        some = documents[:: 1 + len(documents) // 1000]
        documents = [new_document(document.text, settings.language) for document in some]
    return 2 * sum(len(document) == 1 for document in documents) > len(documents)


def _user_corpus(settings: CorpusSettings) -> Corpus:
    path = Path(settings.corpus)
    _check_size(path)
    shared = settings.model_dump(include=set(Options.__dataclass_fields__) - {"text"})
    reading = read(path, Options(text=settings.text_columns, **shared))
    records = list(reading)
    if len(records) > MOST_DOCUMENTS:
        raise InputError(f"{path} has more than {MOST_DOCUMENTS:,} documents, the limit.")
    notes = annotate(records, settings.tag)
    notes += _name_not_found(records) if settings.rationale else []
    _check_ids_and_splits(records)
    _set_aside_small_classes(records)
    usable = [record for record in records if not record.error]
    documents = assign_splits([_document(record, settings) for record in usable])
    to_train = Counter(document.label for document in documents if document.split == "train")
    for record in usable:
        if to_train[record.label] < FEWEST_TO_TRAIN:
            record.error = (
                f"the class {record.label!r} has {to_train[record.label]} documents to train on, "
                f"and needs {FEWEST_TO_TRAIN}"
            )
    documents = [document for document in documents if to_train[document.label] >= FEWEST_TO_TRAIN]
    set_aside = [SetAside(record.where, record.error) for record in records if record.error]
    notes += [_name(set_aside)] if set_aside else []
    _check_usable(documents, "\n".join([reading.summary, *notes]))
    summary = f"{reading.summary}\n{' '.join([_count(documents), *notes])}"
    unlabelled = [
        _document(replace(record, split=None, marks=[]), settings)
        for record in records
        if record.error == NO_LABEL
    ]
    rows = {str(record.id): record.row for record in records if record.row}
    return Corpus(
        documents, set_aside, summary, reading.text_headers, unlabelled, rows, reading.query_header
    )


def _check_size(path: Path) -> None:
    files = path.rglob("*") if path.is_dir() else [path]
    if (size := sum(file.stat().st_size for file in files if file.is_file())) > MOST_BYTES:
        raise InputError(
            f"{path} holds {size / 1e6:,.0f} MB; the limit is {MOST_BYTES / 1e6:.0f} MB."
        )


def _check_ids_and_splits(records: Sequence[Record]) -> None:
    """Documents without an id get their number, in which those set aside count too."""
    given, seen = {record.id for record in records}, set()
    for number, record in enumerate(records, start=1):
        record.id = record.id or (f"#{number}" if str(number) in given else str(number))
        if record.error:
            continue
        if record.id in seen:
            raise InputError(f"{record.where}: the id {record.id!r} was used before.")
        seen.add(record.id)
        if record.split == "":
            record.error = "it has no split"
        elif record.split and class_key(record.split) not in SPLIT_NAMES:
            raise InputError(
                f"{record.where}: the split is {record.split!r}; use train, tune, test or study."
            )


def _set_aside_small_classes(records: Sequence[Record]) -> None:
    usable = [record for record in records if not record.error]
    texts = defaultdict(set)
    for record in usable:
        texts[record.label].add((fingerprint(record.text), record.query))
    for record in usable:
        if (count := len(texts[record.label])) < FEWEST_IN_CLASS:
            record.error = (
                f"the class {record.label!r} has too few different texts ({count} of the "
                f"{FEWEST_IN_CLASS} needed)"
            )


def _document(record: Record, settings: CorpusSettings) -> Document:
    id = str(record.id)
    if record.units and settings.unit == "sentence":
        document = Document(id, record.text, record.units, query=record.query)
    else:
        document = new_document(record.text, settings.language, settings.unit, id, record.query)
    spans = tuple(dict.fromkeys((start, end) for start, end, _ in record.marks))
    split = SPLIT_NAMES[class_key(record.split)] if record.split else None
    return replace(document, label=record.label, split=split, spans=spans or None)


def _check_usable(documents: Sequence[Document], summary: str) -> None:
    classes = {document.label for document in documents}
    if len(classes) < 2:
        found = (
            f"every usable one has the label {documents[0].label!r}" if classes else "none is left"
        )
        raise InputError(
            f"Too few examples: two classes are needed, each with {FEWEST_IN_CLASS} different "
            f"documents, and {found}. Is --label right?\n{summary}"
        )
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"There are {len(classes):,} classes; the limit is {MOST_CLASSES}. Is --label right?"
        )
    for split in sorted({"tune", "test"} - {document.split for document in documents}):
        raise InputError(
            f"The {split} split has no documents, once copies of a text are kept together."
        )


def _count(documents: Sequence[Document]) -> str:
    classes = sorted({str(document.label) for document in documents})
    names = ", ".join(classes[:MOST_NAMED]) + (", …" if len(classes) > MOST_NAMED else "")
    spans = [len(document.spans) for document in documents if document.spans]
    marked = f"{len(spans):,} annotated, with {sum(spans):,} spans" if spans else "none annotated"
    return f"{len(documents):,} documents in {len(classes)} classes ({names}); {marked}."


def _name_not_found(records: Sequence[Record]) -> list[str]:
    places = [f"{r.where}: {phrase[:40]!r}" for r in records for phrase in r.not_found]
    first = f" ({'; '.join(places[:3])}{'; …' if places[3:] else ''})" if places else ""
    return [f"Marked phrases not found in their text: {len(places):,}{first}."]


def _name(set_aside: Sequence[SetAside]) -> str:
    """The first few of each reason."""
    places = defaultdict(list)
    for each in set_aside:
        places[each.reason].append(each.where)
    parts = [
        f"{'; '.join(wheres[:3])}{f' and {len(wheres) - 3:,} more' if wheres[3:] else ''}: {reason}"
        for reason, wheres in places.items()
    ]
    more = (
        f" And more, for {len(parts) - MOST_NAMED:,} other reasons." if parts[MOST_NAMED:] else ""
    )
    return f"Set aside {len(set_aside):,}: {'. '.join(parts[:MOST_NAMED])}.{more}"
