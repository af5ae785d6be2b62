"""Read documents from the files that people have. Every reader streams where its format allows."""

import re
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TextIO

from ...errors import InputError
from ..units import MOST_CHARACTERS
from .columns import TEXT_NAMES, plain
from .folders import folder_records
from .objects import json_items, json_lines, object_records
from .record import Options, Record, decoded
from .rows import delimited_rows, workbook_rows
from .tables import table_records

_WORKBOOKS = {"xlsx", "xlsm", "xls", "ods"}
_STREAMS = {"csv", "tsv", "tab", "jsonl", "ndjson", "json", "txt", "text", "md", ""}


def read_records(source: str | Path, options: Options) -> Iterator[Record]:
    """`source` is a file, a folder, or "-" for standard input."""
    path = Path(source)
    kind = path.suffix.lower().lstrip(".")
    if source == "-":
        with decoded(sys.stdin.buffer, "standard input", options.encoding) as file:
            yield from _stream(file, "stdin", "", options)
    elif not path.exists():
        raise InputError(f"{path} does not exist.")
    elif path.is_dir():
        yield from folder_records(path, options)
    elif kind in _WORKBOOKS:
        yield from table_records(workbook_rows(path), path.name, options)
    elif kind in _STREAMS:
        with decoded(path, path.name, options.encoding) as file:
            yield from _stream(file, path.name, kind, options)
    else:
        raise InputError(
            f"{path.name}: .{kind} files cannot be read. Use CSV, TSV, Excel, JSON Lines, "
            "plain text, or a folder of text files."
        )


def _stream(file: TextIO, name: str, kind: str, options: Options) -> Iterator[Record]:
    first = file.readline(MOST_CHARACTERS + 1)
    lines = chain([first], file)
    if kind in ("txt", "text", "md", ""):
        kind = _kind_of(first, options)
    match kind:
        case "json" | "jsonl" | "ndjson" if first.lstrip().startswith("[") or not first.strip():
            return object_records(json_items(first + file.read(), name), name, options)
        case "json" | "jsonl" | "ndjson":
            return object_records(json_lines(lines, name), name, options)
        case "tagged":
            numbered = enumerate(lines, start=1)
            return (
                Record(f"{name}, line {n}", line.strip()) for n, line in numbered if line.strip()
            )
        case "prose":
            return iter([Record(name, first + file.read(MOST_CHARACTERS + 1), name)])
        case _:
            return table_records(delimited_rows(lines, name), name, options)


def _kind_of(first_line: str, options: Options) -> str:
    """What a file without a telling ending holds."""
    if re.match(r'\s*\{\s*"', first_line):
        return "jsonl"
    if re.match(r"\s*\[\s*(\{|$)", first_line):
        return "json"
    if options.labelled:
        return "tagged" if "</" in first_line and "\t" not in first_line else "csv"
    cells = [plain(cell.strip(' "\n')) for cell in re.split(r"[,;\t]", first_line)]
    header = len(cells) > 1 and {*cells} & {*TEXT_NAMES} and all(c.count(" ") < 2 for c in cells)
    return "csv" if header or options.text else "prose"
