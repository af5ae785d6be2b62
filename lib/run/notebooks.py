"""Find the notebooks, and check a study's settings against their parameter cells."""

import ast
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..digests import digest_of
from ..errors import InputError, hint
from ..folders import NOTEBOOKS
from ..lessons.source import Cell, notebook_paths, read_cells
from .layout import running_order


@dataclass(frozen=True)
class Notebook:
    path: Path
    cells: list[Cell]
    defaults: dict[str, Any]
    parameters: dict[str, Any]  # where the study differs from the defaults

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def lesson(self) -> str:
        return self.name.partition("_")[2]

    @property
    def title(self) -> str:
        return self.cells[0].source.partition("\n")[0].lstrip("# ")

    @property
    def code_digest(self) -> str:
        """Saving it with outputs, or with other prose, changes no result."""
        return digest_of([(cell.source, cell.tags) for cell in self.cells if cell.kind == "code"])


def find_notebooks(
    changes: dict[str, dict[str, Any]], lessons: list[str] | None = None
) -> list[Notebook]:
    """The report's notebooks in running order, each with the study's `changes` to its settings."""
    paths = notebook_paths()
    for lesson in changes.keys() - paths.keys():
        raise InputError(f"[notebooks.{lesson}] names no notebook{hint(lesson, paths)}")
    for lesson in set(lessons or ()) - paths.keys():
        raise InputError(f"Among the lessons, {lesson!r} names no notebook{hint(lesson, paths)}")
    chosen = paths.keys() if lessons is None else {"data", *lessons} & paths.keys()
    notebooks = [_notebook(paths[lesson], lesson, changes.get(lesson, {})) for lesson in chosen]
    return sorted(notebooks, key=lambda notebook: running_order(notebook.name))


def default_settings(notebook: str) -> dict[str, Any]:
    """The values in a saved notebook's first code cell, less the one for running it by hand."""
    path = NOTEBOOKS / f"{notebook}.ipynb"
    cells = read_cells(path) if path.exists() else []
    try:
        values = _defaults(next((cell.source for cell in cells if "parameters" in cell.tags), ""))
    except SyntaxError as error:
        raise InputError(f"Cannot read the settings cell of {path.name}: {error}") from error
    return {name: value for name, value in values.items() if name != "study"}


def _notebook(path: Path, lesson: str, chosen: dict[str, Any]) -> Notebook:
    defaults = default_settings(path.stem)
    for name, value in chosen.items():
        where = f"[notebooks.{lesson}] {name}"
        if name not in defaults:
            raise InputError(f"{where} is not a setting of {path.name}{hint(name, defaults)}")
        if not _same_kind(value, defaults[name]):
            raise InputError(f"{where} is {value!r}; it should be like {defaults[name]!r}.")
    parameters = {name: value for name, value in chosen.items() if value != defaults[name]}
    return Notebook(path, read_cells(path), defaults, parameters)


def _defaults(source: str) -> dict[str, Any]:
    defaults = {}
    for line in ast.parse(source).body:
        if isinstance(line, ast.Assign):
            try:
                defaults[ast.unparse(line.targets[0])] = ast.literal_eval(line.value)
            except ValueError:  # an expression: its kind is not known
                defaults[ast.unparse(line.targets[0])] = None
    return defaults


def _same_kind(value: Any, default: Any) -> bool:
    if isinstance(value, list) and isinstance(default, list):
        return all(_same_kind(item, default[0] if default else None) for item in value)
    widened = type(value) is int and type(default) is float
    return default is None or widened or type(value) is type(default)
