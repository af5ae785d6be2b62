"""Records from the rows of a table, which may have a header, and a title above that."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from ...errors import InputError
from .columns import LABEL_NAMES, TEXT_NAMES, Columns, find_columns, plain
from .record import Options, Record
from .rows import Row

SAMPLE = 20_000  # rows that the layout is worked out from


def table_records(numbered: Iterable[Row], name: str, options: Options) -> Iterator[Record]:
    rows = iter(numbered)
    head = list(islice(rows, SAMPLE if options.labelled else 200))
    position = _header_position([cells for _, cells in head], options)
    header = None if position is None else head[position][1]
    head = head if position is None else head[position + 1 :]
    if not head:
        raise InputError(f"{name} holds no documents.")
    width = len(header) if header else Counter(len(cells) for _, cells in head).most_common(1)[0][0]

    def fitted(row: Row) -> list[str]:
        number, cells = row
        if any(cell.strip() for cell in cells[width:]):
            raise InputError(
                f"{name}, row {number}: {len(cells)} cells where {width} are expected. "
                "A text that holds the separator needs quotation marks around it."
            )
        return (cells + [""] * width)[:width]

    columns = find_columns(name, header, list(map(fitted, head)), options)
    for row in chain(head, rows):
        if not header or list(map(plain, fitted(row))) != list(map(plain, header)):  # joined files
            yield Record(f"{name}, row {row[0]}", **fields(fitted(row), columns))  # type: ignore[arg-type]


def fields(cells: Sequence[str], columns: Columns) -> dict[str, str | None]:
    """A record's text, id, label and split. Several text columns become paragraphs of one text."""
    others = {"id": columns.id, "label": columns.label, "split": columns.split}
    text = "\n\n".join(cells[index] for index in columns.text if cells[index].strip())
    return {"text": text} | {
        key: None if i is None else cells[i].strip() for key, i in others.items()
    }


def _header_position(rows: list[list[str]], options: Options) -> int | None:
    if options.header is False or not rows:
        return None
    given = {plain(c) for c in (*options.text, options.label) if c and not str(c).isdecimal()}
    known = given or {*TEXT_NAMES, *LABEL_NAMES, *map(plain, options.usual_text)}
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(filled).most_common(1)[0][0]
    candidates = [i for i, count in enumerate(filled[:20]) if count >= min(usual, 2)]
    for position in candidates[: 1 if usual == 1 else None]:
        row, below = rows[position], rows[position + 1 :]
        named = [i for i, cell in enumerate(row) if plain(cell) in known]
        if any(_recurrences(i, row, below) == 0 for i in named) and _brief(row, 8):
            return position
    first = next((i for i in candidates if filled[i] >= usual), 0)
    row, below = rows[first], rows[first + 1 :]
    unlike_data = any(_stands_out(i, row, below) for i in range(len(row))) and _brief(row, 5)
    return first if options.header or given or unlike_data else None


def _brief(row: list[str], words: int) -> bool:
    return all(len(cell.split()) <= words and not cell.endswith("!") for cell in row)


def _column(index: int, rows: list[list[str]]) -> list[str]:
    return [plain(row[index]) for row in rows if index < len(row) and row[index].strip()]


def _recurrences(index: int, row: list[str], below: list[list[str]]) -> int:
    return _column(index, [other for other in below if other != row]).count(plain(row[index]))


def _stands_out(index: int, row: list[str], below: list[list[str]]) -> bool:
    """Whether a cell is a word above numbers, or a one-off above values that all recur."""
    values, cell = Counter(_column(index, below)), plain(row[index])
    if not values or not cell or cell in values:
        return False
    numbers = all(value.isdecimal() for value in values) and not cell.isdecimal()
    return numbers or values.total() >= 3 * len(values)
