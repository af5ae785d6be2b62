"""A digest of a definition and of all that it needs, so that an edit does not go unnoticed."""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..digests import code_digest
from .source import Definitions, definitions_of, notebook_paths


def fingerprint(definition: Any) -> str:
    """Of a class or function: as its notebook is saved or, in that notebook, as it was run."""
    if definition.__module__ == "__main__":
        return code_digest(*_statements(definitions_run(), definition.__name__))
    lesson = definition.__module__.rpartition(".")[2]
    return saved_fingerprint(f"{lesson}:{definition.__name__}") or ""


def saved_fingerprint(address: str) -> str | None:
    """Of a definition such as "bagnets:BagNets", or None if there is no such definition."""
    lesson, name = address.split(":")
    if lesson not in notebook_paths() or name not in definitions_of(lesson).statements:
        return None
    return code_digest(*_statements(definitions_of(lesson), name))


def definitions_run() -> Definitions:
    """What this kernel has been given to run."""
    cells = []
    for cell in getattr(sys.modules["__main__"], "In", ()):
        with suppress(SyntaxError):
            ast.parse(cell)
            cells.append(cell)
    return Definitions("this notebook", cells)


def _statements(definitions: Definitions, name: str) -> Iterator[ast.AST]:
    """Where a library's name is imported from is left out; another lesson's code is followed."""
    for needed in sorted(definitions.closure(name)):
        statement = definitions.statements[needed]
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            yield statement
            continue
        package, _, lesson = (getattr(statement, "module", None) or "").rpartition(".")
        imported = statement.names[0].name
        if package == __package__ and saved_fingerprint(f"{lesson}:{imported}"):
            yield from _statements(definitions_of(lesson), imported)
        else:
            yield statement.names[0]
