"""Decide whether a notebook's stored output still stands.

While it runs, a notebook notes each module, setting, file and earlier output that it uses. Its
record holds a digest of each. It runs again when one differs, or when its own output was damaged.
"""

import json
from hashlib import file_digest, sha256
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any

from ..folders import PACKAGE, runs_before, write_text
from ..settings import Study
from .notebooks import Notebook

PACKAGES = (
    "numpy scipy pandas scikit-learn statsmodels torch transformers sentence-transformers nltk "
    "sentencex lime shap matplotlib seaborn papermill"
).split()
RECORD, EXECUTED = "record.json", "notebook.ipynb"


def package_versions() -> dict[str, str]:
    return {package: version(package) for package in PACKAGES}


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


class Ledger:
    """The records of the notebooks that are known to be up to date in this run."""

    def __init__(self, steps: Path, study: Study) -> None:
        self.steps, self.study = steps, study
        self.records: dict[str, dict[str, Any]] = {}
        self._packages = package_versions()
        # Taken now: a file that is edited while a notebook runs must count as changed after it.
        self._code = {
            name: digest for name, digest in file_digests(PACKAGE).items() if ".pyc" not in name
        }

    def why_stale(self, notebook: Notebook) -> str | None:
        """The reason to run a notebook, or None. If there is none, its record joins the ledger."""
        folder = self.steps / notebook.name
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
                return notebook.digest
            case "its settings":
                return digest_of(notebook.parameters)
            case "package versions":
                return digest_of(self._packages)
            case "setting":
                return digest_of(getattr(self.study, what, None))
            case "code":
                return digest_of(self._code.get(what))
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


def _outputs(folder: Path) -> dict[str, str]:
    return {name: digest for name, digest in file_digests(folder).items() if name != RECORD}
