"""Records from JSON objects: plain ones, and the span exports of doccano and Label Studio."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from ...errors import InputError
from ..tagged import Mark
from .columns import LABEL_NAMES, find_columns, plain
from .record import Options, Record
from .rows import as_text
from .tables import SAMPLE, fields

_BOOKKEEPING = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time", "Comments"}
_SEVERAL = "\x1f"  # joins the items of a list, which is then refused as a label


def json_lines(lines: Iterable[str], name: str) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(lines, start=1):
        if line.strip():
            yield f"{name}, line {number}", _parse(line, f"{name}, line {number}")


def json_items(text: str, name: str) -> Iterator[tuple[str, Any]]:
    """The items of a JSON list. JSON Lines that start with an empty line end up here too."""
    if not text.lstrip().startswith("["):
        return json_lines(text.split("\n"), name)
    return ((f"{name}, item {n}", item) for n, item in enumerate(_parse(text, name), start=1))


def object_records(
    objects: Iterable[tuple[str, Any]], name: str, options: Options
) -> Iterator[Record]:
    flat = ((where, *_flatten(item, where)) for where, item in objects)
    head = list(islice(flat, SAMPLE if options.labelled else 50))
    if not head:
        raise InputError(f"{name} holds no documents.")
    header = list(dict.fromkeys(key for _, values, _ in head for key in values))
    has_class = options.label or any(plain(key) in LABEL_NAMES for key in header)
    sample = [[values.get(key, "") for key in header] for _, values, _ in head]
    try:
        columns = find_columns(name, header, sample, options)
    except InputError:
        if has_class or not any(marks for *_, marks in head):
            raise
        # The spans name the class.
        columns = find_columns(name, header, sample, replace(options, labelled=False))
    for where, values, marks in chain(head, flat):
        own: Any = fields([values.get(key, "") for key in header], columns)
        if _SEVERAL in (own["label"] or ""):
            raise InputError(f"{where}: it has several labels, and a document can have only one.")
        yield Record(where, marks=marks, **own)


def _parse(text: str, where: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise InputError(f"{where}: this is not valid JSON ({error}).") from error


def _flatten(item: Any, where: str) -> tuple[dict[str, str], list[Mark]]:
    """An object's plain values by key, and its spans under whichever key they are."""
    if not isinstance(item, dict):
        raise InputError(f'{where}: expected an object such as {{"text": "..."}}.')
    values, marks = {}, []
    try:
        if isinstance(item.get("data"), dict):
            item = _label_studio_task(item)
        for key, value in item.items():
            if key in _BOOKKEEPING or isinstance(value, dict):
                continue
            if not isinstance(value, list):
                values[plain(key)] = as_text(value)
            elif any(isinstance(part, list | dict) for part in value):
                marks += [mark for part in value if (mark := _mark(part))]
            elif value:
                values[plain(key)] = _SEVERAL.join(map(as_text, value))
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{where}: an annotation is malformed ({error!r}).") from error
    return values, marks


def _label_studio_task(task: dict[str, Any]) -> dict[str, Any]:
    """A task with its last annotation that was not skipped."""
    done = [each for each in task.get("annotations", []) if not each.get("was_cancelled")]
    results = (
        [result["value"] for result in done[-1]["result"] if "value" in result] if done else []
    )
    choices = [choice for value in results for choice in value.get("choices", [])]
    spans = [value for value in results if "start" in value]
    return {"id": task.get("id"), **task["data"], "spans": spans} | (
        {"label": choices} if choices else {}
    )


def _mark(part: Any) -> Mark | None:
    if isinstance(part, list):
        return int(part[0]), int(part[1]), as_text(part[2]) if len(part) > 2 else ""
    for start, end in ("start", "end"), ("start_offset", "end_offset"):
        if start in part:
            names = part.get("labels") or [part.get("label")]
            return int(part[start]), int(part[end]), as_text(names[0])
    return None
