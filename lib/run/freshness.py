"""Decide whether a notebook's stored output still stands.

While it runs, a notebook notes each module, definition, setting, file and earlier output that it
uses. Its record holds a digest of each. It runs again when one differs, or its output was damaged.
"""

import json
from functools import cache
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any
from uuid import uuid4

from ..digests import code_digest, digest_of, file_digests
from ..folders import PACKAGE, write_text
from ..lessons.fingerprint import saved_fingerprint
from ..lessons.source import definitions_of, notebook_paths
from .layout import RECORD, runs_before
from .notebooks import Notebook
from .study import Study

PACKAGES = (
    "numpy scipy pandas scikit-learn statsmodels torch transformers sentence-transformers nltk "
    "sentencex lime shap matplotlib seaborn papermill"
).split()


def package_versions() -> dict[str, str]:
    return {package: version(package) for package in PACKAGES}


class Ledger:
    """The records of the notebooks that are known to be up to date in this run."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.records: dict[str, dict[str, Any]] = {}
        self._packages = package_versions()
        # Read now: a file that is edited while a notebook runs must count as changed after it.
        shipped = (path for path in PACKAGE.rglob("*") if path.is_file() and path.suffix != ".pyc")
        self._code = {path.relative_to(PACKAGE).as_posix(): path.read_bytes() for path in shipped}
        for lesson in notebook_paths():
            definitions_of(lesson)

    def why_stale(self, notebook: Notebook, folder: Path) -> str | None:
        """The reason to run a notebook, or None. If there is none, its record joins the ledger."""
        try:
            record = json.loads((folder / RECORD).read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return "not run yet"
        for name, digest in record["inputs"].items():
            if self._digest(name, notebook) != digest:
                return f"changed: {name.partition(':')[2] or name}"
        if _outputs(folder) != record["outputs"]:
            return "its output was changed"
        self.records[notebook.name] = record
        return None

    def seal(self, notebook: Notebook, folder: Path, seconds: float) -> None:
        """Complete the record that a notebook has just left in `folder`."""
        record = json.loads((folder / RECORD).read_text(encoding="utf-8"))
        names = ["the notebook", "its settings", "package versions", *record["inputs"]]
        record |= {
            "inputs": {name: self._digest(name, notebook) for name in names},
            "outputs": _outputs(folder),
            "seconds": round(seconds, 1),
        }
        write_text(folder / RECORD, json.dumps(record, indent=1))
        self.records[notebook.name] = record

    def _digest(self, name: str, notebook: Notebook) -> str:
        kind, _, what = name.partition(":")
        match kind:
            case "the notebook":
                return notebook.code_digest
            case "its settings":
                return digest_of(notebook.parameters)
            case "package versions":
                return digest_of(self._packages)
            case "it failed last time":
                return uuid4().hex
            case "setting":
                return digest_of(getattr(self.study, what, None))
            case "code":
                return _content_digest(what, self._code.get(what, b""))
            case "definition":
                return digest_of(saved_fingerprint(what))
            case "path":
                return digest_of(file_digests(Path(what)))
            case _:  # earlier notebooks' output
                found = {
                    f"{step}/{file}": digest
                    for step, record in self.records.items()
                    for file, digest in record["outputs"].items()
                    if runs_before(step, notebook.name)
                    and PurePosixPath("/", file).match(f"/{what}")
                }
                return digest_of(found)


@cache
def _content_digest(name: str, content: bytes) -> str:
    return code_digest(content.decode()) if name.endswith(".py") else digest_of(content.hex())


def _outputs(folder: Path) -> dict[str, str]:
    return {name: digest for name, digest in file_digests(folder).items() if name != RECORD}
