"""What one notebook writes, all of it into its own folder."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from .. import storage
from ..display.figures import drawing
from ..errors import InputError
from ..folders import write_text
from ..metrics.tables import COLUMNS


class Outputs:
    def __init__(self, folder: Path, lesson: str, by_hand: bool, figure_mark: str | None) -> None:
        self.folder, self.lesson, self.by_hand = folder, lesson, by_hand
        self.figure_mark = figure_mark
        self.recorded: list[pd.DataFrame] = []
        self.tables: dict[str, pd.DataFrame] = {}

    def models(self, models: Iterable[Any], kind: str = "systems") -> None:
        """Only the report stores models: by hand, their definitions may be unsaved edits."""
        for model in [] if self.by_hand else models:
            path = self.folder / kind / model.name / f"{model.seed}.safetensors"
            if path.exists():
                raise InputError(f"Two models are named {model.name} and have seed {model.seed}.")
            storage.save(model, path, self.lesson)

    def part(self, name: str, value: Any) -> None:
        """What a later notebook builds on, and is no model of its own."""
        if not self.by_hand:
            storage.save(value, self.folder / "parts" / f"{name}.safetensors", self.lesson)

    def training(self, name: str, **arguments: Any) -> None:
        """Keep how a model was trained, so that a later notebook can train a twin alike."""
        write_text(self.folder / "training" / f"{name}.json", json.dumps(arguments, default=vars))

    def table(self, name: str, table: pd.DataFrame) -> None:
        self.tables[name] = table
        text = table.to_json(orient="table", index=False, double_precision=15)
        write_text(self.folder / f"{name}.json", text)

    def metrics(self, *tables: pd.DataFrame) -> None:
        """Add rows to `metrics.csv`. Each system has a file, so a reader depends on no other."""
        self.recorded += tables
        rows = latest(self.recorded)
        for system in {name for table in tables for name in table.system}:
            self.table(f"metrics/{system}", rows[rows.system == system])

    def lines(self, name: str, records: Iterable[dict[str, Any]]) -> None:
        with (self.folder / f"{name}.jsonl").open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)

    def page(self, name: str, text: str) -> None:
        """A file of its own, beside the report's pages."""
        write_text(self.folder / "site" / name, text)

    @contextmanager
    def figure(self, name: str, caption: str, **layout: Any) -> Iterator[Any]:
        """Axes to draw on. The figure is shown with its caption and saved for slides."""
        with drawing(self.folder / "figures" / name, caption, self.figure_mark, **layout) as axes:
            yield axes


def latest(metrics: list[pd.DataFrame]) -> pd.DataFrame:
    """The tables as one. Of rows for the same figure, the last counts."""
    rows = pd.concat(metrics, ignore_index=True) if metrics else pd.DataFrame(columns=COLUMNS)
    return rows.drop_duplicates(COLUMNS[:-1], keep="last")
