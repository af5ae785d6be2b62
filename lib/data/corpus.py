"""A study's corpus as checked documents. Whatever is wrong with it is found before training."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from ..errors import InputError
from ..settings import CorpusSettings
from ..types import Document
from . import movies, sample, sst
from .readers import Options, Record, read_records
from .splits import SPLIT_NAMES, assign_splits, fingerprint
from .units import new_document, words

MOST_DOCUMENTS = 200_000
MOST_BYTES = 200_000_000
MOST_CLASSES = 200
FEWEST_IN_CLASS = 10
FEWEST_TO_TRAIN = 5  # LinearSVC is calibrated on five folds

_BUILT_IN = {"movies": movies.load, "sample": sample.load, "sst": sst.load}


def load_corpus(study: CorpusSettings) -> list[Document]:
    if study.corpus not in _BUILT_IN:
        return own_corpus(Path(study.corpus), reading_options(study), study.language, study.unit)
    documents = _BUILT_IN[study.corpus]()
    if study.unit == "word":
        return [replace(document, units=words(document.text)) for document in documents]
    return documents


def corpus_path(corpus: str) -> Path | None:
    """The file or folder that a corpus is read from."""
    known = {"movies": movies.ARCHIVE.path, "sst": movies.ARCHIVE.path.with_name("sst")}
    return None if corpus == "sample" else known.get(corpus, Path(corpus))


def reading_options(study: CorpusSettings) -> Options:
    return Options(
        study.text_columns, study.label, study.split, study.id, study.header, study.encoding
    )


def own_corpus(
    path: Path, options: Options, language: str = "en", unit: str = "sentence"
) -> list[Document]:
    records = _within_limits(path, options)
    labels = _labels(records)
    classes = {_key(label) for label in labels}
    ids = [record.id or str(number) for number, record in enumerate(records, start=1)]
    documents, seen = [], set()
    for record, id, label in zip(records, ids, labels, strict=True):
        if id in seen:
            raise InputError(f"{record.where}: the id {id!r} was used before.")
        seen.add(id)
        document = new_document(record.text, language, unit, id)
        spans = [(s, e) for s, e, name in record.marks if s < e and _supports(name, label, classes)]
        units = record.units if record.units and unit == "sentence" else document.units
        split = _split(record)
        documents.append(
            replace(document, units=units, label=label, split=split, spans=tuple(spans) or None)
        )
    _check_classes(documents, records)
    documents = assign_splits(documents)
    _check_splits(documents)
    return documents


def _within_limits(path: Path, options: Options) -> list[Record]:
    files = path.rglob("*") if path.is_dir() else [path]
    if (size := sum(file.stat().st_size for file in files if file.is_file())) > MOST_BYTES:
        raise InputError(
            f"{path} holds {size / 1e6:,.0f} MB; the limit is {MOST_BYTES / 1e6:.0f} MB."
        )
    records = []
    for record in read_records(path, options):
        records.append(record)
        if len(records) > MOST_DOCUMENTS:
            raise InputError(f"{path} has more than {MOST_DOCUMENTS:,} documents, the limit.")
    return records


def _tidy(label: str) -> str:
    return " ".join(normalize("NFC", label).split())


def _key(label: str) -> str:
    key = _tidy(label).casefold()
    return key.removesuffix(".0") if key.removesuffix(".0").isdecimal() else key


def _labels(records: Sequence[Record]) -> list[str]:
    """Labels that differ only in case or spacing are one class, in its commonest spelling."""
    written = []
    for record in records:
        names = {name for *_, name in record.marks}
        label = names.pop() if record.label is None and len(names) == 1 else record.label
        if not (label and label.strip()):
            raise InputError(f"{record.where}: it has no label, or spans of more than one class.")
        written.append(_tidy(label))
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for label in written:
        spellings[_key(label)][label] += 1
    chosen = {key: max(sorted(own), key=own.__getitem__) for key, own in spellings.items()}
    return [chosen[_key(label)] for label in written]


def _supports(name: str, label: str, classes: set[str]) -> bool:
    """A span is a rationale unless it is named after another class, as NEG is after negative."""
    key = _key(name)
    named = {key} & classes or {c for c in classes if len(key) >= 3 and c.startswith(key)}
    return not named or _key(label) in named


def _split(record: Record) -> str | None:
    if record.split is not None and _key(record.split) not in SPLIT_NAMES:
        raise InputError(
            f"{record.where}: the split is {record.split!r}; use train, tune, test or study."
        )
    return None if record.split is None else SPLIT_NAMES[_key(record.split)]


def _check_classes(documents: Sequence[Document], records: Sequence[Record]) -> None:
    texts = defaultdict(set)
    first: dict[str | None, str] = {}
    for document, record in zip(documents, records, strict=True):
        texts[document.label].add(fingerprint(document.text))
        first.setdefault(document.label, record.where)
    if len(texts) == 1:
        raise InputError(
            f"Every document has the label {documents[0].label!r}; two classes are needed."
        )
    if len(texts) > MOST_CLASSES:
        raise InputError(
            f"There are {len(texts):,} classes; the limit is {MOST_CLASSES}. Is --label right?"
        )
    for label, own in texts.items():
        if len(own) < FEWEST_IN_CLASS:
            raise InputError(
                f"Too few examples: the class {label!r} (first in {first[label]}) has {len(own)} "
                f"different texts, and each class needs {FEWEST_IN_CLASS}."
            )


def _check_splits(documents: Sequence[Document]) -> None:
    counts = Counter(document.label for document in documents if document.split == "train")
    for label in sorted({str(document.label) for document in documents}):
        if counts[label] < FEWEST_TO_TRAIN:
            raise InputError(
                f"Too few examples: the class {label!r} has {counts[label]} documents to train on, "
                f"and needs {FEWEST_TO_TRAIN}."
            )
    for split in sorted({"tune", "test"} - {document.split for document in documents}):
        raise InputError(f"Every text in the {split} split is a copy of one in an earlier split.")
