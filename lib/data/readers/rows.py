"""The numbered, non-empty rows of a delimited file."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice

from ...errors import InputError
from .names import KNOWN_NAMES, plain
from .record import Options
from .table import Row

_NONE = "\0"  # the separator of a file with one column, as no text holds it
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}  # earlier ones win ties
_NO_QUOTES = "If quotation marks are part of the texts, give --no-quotes"
csv.field_size_limit(2**31 - 1)


def read_rows(file: Iterable[str], name: str, options: Options) -> tuple[str, Iterator[Row]]:
    """A note on the file's dialect, and its rows."""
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
    return note, _rows(chain(head, lines), name, separator, quotes, wary)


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
            yield Row(number, [], f"a quotation mark is misplaced or never closed. {_NO_QUOTES}")
            continue
        if cells is None:
            return
        if quotes is None and _swallows_rows(taken, cells, separator, wary):
            raise InputError(
                f"{name}, row {number}: quotation marks join {len(taken)} lines that could each be "
                f"a row. {_NO_QUOTES}; if they enclose one text, give --quotes."
            )
        if any(cell.strip() for cell in cells):
            yield Row(number, cells)


def _reader(
    lines: Iterable[str], separator: str, quotes: bool = True, strict: bool = False
) -> Iterator[list[str]]:
    quoting = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    return csv.reader(
        lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=strict
    )


def _separator(head: list[str], name: str, options: Options) -> str:
    if options.separator:
        given = {"tab": "\t", "\\t": "\t", "none": _NONE}.get(options.separator, options.separator)
        if len(given) > 1 or given in '" \n\r':
            raise InputError(f"--separator takes one character, tab or none, not {given!r}.")
        return given
    known = KNOWN_NAMES | {plain(c) for c in (*options.text, *options.usual_text)}
    split = {s: [row for row in _reader(head, s) if any(row)] for s in _SEPARATORS}

    def fit(separator: str) -> tuple[bool, float]:
        """Whether it gives a header, and the share of rows with the commonest number of cells."""
        rows = [row for row in split[separator] if len(row) > 1]
        width, most = max(Counter(map(len, rows)).items(), key=lambda w: w[1], default=(0, 0))
        header = any(
            len(row) == width and known & {*map(plain, row)} and _like_names(row)
            for row in split[separator][:5]
        )
        return header, most / len(split[separator]) if most else 0

    best = max(_SEPARATORS, key=lambda separator: fit(separator)[::-1])
    best = max(_SEPARATORS, key=fit) if not fit(best)[0] else best
    has_header, share = fit(best)
    if has_header or (best == "\t" and share >= 0.5):
        return best
    if name.lower().endswith((".tsv", ".tab")) and not options.labelled:
        return "\t" if any("\t" in line for line in head) else _NONE
    if options.labelled:
        return best if share else _NONE
    lone_header = any(len(row) == 1 and plain(row[0]) in known for row in split[best][:3])
    if not share or lone_header:
        return _NONE
    if any(_tight(best, line) for line in head) and share >= 0.5:
        return best
    if share < 0.8:  # punctuation in some of the texts
        return _NONE
    raise InputError(
        f"{name}: the {_SEPARATORS[best]} could separate columns or be part of the texts. "
        f"Give --separator '{best}' or --separator none."
    )


def _like_names(cells: list[str]) -> bool:
    return all(len(cell.split()) <= 3 for cell in cells)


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
