"""What every reader yields, and how the user can steer it."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, TextIO

from ...errors import InputError
from ...types import Span
from ..markup import without_breaks
from ..tagged import Mark
from ..units import MOST_CHARACTERS

NOT_TEXT = "this is not text. Save it as UTF-8 or give --encoding"
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # what JSON keeps of an emoji that was cut in two


@dataclass(frozen=True, kw_only=True)
class Options:
    """Columns are named by header, or by number from 1."""

    text: Sequence[str | int] = ()
    label: str | int | None = None
    split: str | int | None = None
    id: str | int | None = None
    query: str | int | None = None
    header: bool | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None
    separator: str | None = None  # one character, "tab" or "none"
    quotes: bool | None = None  # whether quotation marks enclose cells
    tag: Sequence[str] = ()  # tags that mark rationales
    rationale: Sequence[str | int] = ()  # columns of marked phrases, one for each annotator
    offsets: str | None = None  # what the offsets of spans count
    labelled: bool = True  # False for documents that are only to be explained
    usual_text: Sequence[str] = ()  # stands in for `text` where the header has all of these
    needs_query: bool = False  # whether the model that is to read them was trained with queries
    keep_sheet: bool = False  # whether the rows are kept as they are, to be written out again


@dataclass
class Record:
    where: str  # for messages: the file, and the row or line
    text: str
    id: str | None = None
    label: str | None = None
    split: str | None = None
    marks: list[Mark] = field(default_factory=list)
    units: tuple[Span, ...] | None = None  # if the format has sentences of its own
    query: str | None = None
    error: str | None = None  # why it cannot be used
    row: int | None = None  # its number, in a table
    not_found: list[str] = field(default_factory=list)  # marked phrases that the text lacks

    def __post_init__(self) -> None:
        self.error = self.error or _fault(self.text)


@dataclass
class Sheet:
    """A table as it was, titles and damaged rows included. It fills up as the records are read."""

    rows: dict[int, list[str]] = field(default_factory=dict)  # by number; empty ones are missing
    header_row: int | None = None
    separator: str | None = None
    workbook: tuple[Path, str] | None = None  # the file, and the sheet's name


@dataclass
class Reading:
    """A source's records, to be gone through once, and a line on how they are read."""

    summary: str
    records: Iterable[Record]
    text_headers: list[str] = field(default_factory=list)
    sheet: Sheet | None = None
    query_header: str | None = None

    def __iter__(self) -> Iterator[Record]:
        return iter(self.records)


def damaged(where: str, reason: str, options: Options, id: str | None = None) -> Record:
    """Damage stops the reading of a corpus, as it may mean a misreading. `explain` goes on."""
    if options.labelled:
        raise InputError(f"{where}: {reason}.")
    return Record(where, "", id, error=reason)


def clean(text: str) -> str:
    """Text with one kind of line end, and nothing that UTF-8 cannot hold."""
    return whole(text).replace("\r\n", "\n").replace("\r", "\n")


def whole(text: str) -> str:
    return text if text.isascii() else _HALF_CHARACTER.sub("\ufffd", text)


@contextmanager
def decoded(source: Path | BinaryIO, name: str, encoding: str) -> Iterator[TextIO]:
    """A file as text, with every kind of line end read as one newline."""
    try:
        codecs.lookup(encoding)
    except LookupError as error:
        raise InputError(f"There is no encoding called {encoding!r}.") from error
    try:
        with io.TextIOWrapper(
            source.open("rb") if isinstance(source, Path) else source, encoding
        ) as file:
            yield file
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {encoding.removesuffix('-sig').upper()} text ({error}). "
            "Save it as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error


def lines_of(source: Path | BinaryIO, name: str, encoding: str) -> Iterator[str]:
    """A file's lines, without the BOMs that joined files leave inside it."""
    with decoded(source, name, encoding) as file:
        yield from (line.removeprefix("\ufeff") for line in file)


def _fault(text: str) -> str | None:
    if not without_breaks(text).strip():
        return "the text is empty"
    if len(text) > MOST_CHARACTERS:
        return f"the text has {len(text):,} characters; the limit is {MOST_CHARACTERS:,}"
    return NOT_TEXT if "\0" in text else None
