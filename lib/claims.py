"""The thesis's figures and claims, each with a verdict computed from a run."""

from collections.abc import Iterable
from itertools import combinations, product

import pandas as pd

from .display.prose import with_margin
from .metrics.significance import document_interval, seed_margin
from .metrics.tables import by_document, means
from .published import quoted

METHODS = ("FE", "LOO", "BNAll", "BNRats", "RS")
_MEASURES = ("accuracy", "jaccard", "completeness", "incompleteness", "lao")


def figures(metrics: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    printed, rows = quoted(13, 2), {}
    overall = metrics[(metrics.split == "test") & (metrics.subset == "all")]
    for system, measure in product(METHODS, _MEASURES):
        ours = overall[(overall.system == system) & (overall.metric == measure)].value
        theirs = printed.loc[system, measure]
        low, high = document_interval(by_document(scores, measure)[system])
        if abs(ours.mean() - theirs) <= seed_margin(ours):
            verdict = "within seed noise"
        elif low <= theirs <= high:
            verdict = "within document noise"
        else:
            verdict = "ours is higher" if ours.mean() > theirs else "ours is lower"
        rows[system, measure] = theirs, with_margin(ours), verdict
    return pd.DataFrame(
        rows.values(), pd.MultiIndex.from_tuples(rows), ["quoted", "ours", "verdict"]
    )


def claims(
    metrics: pd.DataFrame, tests: dict[str, pd.DataFrame], overlaps: pd.DataFrame
) -> pd.DataFrame:
    """`tests` holds the paired tests of each measure. "Beats" means significantly, after Holm."""
    result = means(metrics)
    models, methods = METHODS[2:], METHODS[:2]

    def beats(measure: str, first: str, second: str) -> bool:
        p = tests[measure].set_index(["first", "second"]).p_holm
        significant = p.get((first, second), p.get((second, first))) < 0.05
        return significant and result[measure][first] > result[measure][second]

    def listed(measure: str, systems: Iterable[str] = METHODS) -> str:
        return ", ".join(f"{system} {result[measure][system]:.3f}" for system in systems)

    accuracy, jaccard, lao = (
        result[measure][list(METHODS)] for measure in ("accuracy", "jaccard", "lao")
    )
    fall = (means(metrics, subset="correct") - means(metrics, subset="incorrect")).jaccard[
        list(METHODS)
    ]
    closest = max(combinations(METHODS, 2), key=lambda pair: overlaps.loc[pair])
    rows = [
        ("BNAll is the most accurate.", accuracy.idxmax() == "BNAll", listed("accuracy")),
        ("RationaleSearch is the least accurate.", accuracy.idxmin() == "RS", listed("accuracy")),
        (
            "The three self-explaining models beat FE and LOO on the Jaccard index.",
            all(beats("jaccard", a, b) for a, b in product(models, methods)),
            listed("jaccard"),
        ),
        (
            "Those three share first place on it.",
            not any(beats("jaccard", a, b) for a, b in product(models, models) if a != b),
            listed("jaccard", models),
        ),
        (
            "Every method scores above Random on it.",
            jaccard.min() > result.jaccard.Random,
            listed("jaccard", [jaccard.idxmin(), "Random"]),
        ),
        (
            "No method misses less of the human rationale than Random.",
            result.incompleteness[list(METHODS)].min() >= result.incompleteness.Random,
            listed("incompleteness", [*METHODS, "Random"]),
        ),
        (
            "BNRats has the highest leave-all-out, and BNAll the lowest.",
            (lao.idxmax(), lao.idxmin()) == ("BNRats", "BNAll"),
            listed("lao"),
        ),
        (
            "Word lists by weight do better than lists by frequency.",
            result.jaccard["FE"] > result.jaccard["FE-custom"],
            listed("jaccard", ["FE", "FE-custom"]),
        ),
        (
            "Right predictions get more human-like rationales than wrong ones.",
            (fall > 0).all(),
            f"the Jaccard index is {fall.min():.3f} to {fall.max():.3f} higher",
        ),
        (
            "BNAll and BNRats overlap the most.",
            set(closest) == {"BNAll", "BNRats"},
            f"{' and '.join(closest)}: {overlaps.loc[closest]:.3f}",
        ),
    ]
    verdicts = [(claim, "holds" if holds else "does not hold", why) for claim, holds, why in rows]
    return pd.DataFrame(verdicts, columns=["claim", "verdict", "ours"])
