"""Read documents from the files that people have. Every reader streams where its format allows."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ...errors import InputError
from ..tagged import closed_tags, rationale_tags, untag
from .eraser import is_eraser, read_eraser
from .folders import read_folder
from .header import headed_table
from .names import KNOWN_NAMES, TEXT_NAMES, plain
from .objects import json_items, json_lines, object_table, parse
from .record import NOT_TEXT, Options, Reading, Record, Sheet, lines_of
from .rows import read_rows
from .tables import read_table
from .workbooks import workbook_rows

__all__ = ["Options", "Reading", "Record", "Sheet", "read"]

_WORKBOOKS = {"xlsx", "xlsm", "xls", "ods"}
_KINDS = {
    **dict.fromkeys(["csv", "tsv", "tab"], "table"),
    **dict.fromkeys(["json", "jsonl", "ndjson"], "json"),
    **dict.fromkeys(["txt", "text", "md", ""], None),
}


def read(source: str | Path, options: Options) -> Reading:
    """`source` is a file, a folder, or "-" for standard input.

    Documents to explain lose the tags in `options.tag`. A corpus keeps its tags until its classes
    are known.
    """
    reading = _open(source, options)
    if reading.sheet is None and (options.rationale or options.query):
        option = "--rationale" if options.rationale else "--query"
        raise InputError(f"{source} is not a table, so it has no column for {option}.")
    if options.tag and not options.labelled:
        reading.records = (_untagged(record, options) for record in reading.records)
    return reading


def _open(source: str | Path, options: Options) -> Reading:
    path = Path(source)
    ending = path.suffix.lower().lstrip(".")
    if source == "-":
        return _stream(
            lines_of(sys.stdin.buffer, "stdin", options.encoding), "stdin", None, options
        )
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_dir():
        return read_eraser(path, options) if is_eraser(path) else read_folder(path, options)
    if ending in _WORKBOOKS:
        return read_table(headed_table(path.name, *workbook_rows(path, options), options), options)
    if ending in _KINDS:
        lines = lines_of(path, path.name, options.encoding)
        return _stream(lines, path.name, _KINDS[ending], options)
    raise InputError(
        f"{path.name}: .{ending} files cannot be read. Use CSV, TSV, Excel, JSON Lines, "
        "plain text, or a folder of text files."
    )


def _stream(lines: Iterator[str], name: str, kind: str | None, options: Options) -> Reading:
    top = []
    for line in lines:
        top.append(line)
        if line.strip():
            break
    else:
        raise InputError(f"{name} holds no documents.")
    first, lines = top[-1].strip(), chain(top, lines)
    if "\0" in first:
        raise InputError(f"{name}: {NOT_TEXT}.")
    match kind or _kind_of(first, name, options):
        case "json" if _is_one_value(first, name):
            table = object_table(name, json_items("".join(lines), name), "item", options)
        case "json":
            table = object_table(name, json_lines(lines), "line", options)
        case "table":
            table = headed_table(name, *read_rows(lines, name, options), options)
        case "tagged":
            numbered = ((n, line.strip()) for n, line in enumerate(lines, start=1))
            records = (Record(f"{name}, line {n}", line) for n, line in numbered if line)
            return Reading(f"Read {name}: a tagged document on each line.", records)
        case _:
            return Reading(f"Read {name} as one document.", [Record(name, "".join(lines), name)])
    return read_table(table, options)


def _is_one_value(first_line: str, name: str) -> bool:
    """Whether JSON is a list, or an object over several lines, and so is not JSON Lines."""
    if first_line.startswith("[") or first_line == "{":
        return True
    return name.lower().endswith(".json") and isinstance(parse(first_line), ValueError)


def _kind_of(first_line: str, name: str, options: Options) -> str:
    """What a file without a telling ending holds."""
    if re.match(r'\{\s*("|$)|\[\s*(\{|$)', first_line):
        return "json"
    if options.text or options.label or options.query or options.header or options.separator:
        return "table"
    if options.labelled:
        return "tagged" if "</" in first_line and "\t" not in first_line else "table"
    cells = [plain(cell.strip('"')) for cell in re.split(r"[,;](?! )|\t", first_line)]
    usual = {*map(plain, options.usual_text)}
    is_header = {*cells} & {*TEXT_NAMES, *usual} and all(cell.count(" ") < 3 for cell in cells)
    if options.header is False or len(cells) == 1 or not is_header:
        return "prose"
    if {*cells} & {"text", *usual} or len({*cells} & KNOWN_NAMES) > 1 or "\t" in first_line:
        return "table"
    raise InputError(
        f"{name}: the first line ({first_line[:60]!r}) could be a table's header. "
        "Give --header if so, or --no-header to read it all as one document."
    )


def _untagged(record: Record, options: Options) -> Record:
    if record.units is None and (tags := rationale_tags(closed_tags(record.text), (), options.tag)):
        with suppress(InputError):  # tags that do not pair up stay text
            text = untag(record.text, record.where, tags)[0]
            return replace(record, text=text)
    return record
