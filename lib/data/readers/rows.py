"""The numbered, non-empty rows of a delimited file."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from typing import NamedTuple

from ...errors import InputError
from .names import KNOWN_NAMES, plain
from .record import Options, Sheet
from .table import Row

_NONE = "\0"  # the separator of a file with one column, as no text holds it
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}  # earlier ones win ties
_NO_QUOTES = "If quotation marks are part of the texts, give --no-quotes"
csv.field_size_limit(2**31 - 1)


def read_rows(file: Iterable[str], name: str, options: Options) -> tuple[str, Iterator[Row], Sheet]:
    """A note on the file's dialect, its rows, and where they came from."""
    lines = iter(file)
    head = list(islice(lines, 1000))
    separator = _separator(head, name, options)
    note = "one column"
    if separator != _NONE:
        note = f"separated by {_SEPARATORS.get(separator, repr(separator))}"
    quotes = options.quotes
    if quotes is None and separator == "\t" and _quotes_are_text(head):
        quotes = False
    if quotes is False:
        note += ", quotation marks read as text"
    # Tab-separated files are often written without quoting, so a cell of several lines is suspect.
    wary = quotes is None and name.lower().endswith((".tsv", ".tab"))
    return (
        note,
        _rows(chain(head, lines), name, separator, quotes, wary),
        Sheet(separator=separator),
    )


def delimited_rows(file: Iterable[str], name: str) -> Iterator[tuple[int, list[str]]]:
    """The rows of a file that must be sound throughout."""
    for row in read_rows(file, name, Options())[1]:
        if row.error:
            raise InputError(f"{name}, row {row.number}: {row.error}.")
        yield row.number, row.cells


def _rows(
    lines: Iterator[str], name: str, separator: str, quotes: bool | None, wary: bool = False
) -> Iterator[Row]:
    taken: list[str] = []  # the lines of the current row
    again: deque[str] = deque()  # lines that an unclosed quotation mark swallowed

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    for number in count(1):
        taken.clear()
        try:
            cells = next(_reader(feed(), separator, quotes is not False, strict=True), None)
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            error = f"a quotation mark is misplaced or never closed. {_NO_QUOTES}"
            yield Row(number, [], error, original=taken[0].rstrip("\n").split(separator))
            continue
        if cells is None:
            return
        if quotes is None and _swallows_rows(taken, cells, separator, wary):
            raise InputError(
                f"{name}, row {number}: quotation marks join {len(taken)} lines that could each be "
                f"a row. {_NO_QUOTES}; if they enclose one text, give --quotes."
            )
        if quotes is None and len(taken) > 1:  # so this file does quote texts of several lines
            quotes = True
        if any(cell.strip() for cell in cells):
            spaced = next(_reader(taken, separator, quotes is not False, trim=False))
            alike = [cell.lstrip(" ") for cell in spaced] == [cell.lstrip(" ") for cell in cells]
            yield Row(number, cells, original=spaced if alike and spaced != cells else None)


def _reader(
    lines: Iterable[str],
    separator: str,
    quotes: bool = True,
    strict: bool = False,
    trim: bool = True,
) -> Iterator[list[str]]:
    return csv.reader(
        lines,
        delimiter=separator,
        quotechar='"' if quotes else None,
        skipinitialspace=trim,
        strict=strict,
    )


def _separator(head: list[str], name: str, options: Options) -> str:
    if options.separator:
        given = {"tab": "\t", "\\t": "\t", "none": _NONE}.get(options.separator, options.separator)
        if len(given) > 1 or given in '" \n\r':
            raise InputError(f"--separator takes one character, tab or none, not {given!r}.")
        return given
    known = KNOWN_NAMES | {plain(c) for c in (*options.text, *options.usual_text)}
    fits = {separator: _fit(head, separator, known) for separator in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    has_header, share, tight = fits[best]
    if has_header or (share and options.labelled):
        return best
    if name.lower().endswith((".tsv", ".tab")) or (best == "\t" and share > 0.5):
        return "\t" if fits["\t"].share else _NONE
    lone_header = any(plain(line.strip('"\n')) in known for line in head[:3])
    if lone_header or share <= 0.5 or (share < 0.8 and not tight):
        return _NONE
    if tight:
        return best
    raise InputError(
        f"{name}: the {_SEPARATORS[best]} could separate columns or be part of the texts. "
        f"Give --separator '{best}' or --separator none."
    )


class _Fit(NamedTuple):
    has_header: bool
    share: float  # of the rows, that have the commonest number of cells above one
    tight: bool  # whether the separator mostly stands where punctuation would not


def _fit(head: list[str], separator: str, known: set[str]) -> _Fit:
    def is_header(line: str) -> bool:
        cells = [plain(cell) for cell in next(_reader([line], separator))]
        names = len(known.intersection(cells))
        brief = all(len(cell.split()) <= 3 for cell in cells)
        return len(cells) > 1 and brief and names >= (1 if _tight(separator, line) else 2)

    rows = [row for row in _reader(head, separator) if any(row)]
    most = max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
    tight = sum(_tight(separator, line) > 0 for line in head) > most / 2
    return _Fit(any(map(is_header, head[:5])), most / max(len(rows), 1), tight)


def _tight(separator: str, line: str) -> int:
    """How often a separator stands in a line, other than as punctuation before a space."""
    if separator == "\t":
        return line.count("\t")
    return len(re.findall(rf'{re.escape(separator)}(?! [^"])', line))


def _swallows_rows(lines: list[str], cells: list[str], separator: str, wary: bool) -> bool:
    """Whether each line of a quoted cell has as many separators as a whole row."""
    if len(lines) == 1 or (len(cells) == 1 and not wary):
        return False
    return all(_tight(separator, line) == len(cells) - 1 for line in lines if line.strip())


def _quotes_are_text(head: list[str]) -> bool:
    """Whether tab-separated lines are whole rows as they stand, and quoting would break them."""
    lines = [line for line in head if "\t" in line]
    if len({line.count("\t") for line in lines}) > 1:
        return False
    try:
        rows = list(_reader(lines, "\t", strict=True))
    except csv.Error:
        rows = []
    below_title = (
        [line for line in head[head.index(lines[0]) :] if line.strip("\n")] if lines else []
    )
    return len(rows) < len(lines) == len(below_title)
