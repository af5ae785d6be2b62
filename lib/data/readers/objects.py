"""JSON objects as a table. `review.text` names a key inside another; lists stay JSON."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ...errors import InputError
from .record import Options, Sheet, whole
from .table import Row, Table, head_size
from .tasks import annotation_rows, is_task
from .workbooks import as_text

DEEPEST = 30
_TOO_DEEP = "this JSON is nested too deeply"
Item = tuple[int, Any]  # its number, and its value or else the ValueError that it gave


class JsonList(str):
    """A cell that was a list, and so is no text."""


def parse(text: str) -> Any:
    """The value of a JSON text, or else a ValueError that says what is wrong."""
    try:
        return json.loads(text)
    except RecursionError:
        return ValueError(_TOO_DEEP)
    except ValueError as error:
        return ValueError(f"this is not valid JSON ({error})")


def json_lines(lines: Iterable[str]) -> Iterator[Item]:
    return ((number, parse(line)) for number, line in enumerate(lines, start=1) if line.strip())


def json_items(text: str, name: str) -> Iterator[Item]:
    """The items of a JSON list, or a lone object."""
    value = parse(text)
    if isinstance(value, ValueError):
        raise InputError(f"{name}: {value}.")
    return enumerate(value if isinstance(value, list) else [value], start=1)


def object_table(name: str, items: Iterator[Item], row_word: str, options: Options) -> Table:
    first = list(islice(items, head_size(options)))
    tasks = any(is_task(item) for _, item in first)
    flat = [each for item in first for each in _flat_rows(*item)]
    header = list(dict.fromkeys(key for _, values in flat for key in values))

    sheet = Sheet({0: header}, header_row=0)

    def filled(row: Row, values: dict[str, str]) -> Row:
        row.cells = [values.get(key, "") for key in header]
        if options.keep_sheet:
            sheet.rows[row.number] = row.cells
        return row

    head = [filled(*each) for each in flat]
    rest = (filled(*each) for item in items for each in _flat_rows(*item))
    notes = ["JSON Lines" if row_word == "line" else "JSON"]
    return Table(name, notes, header, head, rest, sheet, row_word, tasks, nested=True)


def _flat_rows(number: int, item: Any) -> list[tuple[Row, dict[str, str]]]:
    if isinstance(item, ValueError):
        return [(Row(number, [], str(item)), {})]
    if not isinstance(item, dict):
        return [(Row(number, [], 'expected an object such as {"text": "..."}'), {})]
    try:
        parts = annotation_rows(item) if is_task(item) else [(item, None)]
        return [(Row(number, [], gap=gap), dict(_flatten(part))) for part, gap in parts]
    except RecursionError:
        return [(Row(number, [], _TOO_DEEP), {})]
    except (LookupError, TypeError, AttributeError) as error:
        return [(Row(number, [], f"an annotation is malformed ({error!r})"), {})]


def _flatten(item: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if len(path) > DEEPEST:
        raise RecursionError
    for key, value in item.items():
        steps = (*path, whole(key))
        if isinstance(value, dict) and set(value) != {"choices"}:  # Label Studio's several choices
            yield from _flatten(value, steps)
        elif isinstance(value, list | dict):
            yield ".".join(steps), JsonList(json.dumps(value))
        else:
            yield ".".join(steps), whole(as_text(value))
