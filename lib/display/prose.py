"""Sentences and tables that are computed from results. Whatever they quote stays text."""

from collections.abc import Callable, Sequence
from html import escape
from inspect import getsource
from typing import Any

import pandas as pd
from IPython.display import HTML, Markdown, display

from ..metrics.significance import holm, paired_permutation, seed_margin
from ..metrics.tables import SHARED, by_document
from ..types import Document, Explanation
from .highlights import comparison_html

ANSWER_OPENS = '<details><summary style="cursor:pointer">Show the answer</summary>'


def say(*sentences: str, notice: bool = False) -> None:
    style = "background:#E69F0033;padding:.4em .8em;border-radius:4px" if notice else ""
    text = escape(" ".join(sentence for sentence in sentences if sentence))
    display(HTML(f'<p class="mathjax_ignore" style="{style}">{text}</p>'))


def show(table: pd.DataFrame, caption: str = "", wordy: bool = False) -> None:
    """A whole table, to three decimals, less its empty columns. A `wordy` one wraps its cells."""
    note = caption_html(footnote(table)) if footnote(table) else ""
    display(HTML(caption_html(caption) + _table_html(table, wordy) + note))


def answer(*sentences: str, table: pd.DataFrame | None = None) -> None:
    """An exercise's answer, folded away until it is asked for."""
    shown = "" if table is None else _table_html(table)
    shown += f'<p class="mathjax_ignore">{escape(" ".join(sentences))}</p>'
    display(HTML(f"{ANSWER_OPENS}{shown}</details>"))


def show_code(function: Callable[..., Any]) -> None:
    """A function of `lib`, as it stands there."""
    display(Markdown(f"```python\n{getsource(function)}```"))


def _table_html(table: pd.DataFrame, wordy: bool = False) -> str:
    table = table.dropna(axis=1, how="all") if len(table) else table
    with pd.option_context("display.max_colwidth", None):
        return table.rename_axis(columns=[None] * table.columns.nlevels).to_html(
            formatters=[_column_format(column) for _, column in table.items()],
            na_rep="–",
            border=0,
            classes=["tex2jax_ignore", "mathjax_ignore", *(["wordy"] if wordy else [])],
            index=not isinstance(table.index, pd.RangeIndex),
            index_names=False,
        )


def _column_format(column: pd.Series) -> Callable[[Any], str]:
    """One number of decimals for a whole column."""
    if not pd.api.types.is_float_dtype(column):
        return lambda value: number(value) if isinstance(value, float) else str(value)
    size = column.abs().max()
    digits = 3 if not size > 2.5 else 0 if (column.dropna() % 1 == 0).all() else 2
    return lambda value: number(value, digits)


def caption_html(caption: str) -> str:
    return f'<p style="font-size:.88em;opacity:.8;margin:.5em 0">{escape(caption)}</p>'


def compare(document: Document, explanations: Sequence[Explanation]) -> None:
    display(HTML(comparison_html(document, explanations)))


def number(value: float, digits: int = 3) -> str:
    return f"{value:z,.{digits}f}"


def leader(scores: pd.DataFrame, measure: str, systems: Sequence[str]) -> str:
    """Which system has the highest mean, and which others it cannot be told from."""
    table = by_document(scores, measure)[list(systems)].dropna(how="all")
    first, *others = table.mean().sort_values(ascending=False).index
    p = holm([paired_permutation(table[first], table[other]) for other in others])
    level = [other for other, value in zip(others, p, strict=True) if value >= 0.05]
    name = {"jaccard": "Jaccard index"}.get(measure, measure.replace("_", " "))
    found = f"On {len(table):,} test documents, {first} has the highest {name}"
    found += f" ({table[first].mean():.3f})"
    if not level:
        return f"{found}, and a paired test puts it ahead of every other."
    rest = "any other" if level == others else ", ".join(level)
    return f"{found}, but a paired test cannot tell it from {rest}."


def digits_for(metric: str) -> int:
    """Counts need one decimal, and shares three."""
    return 1 if metric.startswith("n_") else 3


def with_margin(values: pd.Series, digits: int = 3) -> str:
    """A mean over seeds, and its 95% interval if there are several."""
    mean, margin = values.mean(), seed_margin(values)
    return number(mean, digits) + ("" if pd.isna(margin) else f" ± {number(margin, digits)}")


def over_seeds(
    metrics: pd.DataFrame, names: Sequence[str], split: str = "test", subset: str = "all"
) -> pd.DataFrame:
    """Systems x metrics, as means with intervals. Metrics that are undefined here are left out."""
    rows = metrics[
        (metrics.split == split) & (metrics.subset == subset) & metrics.metric.isin(names)
    ]
    columns = {
        name: found.groupby("system").value.agg(with_margin, digits_for(name))
        for name in names
        if len(found := rows[rows.metric == name])
    }
    table = pd.DataFrame(columns, index=rows.system.unique()).fillna("–")
    shared = table.index.isin(metrics.system[metrics.metric == SHARED])
    table[shared] = table[shared].replace(r"(± .*)", r"\1†", regex=True)
    return table


def footnote(table: pd.DataFrame) -> str:
    """What the mark that `over_seeds` may have left means."""
    marked = table.map(lambda cell: isinstance(cell, str) and "±" in cell and cell.endswith("†"))
    note = "† These seeds share one fine-tuned transformer, so the interval is too narrow."
    return note if marked.any(axis=None) else ""
