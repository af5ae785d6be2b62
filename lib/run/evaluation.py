"""The one call with which a notebook hands its systems to the report."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from ..errors import InputError
from ..metrics.faithfulness import faithfulness
from ..metrics.tables import classification_metrics, document_scores, summarise
from ..progress import progress
from ..selection import spread
from .notebook import NotebookRun


def evaluate(run: NotebookRun, systems: Iterable[Any], deletions: int = 400) -> pd.DataFrame:
    """Store the systems, their explanations and their scores, and return their metrics.

    Measures that delete text and classify again use at most `deletions` test documents.
    """
    test, study, systems = run.documents("test"), run.documents("study"), list(systems)
    positions = spread(range(len(test)), deletions)
    scores: dict[str, list[pd.DataFrame]] = {system.name: [] for system in systems}
    for name in filter(run.has, scores):
        raise InputError(f"An earlier notebook has a system named {name}. Choose another name.")
    run.save.models(systems)
    tables = []
    with progress("Evaluating", len(systems), "systems") as bar:
        for system in systems:
            explanations = system.explain(test + study)
            run.save.lines("explanations", (each.record() for each in explanations))
            faithful = faithfulness(system, [explanations[i] for i in positions], system.seed)
            table = document_scores(explanations[: len(test)]).join(faithful.set_axis(positions))
            scores[system.name].append(table)
            measures = classification_metrics([system], test)
            tables += [
                summarise(table),
                measures[~measures.metric.isin(["accuracy", "n_documents"])],
            ]
            bar.update()
    for name, by_seed in scores.items():
        run.save.table(f"scores/{name}", pd.concat(by_seed, ignore_index=True))
    run.save.metrics(*tables)
    metrics = pd.concat(tables, ignore_index=True)
    run.beside_report(metrics)
    return metrics
