"""Intervals and paired tests."""

from collections.abc import Callable
from itertools import combinations
from math import nan

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from statsmodels.stats.multitest import multipletests


def seed_margin(values: ArrayLike) -> float:
    """Half the width of the 95% t interval for a mean over seeds."""
    sample = np.asarray(values, dtype=float)
    sample = sample[~np.isnan(sample)]
    if len(sample) < 2:
        return nan
    return float(stats.t.ppf(0.975, len(sample) - 1) * sample.std(ddof=1) / len(sample) ** 0.5)


def document_interval(values: ArrayLike) -> tuple[float, float]:
    """The 95% bootstrap interval for a mean over documents."""
    sample = np.asarray(values, dtype=float)
    sample = sample[~np.isnan(sample)]
    if len(sample) < 2:
        return nan, nan
    result = stats.bootstrap(
        [sample], np.mean, n_resamples=2000, batch=200, method="percentile", rng=0
    )
    return float(result.confidence_interval.low), float(result.confidence_interval.high)


def paired_permutation(first: ArrayLike, second: ArrayLike) -> float:
    """Two-sided p for a mean difference of zero, from 9,999 random swaps within pairs."""
    differences = np.asarray(first, dtype=float) - np.asarray(second, dtype=float)
    differences = differences[~np.isnan(differences) & (differences != 0)]
    if len(differences) < 2:
        return 1.0
    if len(differences) <= 13:  # few enough to try every swap
        return float(
            stats.permutation_test([differences], np.mean, permutation_type="samples").pvalue
        )
    generator = np.random.default_rng(0)  # a swap flips a sign, which is much faster than SciPy's

    def swapped(size: tuple[int, ...]) -> np.ndarray:
        return (generator.integers(2, size=size, dtype=np.int8) * 2 - 1) * differences

    return float(stats.monte_carlo_test(differences, swapped, np.mean, batch=1000).pvalue)


def mcnemar(first: ArrayLike, second: ArrayLike) -> float:
    """Exact two-sided p that two classifiers are right equally often, given who is right where."""
    a, b = np.asarray(first, dtype=bool), np.asarray(second, dtype=bool)
    differing = int((a != b).sum())
    return float(stats.binomtest(int((a & ~b).sum()), differing).pvalue) if differing else 1.0


def holm(p_values: ArrayLike) -> np.ndarray:
    """p-values corrected for the number of tests."""
    p = np.asarray(p_values, dtype=float)
    return multipletests(p, method="holm")[1] if len(p) else p


def pairwise(
    by_document: pd.DataFrame, test: Callable[[ArrayLike, ArrayLike], float] = paired_permutation
) -> pd.DataFrame:
    """Test every pair of columns (systems) over the rows (documents), with Holm's correction."""
    rows = [
        (a, b, (by_document[a] * 1.0 - by_document[b]).mean(), test(by_document[a], by_document[b]))
        for a, b in combinations(by_document.columns, 2)
    ]
    table = pd.DataFrame(rows, columns=["first", "second", "difference", "p"])
    return table.assign(p_holm=holm(table["p"]))
