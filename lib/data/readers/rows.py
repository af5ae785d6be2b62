"""The numbered, non-empty rows of a delimited file or a workbook."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from ...errors import InputError
from .columns import TEXT_NAMES, plain

Row = tuple[int, list[str]]
_DIALECTS: list[dict[str, Any]] = [  # of two that fit equally well, the earlier wins
    {"delimiter": "\t"},
    {"delimiter": "\t", "quoting": csv.QUOTE_NONE},
    {"delimiter": ";"},
    {"delimiter": ","},
    {"delimiter": "|"},
]
csv.field_size_limit(2**31 - 1)


def delimited_rows(file: Iterable[str], name: str) -> Iterator[Row]:
    lines = iter(file)
    head = list(islice(lines, 5000))
    dialect = max(_DIALECTS, key=lambda dialect: _fit(head, dialect))
    number = 0
    try:
        for number, cells in enumerate(_reader(chain(head, lines), dialect, True), start=1):
            if any(cell.strip() for cell in cells):
                yield number, cells
    except csv.Error as error:
        raise InputError(
            f"{name}, row {number + 1}: a quotation mark is misplaced or never closed ({error})."
        ) from error


def workbook_rows(path: Path) -> Iterator[Row]:
    try:
        workbook = CalamineWorkbook.from_path(path)
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in workbook.sheet_names
        }
    except (CalamineError, OSError) as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}.") from error
    longest = max(map(len, sheets.values()))
    tables = [name for name, rows in sheets.items() if rows and len(rows) >= min(longest, 10)]
    if len(tables) > 1:
        raise InputError(f"{path.name} has data on the sheets {', '.join(tables)}. Keep one.")
    for number, values in enumerate(sheets[tables[0]] if tables else [], start=1):
        cells = [as_text(value).replace("\r\n", "\n") for value in values]
        if any(cell.strip() for cell in cells):
            yield number, cells


def as_text(value: Any) -> str:
    """A cell as a person sees it: the class 1 is "1", not "1.0"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)


def _reader(lines: Iterable[str], dialect: dict[str, Any], strict: bool) -> Iterator[list[str]]:
    return csv.reader(lines, skipinitialspace=True, strict=strict, **dialect)


def _fit(lines: list[str], dialect: dict[str, Any]) -> tuple[float, bool]:
    """The share of rows with the commonest number of columns, and whether the quoting holds."""
    rows = [row for row in _reader(lines, dialect, False) if any(row)]
    widths = Counter(map(len, rows))
    try:
        well_quoted = all(row is not None for row in _reader(lines, dialect, True))
    except csv.Error as error:
        well_quoted = "end of data" in str(error)  # the sample may stop inside a cell
    if rows and len(rows[0]) == 1 and plain(rows[0][0]) in TEXT_NAMES and len(widths) == 1:
        return 1, well_quoted  # a lone column of text
    several = [count for width, count in widths.items() if width > 1]
    return (max(several, default=0) / len(rows) if rows else 0), well_quoted
