"""Intervals, tests and sample sizes for answers that cluster by participant and by document."""

import math

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.power import NormalIndPower
from statsmodels.stats.proportion import proportion_confint, proportion_effectsize
from statsmodels.stats.sandwich_covariance import cov_cluster_2groups


def _clustered(rows: pd.DataFrame, outcome: str, design: np.ndarray) -> tuple[float, float, int]:
    """The last coefficient of a linear fit, its variance, and the degrees of freedom.

    The two-way estimate is unsteady with few clusters, so the largest of it, the one-way
    estimates and the ordinary one is taken.
    """
    groups = [pd.factorize(rows[column])[0] for column in ("participant", "document")]
    freedom = int(min(group.max() for group in groups))
    fit = OLS(rows[outcome].to_numpy(float), design).fit()
    if freedom < 1 or fit.df_resid < 1:
        return fit.params[-1], math.nan, 0
    variances = [
        matrix[-1, -1] for matrix in (*cov_cluster_2groups(fit, *groups), fit.cov_params())
    ]
    return fit.params[-1], max(variances), freedom


def estimate(rows: pd.DataFrame, outcome: str) -> pd.Series:
    """A mean with its 95% interval. For a share, a Wilson interval on the effective sample size."""
    rows = rows.dropna(subset=outcome)
    result = dict.fromkeys(["value", "low", "high"], math.nan)
    if len(rows):
        _, variance, freedom = _clustered(rows, outcome, np.ones((len(rows), 1)))
        result["value"] = mean = rows[outcome].astype(float).mean()
        critical = stats.t.ppf(0.975, freedom) if freedom else math.nan
        if freedom and rows[outcome].dtype == bool:
            # If all answers agree, nothing shows how they cluster: count the clusters.
            effective = mean * (1 - mean) / variance if 0 < mean < 1 else freedom + 1
            alpha = 2 * stats.norm.sf(critical)
            result["low"], result["high"] = proportion_confint(
                mean * effective, effective, alpha, "wilson"
            )
        else:
            margin = critical * variance**0.5
            result["low"], result["high"] = mean - margin, mean + margin
    return pd.Series(result)


def contrast(rows: pd.DataFrame, outcome: str, system: str, reference: str) -> pd.Series:
    """One system's mean less another's, with its 95% interval and two-sided p."""
    rows = rows[rows.system.isin([system, reference])]
    design = np.column_stack([np.ones(len(rows)), rows.system == system])
    difference, variance, freedom = _clustered(rows, outcome, design)
    error = variance**0.5 if variance > 1e-12 else math.nan
    margin = stats.t.ppf(0.975, freedom) * error
    p = 2 * stats.t.sf(abs(difference) / error, freedom)
    return pd.Series(
        {"difference": difference, "low": difference - margin, "high": difference + margin, "p": p}
    )


def participants_needed(
    baseline: float,
    effect: float,
    questions: int,
    documents: int,
    by_participant: float = 0.05,
    by_document: float = 0.1,
) -> float:
    """For 80% power to tell a share of `baseline` from `baseline + effect`, at the 5% level.

    Each participant answers `questions` in each condition, drawn from `documents`. The last two
    arguments are the correlations between answers of one participant, and on one document.
    Infinite if no number of people can make up for so few documents.
    """
    size = abs(proportion_effectsize(baseline + effect, baseline))
    independent = NormalIndPower().solve_power(size, alpha=0.05, power=0.8)
    room = 1 - independent * by_document / documents
    inflation = 1 + (questions - 1) * by_participant - by_document
    return math.ceil(independent * inflation / room / questions) if room > 0 else math.inf
