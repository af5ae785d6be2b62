"""Records from a folder in ERASER's layout, whose offsets count tokens."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...types import Span
from ..splits import SPLIT_NAMES
from ..units import lines
from .objects import json_lines
from .record import Options, Reading, Record, clean, lines_of, whole
from .workbooks import as_text


def is_eraser(folder: Path) -> bool:
    has_texts = (folder / "docs").is_dir() or (folder / "docs.jsonl").is_file()
    return has_texts and bool(_split_files(folder))


def read_eraser(folder: Path, options: Options) -> Reading:
    text_of, paths, records = _texts(folder, options), _split_files(folder), []
    for path in paths:
        for number, row in json_lines(lines_of(path, path.name, options.encoding)):
            where = f"{path.name}, line {number}"
            try:
                records.append(eraser_record(row, where, path.stem, text_of))
            except InputError as error:
                if options.labelled:
                    raise
                reason = str(error).removeprefix(f"{where}: ").removesuffix(".")
                records.append(Record(where, "", error=reason))
    has_queries = len({record.query for record in records if not record.error}) > 1
    has_queries |= options.needs_query
    for record in records:  # a query that never differs tells a model nothing
        record.query = record.query if has_queries else None
    queries = "each with its query" if has_queries else "without queries, as none differs"
    names = ", ".join(path.name for path in paths)
    return Reading(f"Read {folder} (ERASER's layout): the rows of {names}, {queries}.", records)


def eraser_record(row: Any, where: str, split: str, text_of: Callable[[str], str]) -> Record:
    if isinstance(row, ValueError):
        raise InputError(f"{where}: {row}.")
    try:
        evidence = [span for group in row.get("evidences") or () for span in group]
        names = {span["docid"] for span in evidence} | set(row.get("docids") or ())
        if len(names) > 1:
            raise InputError(f"{where}: it spans several documents; only one is supported.")
        text = text_of(names.pop() if names else row["annotation_id"])
        (tokens, sentences), marks = _cut(text), []
        for start, end in ((span["start_token"], span["end_token"]) for span in evidence):
            if not 0 <= start <= end <= len(tokens):
                raise InputError(
                    f"{where}: the span {start}-{end} is outside its {len(tokens)} tokens."
                )
            if start < end:
                marks.append((tokens[start][0], tokens[end - 1][1], ""))
        id, label, query = (
            whole(as_text(value))
            for value in (row["annotation_id"], row.get("classification"), row.get("query"))
        )
        return Record(where, text, id, label or None, split, marks, sentences, query or None)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{where}: this is not an ERASER annotation ({error!r}).") from error


def _split_files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("*.jsonl")) if path.stem in SPLIT_NAMES]


def _texts(folder: Path, options: Options) -> Callable[[str], str]:
    """A function from a document's id to its text."""
    listed = {}
    if (path := folder / "docs.jsonl").is_file():
        for number, row in json_lines(lines_of(path, path.name, options.encoding)):
            match row:
                case {"docid": id, "document": str(text)}:
                    listed[str(id)] = clean(text)
                case _:
                    raise InputError(f"docs.jsonl, line {number}: expected a docid and a document.")

    @cache
    def text_of(id: str) -> str:
        if str(id) in listed:
            return listed[str(id)]
        if Path(id).name != id or not (folder / "docs" / id).is_file():
            raise ValueError(f"there is no document {id!r}")
        return "".join(lines_of(folder / "docs" / id, f"docs/{id}", options.encoding))

    return text_of


@lru_cache(maxsize=16)
def _cut(text: str) -> tuple[list[Span], tuple[Span, ...]]:
    """Tokens and sentences. Only spaces and line ends part tokens: a no-break space does not."""
    return [token.span() for token in re.finditer(r"[^ \n]+", text)], lines(text)
