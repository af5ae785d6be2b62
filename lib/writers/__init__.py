"""Write what `explain` found, in the form that the next person or program needs."""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..data.readers import Reading, Record
from ..errors import InputError
from ..types import Explanation, Failure

Result = Explanation | Failure
SHEETS = "csv", "tsv", "xlsx"
_ENDINGS = {
    **{name: name for name in (*SHEETS, "html", "jsonl")},
    **{"htm": "html", "json": "label-studio"},
}
_ALSO_FITS = {"doccano": ".jsonl", "jsonl": ".json", "csv": ".tsv"}


def chosen_format(named: str | None, out: Path | None, source: str) -> str:
    """The format that `--format` names or that `--out`'s ending implies."""
    if out is None:
        return named or "jsonl"
    if out.resolve() == Path(source).resolve():
        raise InputError(f"--out would overwrite {source}, which is being read. Choose a new name.")
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out must name a file in a folder that exists, and {out} does not.")
    ending = out.suffix.lower()
    implied = _ENDINGS.get(ending[1:])
    if named is None and implied is None:
        raise InputError(f"{out.name} should end in .{', .'.join(_ENDINGS)}; or give --format.")
    if named and implied not in (None, named) and _ALSO_FITS.get(named) != ending:
        raise InputError(f"--format {named} does not fit the name {out.name}.")
    return implied if implied in SHEETS else str(named or implied)


def write(
    format: str,
    out: Path | None,
    reading: Reading,
    explained: Iterable[tuple[Record, Result]],
    run_name: str,
) -> None:
    """To standard output or to a file, which is replaced only once all is written."""
    pieces = _pieces(format, reading, explained, run_name, to_file=out is not None)
    if out is None:
        for piece in pieces:
            sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()
        return
    aside = out.with_name(f".{out.name}.partial")
    try:
        with aside.open("wb") as file:
            file.writelines(pieces)
        aside.replace(out)
    finally:
        aside.unlink(missing_ok=True)


def _pieces(
    format: str,
    reading: Reading,
    explained: Iterable[tuple[Record, Result]],
    run_name: str,
    to_file: bool,
) -> Iterable[bytes]:
    results = (result for _, result in explained)
    texts: Iterable[str]
    if format in SHEETS:
        from . import sheets

        filled = sheets.with_results(reading, list(explained))
        if format == "xlsx":
            return [sheets.as_workbook(filled)]
        texts = ["\ufeff" if to_file else "", sheets.as_delimited(filled, tabs=format == "tsv")]
    elif format == "html":
        from .page import results_page

        texts = results_page(list(results), run_name)
    elif format == "jsonl":
        texts = (json.dumps(each.record(), ensure_ascii=False) + "\n" for each in results)
    else:
        from .tools import doccano_row, label_studio_task

        if format == "doccano":  # in ASCII, since emoji mislead its guess at the encoding
            texts = (json.dumps(doccano_row(each)) + "\n" for each in _readable(results))
        else:
            tasks = list(map(label_studio_task, _readable(results)))
            texts = [json.dumps(tasks, ensure_ascii=False, indent=1), "\n"]
    return (text.encode("utf-8", "replace") for text in texts)


def _readable(results: Iterable[Result]) -> Iterator[Explanation]:
    """An annotation tool has no place for a row without a text."""
    for result in results:
        if isinstance(result, Failure):
            print(f"Left out: {result.error}.", file=sys.stderr)
        else:
            yield result
