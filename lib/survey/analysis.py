"""The tables of the user study, from tidy responses."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..metrics.agreement import agreement
from ..metrics.significance import holm
from .answers import Collected
from .key import HUMAN
from .statistics import contrast, estimate

VERDICTS = ["correct", "incorrect", "needs more"]


@dataclass(frozen=True)
class Analysis:
    excluded: list[str]  # the participants who failed the sanity check
    blind: pd.DataFrame
    quality: pd.DataFrame
    annotations: pd.DataFrame


def analyse(collected: Collected, exclude: bool = True) -> Analysis:
    responses = collected.responses
    failed = responses[(responses.task == "sanity") & (responses.answer == "fail")].participant
    excluded = sorted(set(failed)) if exclude else []
    kept = responses[~responses.participant.isin(excluded)]
    blind, quality = kept[kept.task == "blind"], kept[kept.task == "quality"]
    correct = blind.answer == blind.label
    blind = blind.assign(
        model=(blind.prediction == blind.label).map({True: "model right", False: "model wrong"}),
        correct=correct,
        agrees=blind.answer == blind.prediction,
        abstains=blind.answer.isna(),
        verdict=correct.map({True: "correct", False: "incorrect"}).mask(
            blind.answer.isna(), "needs more"
        ),
        confidence=blind.confidence.astype(float),
        readability=blind.readability.astype(float),
    )
    quality = quality.assign(correct=quality.answer == "working")
    return Analysis(excluded, blind, quality, _annotation_scores(collected, excluded))


def verdict_counts(blind: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Table 19 (by model outcome) and Table 32 (by outcome and system)."""
    counts = pd.crosstab([blind[column] for column in by], blind.verdict)
    counts = counts.reindex(columns=VERDICTS, fill_value=0)
    return counts.assign(answers=counts.sum(axis=1))


def estimates(rows: pd.DataFrame, outcome: str, by: list[str]) -> pd.DataFrame:
    """A mean and its clustered interval for each group. With `correct` by system, Table 33."""
    groups = rows.groupby(by)
    return groups.apply(estimate, outcome).assign(answers=groups.size())


def against_human(blind: pd.DataFrame) -> pd.DataFrame:
    """Each system's share of correct answers less human rationales', on right predictions."""
    rows = blind[blind.model == "model right"]
    systems = sorted(set(rows.system) - {HUMAN}) if HUMAN in set(rows.system) else []
    contrasts = {system: contrast(rows, "correct", system, HUMAN) for system in systems}
    table = pd.DataFrame(contrasts, index=["difference", "low", "high", "p"]).T
    return table.assign(p_holm=pd.Series(holm(table.p.dropna()), table.p.dropna().index))


def _annotation_scores(collected: Collected, excluded: list[str]) -> pd.DataFrame:
    """Each re-annotation against the original (Tables 10 and 31), and systems against it (17)."""
    rows = []
    for participant, item, supporting, opposing in collected.annotations:
        if participant in excluded:
            continue
        common: dict[str, Any] = {"participant": participant, "document": item.document}
        original = {"system": "rAR", "reference": HUMAN, "n_reference": len(item.reference or ())}
        rows.append(
            common
            | original
            | {"n_rationales": len(supporting)}
            | agreement(supporting, item.reference)
        )
        for system, selected in item.selections.items():
            model = "model right" if item.predictions[system] == item.label else "model wrong"
            for name, reference in ("rAR", supporting), ("rAAR", opposing):
                own = {"system": system, "reference": name, "model": model}
                rows.append(common | own | agreement(selected, reference))
    return pd.DataFrame(rows)
