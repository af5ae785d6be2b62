"""Find the notebooks, and check a study's settings against their parameter cells."""

import ast
import json
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..folders import running_order
from ..settings import Study, hint


@dataclass(frozen=True)
class Notebook:
    path: Path
    title: str
    digest: str  # of its cells' sources: saving it with outputs changes nothing
    parameters: dict[str, Any]  # where the study differs from the defaults

    @property
    def name(self) -> str:
        return self.path.stem


def find_notebooks(folder: Path, study: Study) -> list[Notebook]:
    """The numbered notebooks, in running order."""
    paths = sorted(folder.glob("[0-9][0-9]*_*.ipynb"), key=lambda path: running_order(path.stem))
    sections = {path.stem.partition("_")[2]: path for path in paths}
    for section in study.notebooks.keys() - sections.keys():
        raise InputError(f"[notebooks.{section}] names no notebook{hint(section, sections)}")
    return [_notebook(path, study) for path in paths]


def _notebook(path: Path, study: Study) -> Notebook:
    section = path.stem.partition("_")[2]
    try:
        cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
        tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
        defaults = _defaults("".join(tagged[0]["source"])) if tagged else {}
    except (ValueError, SyntaxError) as error:
        raise InputError(f"Cannot read {path.name} or its settings cell: {error}") from error
    chosen = study.notebooks.get(section, {})
    for name, value in chosen.items():
        where = f"[notebooks.{section}] {name}"
        if name not in defaults:
            raise InputError(f"{where} is not a setting of {path.name}{hint(name, defaults)}")
        if not _same_kind(value, defaults[name]):
            raise InputError(f"{where} is {value!r}; it should be like {defaults[name]!r}.")
    sources = [(cell["cell_type"], "".join(cell["source"])) for cell in cells]
    return Notebook(
        path=path,
        title=sources[0][1].partition("\n")[0].lstrip("# "),
        digest=sha256(json.dumps(sources).encode()).hexdigest(),
        parameters={name: value for name, value in chosen.items() if value != defaults[name]},
    )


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
