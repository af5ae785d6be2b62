"""`python -m bench.choices [SYSTEM ...]`: the settings that were chosen on tune, and their rivals.

Each row trains the report's model again with one setting changed, and scores it on tune.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from lib.errors import InputError
from lib.lessons.bagnets import train_bagnets
from lib.lessons.classifiers import train_simple_net
from lib.lessons.fresh import SaliencyScorer, train_fresh
from lib.lessons.leave_one_out import LeaveOneOut
from lib.lessons.rationale_search import train_rationale_search
from lib.metrics.tables import document_scores
from lib.run.inputs import NotedRun

Trials = Iterator[tuple[str, Any, NotedRun]]


def _finished(study: str) -> NotedRun:
    return NotedRun(Path("reports", study), "00_overview", unfinished=False)


def _of_the_thesis(name: str, train: Callable[..., Any]) -> Trials:
    run = _finished("movies")
    recipe = run.training(name)
    training = recipe["training"]
    changes: dict[str, dict[str, Any]] = {"as in the report": {}}
    for setting, factors in {"learning_rate": (1 / 3, 3), "epochs": (0.5, 2)}.items():
        for value in (type(now := getattr(training, setting))(now * factor) for factor in factors):
            changes[f"{setting} = {value:.2g}"] = {
                "training": replace(training, **{setting: value})
            }
    for factor in (1 / 3, 3) if "search_rate" in recipe else ():
        value = recipe["search_rate"] * factor
        changes[f"search_rate = {value:.2g}"] = {"search_rate": value}
    documents, encoder = run.documents("train"), run.model(name).encoder
    for change, arguments in changes.items():
        model = train(documents, [], encoder, seed=run.seeds[0], name=name, **recipe | arguments)
        yield (
            change,
            model if hasattr(model, "explain") else LeaveOneOut.of(model, log_odds=False),
            run,
        )


def _attention_layer() -> Trials:
    run = _finished("sst")
    stored = run.model("FRESH-attention-contiguous")
    given = run.documents("train"), run.documents("tune"), stored.predictor.encoder
    for layer in range(1, 6):
        scorer = SaliencyScorer(replace(stored.scorer.support, attention_layer=layer), "attention")
        parts = {"name": stored.name, "seed": stored.seed, "selector": stored.selector}
        yield (
            f"attention_layer = {layer}",
            train_fresh(*given, scorer=scorer, **parts, **run.training("FRESH")),
            run,
        )


CHOICES: dict[str, Callable[[], Trials]] = {
    "SimpleNet": partial(_of_the_thesis, "SimpleNet", train_simple_net),
    "BNAll": partial(_of_the_thesis, "BNAll", train_bagnets),
    "BNRats": partial(_of_the_thesis, "BNRats", train_bagnets),
    "RS": partial(_of_the_thesis, "RS", train_rationale_search),
    "FRESH": _attention_layer,
}

if unknown := set(sys.argv[1:]) - set(CHOICES):
    sys.exit(f"There is no choice for {unknown.pop()}. Choose from: {', '.join(CHOICES)}.")
print("| system | setting | tune documents | accuracy | Jaccard index |\n|---|---|---|---|---|")
try:
    for name in sys.argv[1:] or CHOICES:
        for change, system, run in CHOICES[name]():
            scores = document_scores(system.explain(run.documents("tune")))
            figures = f"{scores.correct.mean():.3f} | {scores.jaccard.mean():.3f}".replace(
                "nan", "–"
            )
            print(f"| {name} | {change} | {len(scores)} | {figures} |", flush=True)
except InputError as error:
    sys.exit(f"{error} Run `make report` first.")
