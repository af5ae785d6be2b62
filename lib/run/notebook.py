"""`open_run`, with which every notebook starts, and what a lesson asks about its study."""

import json
import os
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import HTML, display

from .. import storage
from ..data.units import as_sentences
from ..display.figures import house_style
from ..display.prose import say, show
from ..embedding.encoder import Encoder
from ..errors import InputError
from ..folders import write_text
from ..metrics.tables import HEADLINE, means
from ..types import Document
from . import by_hand
from .finished import Run
from .inputs import NotedRun, matching, stored_metrics
from .layout import MANIFEST, RECORD
from .outputs import Outputs, latest
from .privacy import hide_outputs_from_git

GENERATED = (
    "This page uses the sample corpus. Its reviews and their rationales are generated, "
    "so its figures say nothing about real text."
)


class LeftOut(InputError):
    """This notebook does not apply to the study."""


class NotebookRun(NotedRun):
    """Reads as a `NotedRun`, and writes through `run.save`."""

    def __init__(self, notebook: str, folder: Path, output: Path | None) -> None:
        self.by_hand = output is None
        super().__init__(folder, notebook, not (self.by_hand and (folder / MANIFEST).exists()))
        mark = "generated sample corpus" if self.setting("corpus") == "sample" else None
        output = output or by_hand.empty_scratch(folder, notebook)
        self.save = Outputs(output, notebook.partition("_")[2], self.by_hand, mark)

    @property
    def seeds(self) -> list[int]:
        """By hand only the first, so that a tweak is quick to try."""
        return super().seeds[:1] if self.by_hand else super().seeds

    @property
    def is_thesis(self) -> bool:
        """Whether the corpus is the thesis's, so that its figures can stand beside ours."""
        return self.setting("corpus") == "movies" and self.setting("unit") == "sentence"

    @property
    def annotated(self) -> bool:
        """Whether every split has human rationales to learn from or to be judged by."""
        splits = {document.split for document in self.documents() if document.spans}
        return splits >= {"train", "tune", "test"}

    @property
    def checks_model(self) -> bool:
        """Whether the run gets the page about its model."""
        return self.has_trait("own") or bool(self.setting("model_only"))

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

    def in_sentences(self, documents: list[Document]) -> list[Document]:
        """The documents with sentences for units, also where the study's units are words."""
        if self.setting("unit") == "sentence":
            return documents
        return [as_sentences(document, self.setting("language")) for document in documents]

    def encoder(self) -> Encoder:
        """The study's encoder, as the data notebook set it up."""
        return storage.load(self.file("encoder.safetensors"))

    def pretrained(self, setting: str) -> Encoder:
        """The encoder that a setting names. Its revision goes into the run's provenance."""
        if Path(name := self.setting(setting)).is_dir():
            self.watch(name)
        encoder = Encoder.named(name)
        self.save.lines("provenance", [{setting: repr(encoder)}])
        return encoder

    def metrics(self, *systems: str) -> pd.DataFrame:
        """What this notebook and earlier ones recorded for these systems, such as "Lei-*"."""
        patterns = systems or ("*",)
        recorded = [matching(table, *patterns) for table in self.save.recorded]
        rows = latest([*stored_metrics(self, *patterns), *recorded])
        return rows[rows.seed.isin([0, *self.seeds])] if self.by_hand else rows

    def beside_report(self, metrics: pd.DataFrame) -> None:
        """By hand, show these results beside those that the report has for the same seed."""
        if not self.by_hand:
            return
        whole = Run(self.folder, unfinished=not (self.folder / MANIFEST).exists())
        stored = latest(stored_metrics(whole, *metrics.system.unique()))
        sides = {"this notebook": metrics, "the report": stored[stored.seed == self.seeds[0]]}
        table = pd.concat({side: means(rows) for side, rows in sides.items() if len(rows)})
        table = table.filter(HEADLINE).swaplevel().sort_index(ascending=[True, False])
        show(
            table, f"Your result beside the report's, on the test split with seed {self.seeds[0]}."
        )

    def link(self, text: str, page: str) -> None:
        """A link to a file beside the report's pages, which works in JupyterLab too."""
        if self.by_hand:
            fresh = self.save.folder / "site" / page
            page = Path(os.path.relpath(fresh if fresh.exists() else self.folder / page)).as_posix()
        display(HTML(f'<p data-corpus><a href="{escape(page)}">{escape(text)}</a></p>'))

    def require_sentences(self) -> None:
        is_sentence = self.setting("unit") == "sentence"
        self.require(is_sentence, "it works on sentences, and this study's units are words.")

    def require(self, condition: bool, reason: str) -> None:
        """Leave this notebook out of the report unless the condition holds."""
        if not condition:
            self.finish(left_out=reason)
            raise LeftOut(
                f"This notebook does not apply to {self.folder}: {reason} To read another run, "
                'set `study` in the first code cell, for instance to "movies".'
            )

    def finish(self, left_out: str | None = None) -> None:
        record = {"inputs": self.inputs(), "left_out": left_out}
        write_text(self.save.folder / RECORD, json.dumps(record))


def open_run(notebook: str, settings: dict[str, Any] | None = None) -> NotebookRun:
    """Under the runner, the run in the making. By hand, a finished one, with output to scratch.

    `settings` are the notebook's variables. By hand, the study's values are put into them.
    """
    house_style()
    if output := os.environ.get("RATIONALES_OUTPUT"):
        run = NotebookRun(notebook, Path(os.environ["RATIONALES_RUN"]), Path(output))
    else:
        hide_outputs_from_git()
        settings = {} if settings is None else settings
        run = NotebookRun(notebook, by_hand.chosen_run(settings.get("study", "")), None)
        say(f"Reading {run.folder}, with its first seed. Nothing here changes the report.")
        by_hand.apply_study(run.manifest, notebook, settings)
    if run.setting("corpus") == "sample":
        say(GENERATED, notice=True)
    return run
