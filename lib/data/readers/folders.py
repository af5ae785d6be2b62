"""Records from a folder of text files, with a subfolder for each class."""

from pathlib import Path

from ...errors import InputError
from ..splits import SPLIT_NAMES
from .record import Options, Reading, Record, lines_of, whole

_TEXT = {".txt", ".text", ".md", ""}
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}
_ZAIDAN = "withRats_"  # these folders have untagged twins


def read_folder(folder: Path, options: Options) -> Reading:
    paths = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    paths = [p for p in paths if not any(x[0] == "." or x.lower() in _CLUTTER for x in p.parts)]
    paths = [path for path in paths if path.parts[0].startswith(_ZAIDAN)] or paths
    by_class = options.labelled and any(len(path.parts) > 1 for path in paths)
    if by_class:
        paths = [path for path in paths if len(path.parts) > 1 or not _is_readme(path)]
    if not paths:
        raise InputError(f"{folder} holds no documents.")
    classes = ", with classes from the subfolders" if by_class else ""
    summary = f"Read {folder}: {len(paths):,} files, each as one document{classes}."
    return Reading(summary, (_record(folder, path, options) for path in paths))


def _record(folder: Path, path: Path, options: Options) -> Record:
    where, id = whole(str(folder / path)), whole(path.as_posix())
    try:
        if path.suffix.lower() not in _TEXT and not path.suffix[1:].isdecimal():
            raise InputError(f"{where} is not a text file. Save it as .txt or move it away.")
        text = "".join(lines_of(folder / path, where, options.encoding))
    except InputError as error:
        if options.labelled:
            raise
        return Record(where, "", id, error=str(error).removesuffix("."))
    folders = id.split("/")[:-1]
    split = folders.pop(0) if len(folders) > 1 and folders[0].lower() in SPLIT_NAMES else None
    return Record(where, text, id, folders[0].removeprefix(_ZAIDAN) if folders else None, split)


def _is_readme(path: Path) -> bool:
    return path.stem.lower() in ("readme", "license", "licence")
