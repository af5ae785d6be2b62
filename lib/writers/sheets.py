"""The table that was read, with the class, its probability and the evidence in new columns."""

import csv
import io
import re
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from ..data.readers import Reading, Record, Sheet
from ..errors import InputError
from ..spreadsheets import guarded
from ..types import Explanation, Failure

_ADDED = {
    "prediction": 16,
    "probability": 11,
    "evidence": 60,
    "against": 40,
    "problem": 30,
}  # widths
_LONGEST_CELL, _MOST_ROWS = 32_767, 1_048_576  # in a workbook
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_PLAIN_NUMBER = re.compile(
    r"(?=.{1,11}\Z)(0|-?[1-9]\d*)(\.\d*[1-9])?"
)  # looks the same as a number
Cells = list[str | float]


@dataclass(frozen=True)
class Filled:
    sheet: Sheet
    added: dict[int, Cells]  # by row number

    @property
    def width(self) -> int:
        return max(map(len, self.sheet.rows.values()))

    @property
    def numbers(self) -> range:
        return range(min(1, *self.sheet.rows), max(self.sheet.rows) + 1)


def with_results(
    reading: Reading, explained: Sequence[tuple[Record, Explanation | Failure]]
) -> Filled:
    sheet = reading.sheet
    if sheet is None:  # files or prose: there was no table
        rows = {n: [r.id or str(n), r.text] for n, (r, _) in enumerate(explained, start=1)}
        sheet = Sheet({0: ["id", "text"]} | rows, header_row=0)
    added = {r.row or n: _cells(result) for n, (r, result) in enumerate(explained, start=1)}
    if sheet.header_row is not None:
        added[sheet.header_row] = [_unused(name, sheet.rows[sheet.header_row]) for name in _ADDED]
    if not any(isinstance(result, Failure) for _, result in explained):
        added = {number: cells[:-1] for number, cells in added.items()}
    return Filled(sheet, added)


def as_delimited(filled: Filled, tabs: bool) -> str:
    """Semicolons stay, since the spreadsheet that wrote them expects them."""
    separator = "\t" if tabs else ";" if filled.sheet.separator == ";" else ","
    text, width = io.StringIO(), filled.width
    writer = csv.writer(text, delimiter=separator)
    whole = width + max(map(len, filled.added.values()))
    for number in filled.numbers:
        own = (filled.sheet.rows.get(number, []) + [""] * width)[:width]
        cells = (own + list(map(str, filled.added.get(number, []))) + [""] * whole)[:whole]
        writer.writerow(map(guarded, cells))
    return text.getvalue()


def as_workbook(filled: Filled) -> bytes:
    """An Excel workbook keeps its other sheets, its formulas and its formats."""
    import openpyxl

    path, name = filled.sheet.workbook or (None, "")
    if path and path.suffix.lower() in (".xlsx", ".xlsm"):
        workbook = openpyxl.load_workbook(path, rich_text=True)
        page, shift = workbook[name], 0
        used = (cell.column for row in page.iter_rows() for cell in row if cell.value is not None)
        width = max(filled.width, *used)
    else:
        workbook = openpyxl.Workbook()
        page, shift, width = workbook.active, 1 - filled.numbers[0], filled.width
        if len(filled.numbers) > _MOST_ROWS:
            raise InputError(f"A workbook holds {_MOST_ROWS:,} rows at most. Write a .csv file.")
        for number, cells in _typed(filled).items():
            _put(page, number + shift, 1, cells)
    for number, cells in filled.added.items():
        _put(page, number + shift, width + 1, cells)
    for column, size in enumerate(_ADDED.values(), start=width + 1):
        page.column_dimensions[openpyxl.utils.get_column_letter(column)].width = size
        if (header := filled.sheet.header_row) is not None:
            page.cell(header + shift, column).font = copy(page.cell(header + shift, 1).font)
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def _cells(result: Explanation | Failure) -> Cells:
    if isinstance(result, Failure):
        return ["", "", "", "", result.error]
    text = result.document.text
    evidence, against = (
        " | ".join(" ".join(text[start:end].split()) for start, end in result.spans(opposed))
        for opposed in (False, True)
    )
    probability = "" if result.prediction is None else round(result.probability, 4)
    return [result.prediction or "", probability, evidence, against, ""]


def _unused(name: str, header: list[str]) -> str:
    taken = {cell.strip().casefold() for cell in header}
    return next(n for n in chain([name], (f"{name} {i}" for i in count(2))) if n not in taken)


def _typed(filled: Filled) -> dict[int, Cells]:
    """A column becomes numbers only if none of its cells would then look different."""
    rows = filled.sheet.rows
    data = {number for number in filled.added if number != filled.sheet.header_row}
    textual = {
        column
        for number in data
        for column, cell in enumerate(rows[number])
        if cell and not _PLAIN_NUMBER.fullmatch(cell)
    }
    return {
        number: [
            float(cell) if cell and number in data and column not in textual else cell
            for column, cell in enumerate(cells)
        ]
        for number, cells in rows.items()
    }


def _put(page: Any, row: int, first_column: int, cells: Cells) -> None:
    for column, value in enumerate(cells, start=first_column):
        if not isinstance(value, str):
            page.cell(row, column, value)
        elif value:
            escaped = _NOT_IN_XML.sub(lambda sign: f"_x{ord(sign[0]):04X}_", value)
            if len(escaped) > _LONGEST_CELL:
                raise InputError(
                    f"Row {row} has a text of {len(value):,} characters, and a workbook's cell "
                    f"holds {_LONGEST_CELL:,}. Write a .csv file instead."
                )
            cell = page.cell(row, column, escaped)
            cell.data_type = "s"  # never a formula
            cell.number_format = "@"  # also after an edit
