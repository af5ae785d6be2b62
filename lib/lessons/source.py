"""Read the notebooks' cells, and work out which definitions need which."""

import ast
import builtins
import json
import linecache
import re
import symtable
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

from ..errors import InputError
from ..folders import NOTEBOOKS


@dataclass(frozen=True)
class Cell:
    kind: str
    source: str
    tags: list[str]


def read_cells(path: Path) -> list[Cell]:
    try:
        cells: Any = json.loads(path.read_text(encoding="utf-8"))["cells"]
        return [
            Cell(c["cell_type"], "".join(c["source"]), c["metadata"].get("tags", [])) for c in cells
        ]
    except (ValueError, KeyError) as error:
        raise InputError(f"Cannot read {path.name}: {error}") from error


def numbered_notebooks() -> list[Path]:
    return sorted(NOTEBOOKS.glob("[0-9][0-9]*_*.ipynb"))


def is_copy(path: Path) -> bool:
    """A notebook names itself when it opens its run. A copy still names the original."""
    opening = re.search(r"""open_run\(\s*\\?["']([^"'\\]+)""", path.read_text(encoding="utf-8"))
    return opening is None or opening[1] != path.stem


@cache
def notebook_paths() -> dict[str, Path]:
    """The notebooks of the report, by their names without the number."""
    paths: dict[str, Path] = {}
    for path in numbered_notebooks():
        lesson = path.stem.partition("_")[2]
        if not is_copy(path) and paths.setdefault(lesson, path) != path:
            raise InputError(f"{paths[lesson].name} and {path.name} differ only in their numbers.")
    return paths


class Definitions:
    """The imports, functions, classes and constants of some code. A later one wins."""

    def __init__(self, file: str, cells: Iterable[str]) -> None:
        self.file, self.source = file, "\n\n\n".join(cells) + "\n"
        try:
            statements = ast.parse(self.source).body
        except SyntaxError as error:
            raise InputError(f"A definition in {file} is not valid Python: {error}") from error
        self.statements = {name: part for whole in statements for name, part in _bindings(whole)}
        self._needs: dict[str, set[str]] = {}

    def needs(self, name: str) -> set[str]:
        """The global names that a definition reads."""
        if name not in self._needs:
            table = symtable.symtable(ast.unparse(self.statements[name]), self.file, "exec")
            self._needs[name] = set(_globals_read(table))
        return self._needs[name]

    def closure(self, name: str) -> list[str]:
        """A name and all that it needs, in the order of the code."""
        found, waiting = set(), {name}
        while waiting:
            found |= waiting
            needed = {other for each in waiting for other in self.needs(each)}
            waiting = needed & self.statements.keys() - found
        return sorted(found, key=lambda each: (self.statements[each].lineno, each))

    def missing(self, name: str) -> set[str]:
        needed = {other for each in self.closure(name) for other in self.needs(each)}
        return needed - self.statements.keys() - vars(builtins).keys()

    def complaint(self, name: str, missing: Iterable[str]) -> str:
        return (
            f"In {self.file}, {name} needs {', '.join(sorted(missing))}, which no cell tagged "
            "`definition` defines. Move it into such a cell, or pass it as an argument."
        )

    def compiled(self, name: str) -> CodeType:
        file = f"<the definitions of {self.file}>"  # so that tracebacks can show the lines
        linecache.cache[file] = len(self.source), None, self.source.splitlines(True), file
        return compile(ast.Module([self.statements[name]], []), file, "exec")


@cache
def definitions_of(lesson: str) -> Definitions:
    path = notebook_paths()[lesson]
    return Definitions(path.name, (c.source for c in read_cells(path) if "definition" in c.tags))


def _bindings(statement: ast.stmt) -> Iterator[tuple[str, ast.stmt]]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            yield name, statement
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            for alias in aliases:
                single = copy(statement)
                single.names = [alias]
                yield alias.asname or alias.name.partition(".")[0], single
        case ast.Assign() | ast.AnnAssign():
            for target in getattr(statement, "targets", None) or [statement.target]:  # type: ignore[union-attr]
                for part in target.elts if isinstance(target, ast.Tuple) else [target]:
                    if isinstance(part, ast.Name):
                        yield part.id, statement


def _globals_read(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_referenced() and symbol.is_global() and not symbol.is_assigned():
            yield symbol.get_name()
    for child in table.get_children():
        yield from _globals_read(child)
