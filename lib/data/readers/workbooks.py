"""The numbered, non-empty rows of a workbook's sheet."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from ...errors import InputError, hint
from .names import plain
from .record import Options, Sheet
from .table import Row


def workbook_rows(path: Path, options: Options) -> tuple[str, Iterator[Row], Sheet]:
    """A note that names the sheet, its rows, and where they came from."""
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = {name: _rows(workbook, name) for name in _candidates(workbook, path, options)}
    except (CalamineError, OSError) as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}.") from error
    filled = [name for name, rows in sheets.items() if rows]
    if not filled:
        raise InputError(f"{path.name} holds no documents.")
    if len(filled) > 1:
        raise InputError(
            f"{path.name} has data on the sheets {', '.join(map(repr, filled))}. "
            "Name one with --sheet."
        )
    return f"sheet {filled[0]!r}", iter(sheets[filled[0]]), Sheet(workbook=(path, filled[0]))


def as_text(value: Any) -> str:
    """A cell as a person sees it: the class 1 is "1", not "1.0"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None or value != value else str(value)  # NaN is a missing value


def _candidates(workbook: CalamineWorkbook, path: Path, options: Options) -> list[str]:
    if options.sheet is None:
        return [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if named := [name for name in workbook.sheet_names if plain(name) == plain(options.sheet)]:
        return [options.sheet] if options.sheet in named else named
    raise InputError(
        f"{path.name} has no sheet {options.sheet!r}{hint(options.sheet, workbook.sheet_names)}"
    )


def _rows(workbook: CalamineWorkbook, name: str) -> list[Row]:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    rows = enumerate(sheet.to_python(skip_empty_area=False), start=1)
    found = (Row(number, [as_text(value) for value in values]) for number, values in rows)
    return [row for row in found if any(cell.strip() for cell in row.cells)]
