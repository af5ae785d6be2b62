"""The figures that others published. They are quoted, never computed here."""

from collections.abc import Sequence

import pandas as pd

from .display.prose import digits_for, number, over_seeds
from .folders import resource
from .metrics.tables import count_behind

QUOTED = "(quoted)"
LECTURE = {  # each corpus's name there, and the measure that we set beside it
    "movies": ("Movies", "accuracy"),
    "sst": ("SST", "accuracy"),
    "ag-news": ("AGNews", "accuracy"),
    "evidence-inference": ("EvInf", "macro_f1"),
    "multirc": ("MultiRC", "macro_f1"),
}
_EXPLAINED_BY = {"LinearSVC": "FE", "SimpleNet": "LOO"}


def published(table: str | int) -> pd.DataFrame:
    """The rows of one table, such as 13 in the thesis or "performance" in the lecture."""
    rows = pd.read_csv(resource("published.csv"), dtype={"table": str}).fillna({"note": ""})
    return rows[rows.table == str(table)]


def quoted(*tables: str | int, split: str = "test", subset: str = "all") -> pd.DataFrame:
    """Systems x metrics. Where tables disagree, the first one named counts."""
    rows = pd.concat(map(published, tables))
    rows = rows[(rows.split == split) & (rows.subset == subset)]
    classified = rows[rows.metric == "accuracy"]  # a post-hoc system's accuracy is its classifier's
    rows = pd.concat([rows, classified.assign(system=classified.system.replace(_EXPLAINED_BY))])
    return rows.pivot_table("value", "system", "metric", aggfunc="first", sort=False)


def beside(
    metrics: pd.DataFrame,
    names: Sequence[str],
    tables: Sequence[str | int],
    split: str = "test",
    subset: str = "all",
) -> pd.DataFrame:
    """Our means over seeds, each followed by the row that `tables` print for that system."""
    ours = over_seeds(metrics, names, split, subset)
    theirs = quoted(*tables, split=split, subset=subset) if tables else pd.DataFrame()
    theirs = theirs.reindex(columns=ours.columns)
    rows = {}
    for system, row in ours.iterrows():
        rows[system] = row
        if system in theirs.index and theirs.loc[system].notna().any():
            rows[f"{system} {QUOTED}"] = pd.Series(
                {m: number(v, digits_for(m)) for m, v in theirs.loc[system].dropna().items()}
            )
    table = pd.DataFrame(rows, index=ours.columns).T.fillna("–")
    counts = metrics[(metrics.split == split) & (metrics.subset == subset)]
    return table.rename(columns=lambda metric: _heading(metric, counts))


def _heading(metric: str, rows: pd.DataFrame) -> str:
    """With the number of documents that our figures in this column rest on."""
    name = metric.replace("n_rationales", "selected,").replace("_", " ").removeprefix("n ")
    measured = rows.system.isin(rows.system[rows.metric == metric])
    counts = rows.value[measured & (rows.metric == count_behind(metric))]
    if counts.empty or metric == "n_documents":
        return name
    return f"{name} (n={'–'.join(f'{n:,.0f}' for n in sorted({counts.min(), counts.max()}))})"


def class_table(metrics: pd.DataFrame, tables: Sequence[str | int]) -> pd.DataFrame:
    """Precision, recall and F1, with a row for each system and class."""
    kinds = ["precision", "recall", "f1"]
    names = [name for name in metrics.metric.unique() if name.partition("_")[0] in kinds]
    wide = beside(metrics, names, tables)
    wide.columns = pd.MultiIndex.from_tuples([tuple(name.split("_", 1)) for name in names])
    return wide.stack()[kinds]


def beside_lecture(metrics: pd.DataFrame, corpus: str) -> pd.DataFrame:
    """The test score with its range over seeds and, on the lecture's corpora, what it prints."""
    name, measure = LECTURE.get(corpus, (None, "accuracy"))
    tested = metrics.query("split == 'test' and subset == 'all'")
    rows = tested[tested.metric == measure]
    ours = rows.groupby("system", sort=False).value.agg(["mean", "min", "max"])
    table = pd.DataFrame({f"{_heading(measure, tested)}, and its range": _with_range(ours, 3)})
    if name:
        theirs = quoted("performance", split="unstated", subset=name)
        printed = theirs[["score", "score_min", "score_max"]].dropna()
        table[f"Jain et al. {QUOTED}"] = _with_range(printed, 2)
    return table.fillna("–")


def beside_others(metrics: pd.DataFrame, benchmark: str) -> pd.DataFrame:
    """Our figures on "eraser" or "hatexplain", above those that others published for it."""
    names = ["accuracy", "macro_f1", "token_f1", "iou_f1", "token_auprc", "token_f1_given_size"]
    theirs = quoted(benchmark).map(number, na_action="ignore").add_suffix(f" {QUOTED}", axis=0)
    table = pd.concat([over_seeds(metrics, names, benchmark), theirs])
    return table.fillna("–").rename(columns=lambda name: name.replace("_", " "))


def _with_range(table: pd.DataFrame, digits: int) -> pd.Series:
    return table.apply(lambda row: "{0:.{3}f} ({1:.{3}f}–{2:.{3}f})".format(*row, digits), axis=1)
