"""The one call with which a notebook hands its systems to the report."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .metrics.faithfulness import faithfulness
from .metrics.tables import classification_metrics, document_scores, summarise
from .notebook import NotebookRun

Item = TypeVar("Item")


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most so many items, evenly spaced, so that a list sorted by class keeps its balance."""
    return [items[int(i)] for i in np.linspace(0, len(items) - 1, min(most, len(items))).round()]


def evaluate(run: NotebookRun, systems: Iterable[Any], deletions: int = 400) -> pd.DataFrame:
    """Store the systems, their explanations and their scores, and return their metrics.

    Measures that delete text and classify again use at most `deletions` test documents.
    """
    test, study = run.documents("test"), run.documents("study")
    positions = spread(range(len(test)), deletions)
    systems, metrics = list(systems), []
    names = [system.name for system in systems]
    run.save(systems)
    for name, seeds in groupby(
        sorted(systems, key=lambda s: names.index(s.name)), lambda s: s.name
    ):
        tables = []
        for system in seeds:
            explanations = system.explain(test + study)
            run.save_lines("explanations", (each.record() for each in explanations))
            faithful = faithfulness(system, [explanations[i] for i in positions], system.seed)
            scores = document_scores(explanations[: len(test)])
            tables.append(scores.join(faithful.set_axis(positions)))
            measures = classification_metrics([system], test)
            metrics += [summarise(tables[-1]), measures[measures.metric != "accuracy"]]
        run.save_table(f"scores/{name}", pd.concat(tables, ignore_index=True))
    run.record(*metrics)
    return pd.concat(metrics, ignore_index=True)
