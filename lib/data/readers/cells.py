"""The labels and spans that annotation tools write into a cell, as JSON."""

from typing import Any, NamedTuple

from .objects import parse
from .record import whole
from .workbooks import as_text


class Marked(NamedTuple):
    """A span in its tool's own count."""

    start: int
    end: int
    name: str
    quote: str | None = None


def structure(cell: str) -> Any:
    """The list or object in a cell, if that is what it holds."""
    value = parse(cell) if cell.startswith(("[", "{")) else None
    return None if isinstance(value, ValueError) else value


def labels_in(cell: str) -> list[str]:
    pending, labels = [cell if (value := structure(cell)) is None else value], []
    while pending:
        value = pending.pop()
        match value:
            case list():
                pending += value
            case {"taxonomy": list(paths)}:
                labels += [" > ".join(map(str, path)) for path in paths if isinstance(path, list)]
            case dict():
                pending += [value[key] for key in ("choices", "rating", "label") if key in value]
            case _:
                labels.append(as_text(value))
    return [whole(label) for label in labels]


def spans_in(cell: str) -> list[Marked] | None:
    """None if the cell holds something else."""
    parts = structure(cell) if cell.strip() else []
    if not isinstance(parts, list):
        return None
    spans = [span for part in parts for span in _spans(part)]
    return spans if all(map(_spans, parts)) else None


def _spans(part: Any) -> list[Marked]:
    match part:
        case [int(start), int(end), *name] if len(name) <= 1:
            names, quote = name, None
        case {"start": int(start), "end": int(end)} | {
            "start_offset": int(start),
            "end_offset": int(end),
        }:
            names, quote = part.get("labels") or [part.get("label")], part.get("text")
        case _:
            return []
    quote = whole(quote) if isinstance(quote, str) else None
    names = names if isinstance(names, list) else [names]
    return [Marked(start, end, whole(as_text(name)), quote) for name in names or [""]]
