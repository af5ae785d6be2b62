"""A run as one notebook reads it: only earlier notebooks' output, and every read is noted."""

import json
import sys
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from .. import lessons, storage
from ..folders import PACKAGE, from_checkout, resources_used
from ..training import Training
from ..types import classes_of
from .finished import Run
from .layout import runs_before


class NotedRun(Run):
    def __init__(self, folder: Path, notebook: str, unfinished: bool) -> None:
        super().__init__(folder, unfinished)
        self.steps = {
            name: step for name, step in self.steps.items() if runs_before(name, notebook)
        }
        self._inputs: set[str] = set()

    def setting(self, name: str) -> Any:
        self._inputs.add(f"setting:{name}")
        return self.manifest["study"].get(name)

    @cached_property
    def classes(self) -> list[str]:
        """There may be no model yet."""
        return classes_of(self.documents("train"))

    def files(self, pattern: str) -> list[Path]:
        self._inputs.add(f"output:{pattern}")
        return super().files(pattern)

    def watch(self, path: str | Path) -> Path:
        """A file or folder outside the run. When it changes, this notebook runs again."""
        self._inputs.add(f"path:{from_checkout(path).resolve()}")
        return from_checkout(path)

    def try_again(self) -> None:
        """What went wrong may pass, as a failed download may. The next report tries again."""
        self._inputs.add("it failed last time")

    def table(self, name: str) -> pd.DataFrame:
        """The tables of this name that earlier notebooks stored, as one."""
        self.file(f"{name}.json")  # says what to do if there is none
        return pd.concat(map(_table, self.files(f"{name}.json")), ignore_index=True)

    def part(self, name: str) -> Any:
        """What an earlier notebook stored with `save.part`."""
        return storage.load(self.file(f"parts/{name}.safetensors"))

    def training(self, name: str) -> dict[str, Any]:
        """The arguments that a stored model was trained with."""
        kept = json.loads(self.file(f"training/{name}.json").read_text(encoding="utf-8"))
        return {key: Training(**v) if key == "training" else v for key, v in kept.items()}

    def inputs(self) -> list[str]:
        """All that the notebook's output depends on so far."""
        modules = [m for name, m in sys.modules.items() if name.partition(".")[0] == PACKAGE.name]
        files = {Path(file).resolve() for m in modules if (file := vars(m).get("__file__"))}
        code = {f"code:{path.relative_to(PACKAGE).as_posix()}" for path in files | resources_used}
        return sorted(self._inputs | code | {f"definition:{name}" for name in lessons.imported})


def stored_metrics(run: Run, *patterns: str) -> list[pd.DataFrame]:
    """The metrics of the systems whose names match."""
    if run.manifest["rationales_run"] == 1:  # it has one table for each notebook
        return [matching(_table(path), *patterns) for path in run.files("metrics.json")]
    return [_table(path) for name in patterns for path in run.files(f"metrics/{name}.json")]


def matching(metrics: pd.DataFrame, *patterns: str) -> pd.DataFrame:
    return metrics[[any(fnmatchcase(name, p) for p in patterns) for name in metrics.system]]


def _table(path: Path) -> pd.DataFrame:
    return pd.read_json(path, orient="table")
