"""Records from folders: one subfolder for each class, loose text files, or ERASER's layout."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..splits import SPLIT_NAMES
from ..units import lines, words
from .objects import json_lines
from .record import Options, Record, decoded

_TEXT = {".txt", ".text", ".md", ""}
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


def read_text(path: Path, options: Options) -> str:
    with decoded(path, str(path), options.encoding) as file:
        return file.read()


def folder_records(folder: Path, options: Options) -> Iterator[Record]:
    if (folder / "docs").is_dir() and any(folder.glob("*.jsonl")):
        return _eraser(folder, options)
    return _files(folder, options)


def _files(folder: Path, options: Options) -> Iterator[Record]:
    paths = [
        path.relative_to(folder)
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(p[0] == "." or p.lower() in _CLUTTER for p in path.relative_to(folder).parts)
    ]
    if any(
        path.parts[0].startswith("withRats_") for path in paths
    ):  # Zaidan's, with untagged twins
        paths = [path for path in paths if path.parts[0].startswith("withRats_")]
    if options.labelled and any(len(path.parts) > 1 for path in paths):
        paths = [path for path in paths if len(path.parts) > 1 or not _is_readme(path)]
    if not paths:
        raise InputError(f"{folder} holds no documents.")
    for path in paths:
        if path.suffix.lower() not in _TEXT and not path.suffix[1:].isdecimal():
            raise InputError(
                f"{folder / path} is not a text file. Save it as .txt or move it away."
            )
    for path in paths:
        folders = list(path.parts[:-1])
        split = folders.pop(0) if len(folders) > 1 and folders[0].lower() in SPLIT_NAMES else None
        label = folders[0].removeprefix("withRats_") if folders else None
        text = read_text(folder / path, options)
        yield Record(str(folder / path), text, path.as_posix(), label, split)


def _is_readme(path: Path) -> bool:
    return path.stem.lower() in ("readme", "license", "licence")


def _eraser(folder: Path, options: Options) -> Iterator[Record]:
    def text_of(name: str) -> str:
        if Path(name).name != name:
            raise ValueError(f"{name!r} is not the name of a file in docs")
        return read_text(folder / "docs" / name, options)

    for path in sorted(folder.glob("*.jsonl")):
        if path.stem in SPLIT_NAMES:
            for where, row in json_lines(read_text(path, options).split("\n"), path.name):
                yield eraser_record(row, where, path.stem, text_of)


def eraser_record(row: Any, where: str, split: str, text_of: Callable[[str], str]) -> Record:
    """One annotation in ERASER's format, whose offsets count tokens."""
    try:
        evidence = [span for group in row["evidences"] for span in group]
        names = {span["docid"] for span in evidence} or set(
            row.get("docids") or [row["annotation_id"]]
        )
        if len(names) > 1:
            raise InputError(f"{where}: it spans several documents; only one is supported.")
        text = text_of(names.pop())
        tokens, marks = words(text), []
        for start, end in ((span["start_token"], span["end_token"]) for span in evidence):
            if not 0 <= start <= end <= len(tokens):
                raise InputError(
                    f"{where}: the span {start}-{end} is outside its {len(tokens)} tokens."
                )
            if start < end:
                marks.append((tokens[start][0], tokens[end - 1][1], ""))
        label = str(row["classification"])
        return Record(where, text, row["annotation_id"], label, split, marks, lines(text))
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{where}: this is not an ERASER annotation ({error!r}).") from error
