"""Short names for values, files and code, which change when what they stand for changes."""

import ast
import json
from collections.abc import Iterator
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

_COMMENTARY = {"annotation", "returns", "kind", "type_comment"}  # fields that compute nothing


def digest_of(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digests(path: Path) -> dict[str, str]:
    """The digest of a file, or of each file in a folder. Hidden ones do not count."""
    digests = {}
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        name = file.relative_to(path).as_posix()
        if file.is_file() and not (path.is_dir() and "/." in f"/{name}"):
            with file.open("rb") as content:
                digests[name] = file_digest(content, "sha256").hexdigest()
    return digests


def code_digest(*code: str | ast.AST) -> str:
    """Blind to layout, comments, docstrings, type annotations and the version of Python."""
    trees = [ast.parse(part) if isinstance(part, str) else part for part in code]
    return sha256(" ".join(_words(trees)).encode()).hexdigest()[:16]


def _words(node: Any) -> Iterator[str]:
    if isinstance(node, list):
        for item in node:
            yield from _words(item)
    elif not isinstance(node, ast.AST):
        yield ascii(node)
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        yield f"{type(node).__name__}("
        for name, value in ast.iter_fields(node):
            if name not in _COMMENTARY and value is not None and value != []:
                yield f"{name}="
                yield from _words(value)
        yield ")"
