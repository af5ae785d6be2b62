"""Find a table's header, which may be missing or have a title above it."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ...errors import InputError
from .names import KNOWN_NAMES, plain
from .record import Options, Sheet
from .table import Row, Table, head_size

_TOP = 20  # rows that a header is looked for in


def headed_table(
    name: str, note: str, rows: Iterator[Row], sheet: Sheet, options: Options
) -> Table:
    def kept(row: Row) -> Row:
        sheet.rows[row.number] = row.original or row.cells
        return row

    rows = map(kept, rows) if options.keep_sheet else rows
    head = list(islice(rows, head_size(options)))
    position = _position(name, head, options)
    header, notes = None, [note, "no header"]
    if position is not None:
        header, notes = head[position].cells, [note, f"header in row {head[position].number}"]
        sheet.header_row, head = head[position].number, head[position + 1 :]
    widths = Counter(len(row.cells) for row in head if not row.error).most_common(1)
    width = len(header) if header else widths[0][0] if widths else 1
    names = [plain(cell) for cell in header or ()]

    def fitted(rows: Iterator[Row]) -> Iterator[Row]:
        for row in rows:
            if any(cell.strip() for cell in row.cells[width:]):
                row.error = (
                    f"it has {len(row.cells)} cells where {width} are expected. "
                    "A text that holds the separator needs quotation marks around it"
                )
            row.cells = (row.cells + [""] * width)[:width]
            # Joined files repeat their header. In a lone column, the same word may be a text.
            if width == 1 or row.cells != header or not names:
                yield row

    return Table(name, notes, header, list(fitted(iter(head))), fitted(rows), sheet)


def _position(name: str, head: list[Row], options: Options) -> int | None:
    if options.header is False or all(row.error for row in head):
        return None
    columns = (
        *options.text,
        *options.rationale,
        options.label,
        options.split,
        options.id,
        options.query,
    )
    given = {plain(column) for column in columns if column and not str(column).isdecimal()}
    sure = given or {"text", *map(plain, options.usual_text)}
    filled = [sum(bool(cell.strip()) for cell in row.cells) for row in head]
    usual = Counter(count for count in filled if count).most_common(1)[0][0]
    first = next(i for i, count in enumerate(filled) if count >= min(usual, 2))
    titled = _below_title(head) if usual == 1 else None
    doubts = []
    for position, row in enumerate(head[:_TOP]):
        known = {plain(cell) for cell in row.cells} & (given or KNOWN_NAMES | sure)
        certain = bool(known) and (bool(given) or len(known) > 1)
        if position == first and certain:
            return position
        if position < first or "data" in _signs(row, head[position + 1 :]):
            continue
        under_heading = position == 1 and known & sure and not _is_prose(head[0].cells[0])
        if certain or (known and (position in (first, titled) or under_heading)):
            return position
        if known & sure or (known and position <= 3) or position == titled:
            doubts.append(position)
    if options.header or given:
        return doubts[0] if doubts else next(i for i, count in enumerate(filled) if count >= usual)
    signs = _signs(head[first], head[first + 1 :])
    if not doubts and signs == {"header"}:
        return first
    if not doubts and (signs == {"data"} or len(head) == 1):
        return None
    row = head[doubts[0] if doubts else first]
    raise InputError(
        f"{name}: row {row.number} ({', '.join(row.cells)[:60]!r}) could be a header or a "
        "document. Give --header or --no-header."
    )


def _below_title(head: list[Row]) -> int | None:
    """In a lone column, the row after the only gap near the top."""
    gaps = [i for i in range(1, min(len(head), _TOP)) if head[i].number > head[i - 1].number + 1]
    return gaps[0] if len(gaps) == 1 and gaps[0] <= 5 else None


def _signs(row: Row, below: list[Row]) -> set[str]:
    """What the cells of a row look like beside those below them: "header", "data", or both."""
    signs = set()
    others = [other.cells for other in below if other.cells != row.cells]
    for index, cell in enumerate(map(plain, row.cells)):
        values = Counter(plain(cells[index]) for cells in others if index < len(cells))
        del values[""]
        if not cell:
            continue
        numbered = re.search(r"\d", cell)
        same_form = numbered and _form(cell) in map(_form, values)
        if cell in values or same_form or _is_prose(cell):
            signs.add("data")
        elif len(row.cells) > 1 and values and not numbered:
            codes = all(re.search(r"\d", value) and len(value.split()) <= 3 for value in values)
            if codes or values.total() >= 3 * len(values):
                signs.add("header")
    if row.cells == [str(number) for number in range(len(row.cells))]:  # as pandas numbers columns
        signs.add("header")
    return signs


def _form(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _is_prose(cell: str) -> bool:
    """A question is not: it may head a column of answers."""
    sentence = cell.endswith(("!", "。", "！", "।")) or (cell.endswith(".") and " " in cell)
    long = len(cell.split()) > 5 or len(cell) > 60
    return (sentence or long) and not cell.endswith(("?", ":", "？"))
