"""A run as one notebook sees it: what it reads is noted, and it writes to its own folder."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from . import storage
from .display.figures import drawing, house_style
from .display.prose import say
from .embedding.encoder import Encoder
from .errors import InputError
from .folders import PACKAGE, last_run_note, make_private, resources_used, runs_before, write_text
from .run import Run
from .types import Document

RUN, OUTPUT = "RATIONALES_RUN", "RATIONALES_OUTPUT"  # the runner sets both; a reader may set RUN
GENERATED = (
    "This page uses the sample corpus. Its reviews and their rationales are generated, "
    "so its figures say nothing about real text."
)


class LeftOut(Exception):
    """This notebook does not apply to the study."""


class NotebookRun(Run):
    def __init__(self, notebook: str, folder: Path, output: Path) -> None:
        super().__init__(folder)
        self.notebook, self.output = notebook, output
        self._inputs: set[str] = set()
        self._metrics: list[pd.DataFrame] = []

    def setting(self, name: str) -> Any:
        self._inputs.add(f"setting:{name}")
        return super().setting(name)

    def files(self, pattern: str) -> list[Path]:
        """Only earlier notebooks' output is visible; the overview, which runs last, sees all."""
        self._inputs.add(f"output:{pattern}")
        steps = self.folder / "steps"
        return [
            path
            for path in super().files(pattern)
            if runs_before(path.relative_to(steps).parts[0], self.notebook)
        ]

    def watch(self, path: str | Path) -> Path:
        """A file or folder outside the run. When it changes, this notebook runs again."""
        self._inputs.add(f"path:{Path(path).resolve()}")
        return Path(path)

    @property
    def seeds(self) -> list[int]:
        """By hand only the first, so that a tweak is quick to try."""
        return super().seeds if OUTPUT in os.environ else super().seeds[:1]

    @property
    def is_thesis(self) -> bool:
        """Whether the corpus is the thesis's, so that its figures can stand beside ours."""
        return self.setting("corpus") == "movies" and self.setting("unit") == "sentence"

    def quoting(self, *tables: int | str) -> tuple[int | str, ...]:
        """The thesis's tables to show beside ours: none, unless the corpus is its own."""
        return tables if self.is_thesis else ()

    def example(self) -> Document:
        """A test document that is short enough to read: the thesis's own example, if it is here."""
        usual = 20 if self.setting("unit") == "word" else 10
        return min(
            self.documents("test"),
            key=lambda d: (d.id != "negR_868.txt", not d.spans, abs(len(d) - usual)),
        )

    @property
    def annotated(self) -> bool:
        """Whether every split has human rationales to learn from or to be judged by."""
        splits = {document.split for document in self.documents() if document.spans}
        return splits >= {"train", "tune", "test"}

    def require_sentences(self) -> None:
        self.require(
            self.setting("unit") == "sentence",
            "it works on sentences, and this study's units are words.",
        )

    def require(self, condition: bool, reason: str) -> None:
        """Leave this notebook out of the report unless the condition holds."""
        if not condition:
            self.finish(left_out=reason)
            raise LeftOut(reason)

    def encoder(self) -> Any:
        """The study's encoder, as the data notebook set it up."""
        return storage.load(self.file("encoder.safetensors"))

    def pretrained(self, setting: str) -> Encoder:
        """The encoder that a setting names. Its revision goes into the run's provenance."""
        if Path(name := self.setting(setting)).is_dir():
            self.watch(name)
        encoder = Encoder.named(name)
        self.save_lines("provenance", [{setting: encoder.description}])
        return encoder

    def metrics(self) -> pd.DataFrame:
        """Every row that this notebook and earlier ones recorded."""
        earlier = [self.table("metrics")] if self.files("metrics.json") else []
        return _latest([*earlier, *self._metrics])

    def table(self, name: str) -> pd.DataFrame:
        """The tables of this name that earlier notebooks stored, as one."""
        tables = [pd.read_json(path, orient="table") for path in self.files(f"{name}.json")]
        return pd.concat(tables, ignore_index=True)

    def save(self, models: Iterable[Any], kind: str = "systems") -> None:
        """Store models. Every one of the "systems" is evaluated and can explain new documents."""
        for model in models:
            storage.save(model, self.output / kind / model.name / f"{model.seed}.safetensors")

    def save_training(self, name: str, training: Any) -> None:
        """Keep how a model was trained, so that its deteriorated twin can be trained alike."""
        write_text(self.output / "training" / f"{name}.json", json.dumps(vars(training)))

    def training(self, name: str) -> dict[str, Any]:
        return json.loads(self.file(f"training/{name}.json").read_text(encoding="utf-8"))

    def save_table(self, name: str, table: pd.DataFrame) -> None:
        text = table.to_json(orient="table", index=False, double_precision=15)
        write_text(self.output / f"{name}.json", text)

    def save_page(self, name: str, text: str) -> None:
        """A file of its own, beside the report's pages."""
        write_text(self.output / "site" / name, text)

    def save_lines(self, name: str, records: Iterable[dict[str, Any]]) -> None:
        with (self.output / f"{name}.jsonl").open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)

    def record(self, *metrics: pd.DataFrame) -> None:
        """Add rows to the run's `metrics.csv`."""
        self._metrics += metrics
        self.save_table("metrics", _latest(self._metrics))

    @contextmanager
    def figure(self, name: str, caption: str, **layout: Any) -> Iterator[Any]:
        """Axes to draw on. The figure is shown with its caption and saved for slides."""
        mark = "generated sample corpus" if self.setting("corpus") == "sample" else None
        with drawing(self.output / "figures" / name, caption, mark, **layout) as axes:
            yield axes

    def finish(self, left_out: str | None = None) -> None:
        """Write down everything that this notebook's output depends on."""
        modules = [m for name, m in sys.modules.items() if name.partition(".")[0] == __package__]
        code = {Path(str(module.__file__)).resolve() for module in modules} | resources_used
        inputs = self._inputs | {f"code:{path.relative_to(PACKAGE).as_posix()}" for path in code}
        record = {"inputs": sorted(inputs), "left_out": left_out}
        write_text(self.output / "record.json", json.dumps(record))


def _latest(metrics: list[pd.DataFrame]) -> pd.DataFrame:
    rows = pd.concat(metrics, ignore_index=True)
    return rows.drop_duplicates(list(rows.columns[:-1]), keep="last")


def open_run(notebook: str) -> NotebookRun:
    """Under the runner, the run in the making. By hand, the last run, with output to scratch."""
    house_style()
    if OUTPUT in os.environ:
        run = NotebookRun(notebook, Path(os.environ[RUN]), Path(os.environ[OUTPUT]))
    else:
        run = _by_hand(notebook)
    if run.setting("corpus") == "sample":
        say(GENERATED, notice=True)
    return run


def _by_hand(notebook: str) -> NotebookRun:
    if RUN not in os.environ and not last_run_note().exists():
        raise InputError("There is no run to read yet. Start with `make report STUDY=sample`.")
    folder = Path(os.environ.get(RUN) or last_run_note().read_text(encoding="utf-8")).resolve()
    run = NotebookRun(notebook, folder, folder / "scratch" / notebook)
    shutil.rmtree(run.output, ignore_errors=True)
    make_private(run.output)
    say(f"Reading the run in {folder}. By hand, one seed is used and output goes to scratch.")
    if changed := run.setting("notebooks").get(notebook.partition("_")[2]):
        used = ", ".join(f"{name} = {value!r}" for name, value in changed.items())
        say(f"To get the report's numbers, use its settings in the first cell: {used}.")
    return run
