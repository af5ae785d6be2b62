"""From explanations to a row for each document, and from there to the rows of `metrics.csv`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..selection import at_random
from ..types import Explanation
from .agreement import agreement, graded_agreement, word_agreement
from .classification import by_class, classification
from .significance import document_interval

COLUMNS = ["system", "split", "subset", "metric", "seed", "value"]
HEADLINE = ["accuracy", "jaccard", "completeness", "incompleteness", "lao", "n_rationales_mean"]
SIZES = [f"n_rationales_{name}" for name in ("mean", "median", "mode", "min", "max")]
SHARED = "seeds_share_a_transformer"  # recorded as 1 for a system whose seeds are not independent
_MAIN = ["FE", "LOO", "BNAll", "BNRats", "RS", "Lei-topk", "Bastings-topk", "FRESH-attention-topk"]
_KEYS = ["system", "seed", "split", "id", "label", "prediction", "correct", "probability"]


def document_scores(explanations: Sequence[Explanation]) -> pd.DataFrame:
    """A row for each explanation: its size, and its agreement with people."""
    generator = np.random.default_rng(explanations[0].seed)
    rows = []
    for each in explanations:
        document, human = each.document, each.document.rationale
        control = np.flatnonzero(at_random(len(document), len(each.selected), generator))
        rows.append(
            {
                "system": each.system,
                "seed": each.seed,
                "split": document.split,
                "id": document.id,
                "label": document.label,
                "prediction": each.prediction,
                "correct": each.prediction == document.label,
                "probability": each.probability,
                "n_rationales": len(each.selected),
                "share_selected": len(each.selected) / len(document),
                **agreement(each.selected, human),
                **{f"{name}_random": value for name, value in agreement(control, human).items()},
                **graded_agreement(each),
                **word_agreement(document, each.spans()),
            }
        )
    return pd.DataFrame(rows)


def tidy(
    values: Mapping[str, float], system: str, seed: int, split: str | None, subset: str = "all"
) -> pd.DataFrame:
    rows = [(system, split, subset, name, seed, value) for name, value in values.items()]
    return pd.DataFrame(rows, columns=COLUMNS).dropna(subset="value")


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """Means over all documents, over right and wrong predictions, and over each class."""
    tables = []
    for (system, seed, split), rows in scores.groupby(["system", "seed", "split"], sort=False):
        subsets = {"all": rows, "correct": rows[rows.correct], "incorrect": rows[~rows.correct]}
        subsets |= {f"class {label}": part for label, part in rows.groupby("label")}
        for subset, part in subsets.items():
            values = part.drop(columns=[*_KEYS, "n_rationales"]).mean().to_dict()
            values |= {"n_documents": len(part), "n_rationales_mean": part.n_rationales.mean()}
            values |= {"n_annotated": part.jaccard.count()}
            values |= {"n_deleted_from": part.flip_rate.count()} if "flip_rate" in part else {}
            if subset == "all":
                values |= count_statistics(part.n_rationales)
            if subset not in ("correct", "incorrect"):
                values["accuracy"] = part.correct.mean()
            tables.append(tidy(values, system, seed, split, subset))
    return pd.concat(tables, ignore_index=True)


def count_statistics(counts: pd.Series) -> dict[str, float]:
    values = counts.agg(["mean", "median", "min", "max"]).to_dict() | {"mode": counts.mode()[0]}
    values = {f"n_rationales_{name}": value for name, value in values.items()}
    return values | {"n_empty_rationale_sets": (counts == 0).sum()}


def classification_metrics(models: Iterable[Any], documents: Sequence[Any]) -> pd.DataFrame:
    tables = []
    for model in models:
        probabilities, targets = model.predict(documents), model.targets(documents).numpy()
        values = classification(probabilities, targets)
        values |= by_class(probabilities, targets, model.classes) | {"n_documents": len(documents)}
        tables.append(tidy(values, model.name, model.seed, documents[0].split))
    return pd.concat(tables, ignore_index=True)


def count_behind(measure: str) -> str:
    """The metric that says how many documents a measure is taken on."""
    if measure.endswith(("_area", "_gap")):
        return "n_traced"
    if measure.startswith(("lao", "sufficiency", "flip_rate", "judged")):
        return "n_deleted_from"
    of_agreement = (
        "jaccard",
        "completeness",
        "incompleteness",
        "auprc",
        "weighted_jaccard",
        "search",
        "word_f1",
    )
    return "n_annotated" if measure.startswith(of_agreement) else "n_documents"


def means(metrics: pd.DataFrame, split: str = "test", subset: str = "all") -> pd.DataFrame:
    """Systems x metrics, averaged over seeds."""
    rows = metrics[(metrics.split == split) & (metrics.subset == subset)]
    return rows.pivot_table("value", "system", "metric", sort=False)


def by_document(scores: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Documents x systems, averaged over seeds."""
    values = scores["correct" if measure == "accuracy" else measure].astype(float)
    return values.groupby([scores.id, scores.system], sort=False).mean().unstack()


def intervals(scores: pd.DataFrame, measure: str, systems: Sequence[str]) -> pd.DataFrame:
    """Each system's mean, with its 95% interval over documents."""
    table = by_document(scores, measure)
    rows = [(table[s].mean(), *document_interval(table[s]), table[s].count()) for s in systems]
    return pd.DataFrame(rows, list(systems), ["value", "low", "high", "documents"])


def main_systems(names: Sequence[str]) -> list[str]:
    """One system of each family, a new method's included, and EvidenceNet last."""
    families = {name.partition("-")[0] for name in _MAIN} | {"EvidenceNet"}
    usual = ["FE-fixed" if name == "FE" and name not in names else name for name in _MAIN]
    new = [name for name in names if name.partition("-")[0] not in families]
    ours = "EvidenceNet-phrases", "EvidenceNet-weak", "EvidenceNet"
    return [name for name in (*usual, *new, *ours) if name in names]
