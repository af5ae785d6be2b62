"""The tidy table of responses: writing it, and reading one that was collected elsewhere."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..data.readers.columns import plain
from ..data.readers.record import decoded
from ..data.readers.rows import delimited_rows
from ..errors import InputError
from ..spreadsheets import FORMULA_START, unguarded

COLUMNS = (
    "participant task document system label prediction answer confidence readability"
).split()
Problem = tuple[str, str]  # where, and why it is not counted

_ABSTENTIONS = ("more information", "i need more information")
_ANSWERS = {"sanity": {"pass", "fail"}, "quality": {"working", "deteriorated"}}
_NEEDED = {
    "sanity": ["participant", "answer"],
    "quality": ["participant", "document", "system", "answer"],
    "blind": ["participant", "document", "system", "label", "prediction", "answer"],
}


def tidy_csv(responses: pd.DataFrame) -> str:
    ratings = {name: responses[name].astype("Int64") for name in ("confidence", "readability")}
    return as_csv(responses.assign(answer=responses.answer.fillna(_ABSTENTIONS[0]), **ratings))


def as_csv(table: pd.DataFrame) -> str:
    """For a spreadsheet: with a byte order mark, and an apostrophe before what looks a formula."""
    safe = table.replace(FORMULA_START, "'", regex=True)
    return "\ufeff" + safe.to_csv(index=False, lineterminator="\n")


def _unguarded(cell: str) -> str:
    return unguarded(cell.strip())


def read_tidy(path: Path, name: str, problems: list[Problem]) -> list[tuple[str, dict[str, Any]]]:
    """The usable rows, each with its place. The others are added to `problems`."""
    with decoded(path, name, "utf-8-sig") as file:
        rows = list(delimited_rows(file, name))
    headers = ([plain(cell) for cell in cells] for _, cells in rows)
    start, header = next(((i, h) for i, h in enumerate(headers) if "participant" in h), (0, []))
    if missing := [column for column in COLUMNS[:-2] if column not in header]:
        raise InputError(f"It is not a table of answers: it lacks {', '.join(missing)}.")
    cells = {
        f"{name}, row {number}": dict(zip(header, map(_unguarded, own), strict=False))
        for number, own in rows[start + 1 :]
    }
    if not cells:
        raise InputError("It has a header and no answers.")
    classes: dict[str, str] = {}  # spellings, by their plain form
    systems: dict[str, str] = {}
    for row in reversed(cells.values()):
        classes |= {plain(row[key]): row[key] for key in ("prediction", "label") if row.get(key)}
        systems |= {plain(row["system"]): row["system"]} if row.get("system") else {}
    usable = []
    for where, row in cells.items():
        try:
            usable.append((where, _response(row, classes, systems)))
        except InputError as error:
            problems.append((where, str(error)))
    return usable


def _response(
    cells: dict[str, str], classes: dict[str, str], systems: dict[str, str]
) -> dict[str, Any]:
    row: dict[str, Any] = {column: cells.get(column) or None for column in COLUMNS}
    task, answer = plain(row["task"]), plain(row["answer"])
    if task not in _NEEDED:
        raise InputError(f"The task {row['task']!r} is not sanity, blind or quality.")
    if missing := [column for column in _NEEDED[task] if not row[column]]:
        raise InputError(f"It has no {', '.join(missing)}.")
    allowed = _ANSWERS.get(task, {*classes, *_ABSTENTIONS})
    if answer not in allowed:
        raise InputError(
            f"The answer {row['answer']!r} is not one of {', '.join(sorted(allowed))}."
        )
    for column, highest in ("confidence", 4), ("readability", 5):
        if row[column]:
            rating = row[column].replace(",", ".").removesuffix(".0")
            if rating not in map(str, range(1, highest + 1)):
                raise InputError(f"The {column} is {row[column]!r}, and not from 1 to {highest}.")
            row[column] = int(rating)
    return row | {
        "task": task,
        "system": systems.get(plain(row["system"] or "")),
        "label": classes.get(plain(row["label"] or "")),
        "prediction": classes.get(plain(row["prediction"] or "")),
        "answer": classes.get(answer) if task == "blind" else answer,
    }
