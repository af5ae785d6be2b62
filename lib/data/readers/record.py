"""What every reader yields, and how the user can steer it."""

import codecs
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, TextIO

from ...errors import InputError
from ...types import Span
from ..tagged import Mark, untag


@dataclass(frozen=True)
class Options:
    """Columns are named by header, or by number from 1."""

    text: Sequence[str | int] = ()
    label: str | int | None = None
    split: str | int | None = None
    id: str | int | None = None
    header: bool | None = None
    encoding: str = "utf-8-sig"
    labelled: bool = True  # False for documents that are only to be explained
    usual_text: Sequence[str] = ()  # stands in for `text` where the header has all of these


@dataclass
class Record:
    where: str  # for error messages: the file, and the row or line
    text: str
    id: str | None = None
    label: str | None = None
    split: str | None = None
    marks: list[Mark] = field(default_factory=list)
    units: tuple[Span, ...] | None = None  # if the format has sentences of its own

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise InputError(f"{self.where}: the text is empty.")
        if "\0" in self.text:
            raise InputError(
                f"{self.where}: this is not text. Save it as UTF-8 or give --encoding."
            )
        if not self.marks and self.units is None:
            self.text, self.marks = untag(self.text, self.where, self.label)
        for start, end, _ in self.marks:
            if not 0 <= start <= end <= len(self.text):
                raise InputError(
                    f"{self.where}: the span {start}-{end} is outside its text, "
                    f"which has {len(self.text)} characters."
                )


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
