"""Sentences and tables that are computed from results. Whatever they quote stays text."""

from collections.abc import Sequence
from html import escape

import pandas as pd
from IPython.display import HTML, display

from ..metrics.significance import seed_margin
from ..types import Document, Explanation
from .highlights import comparison_html


def say(*sentences: str, notice: bool = False) -> None:
    style = "background:#E69F0033;padding:.4em .8em;border-radius:4px" if notice else ""
    text = escape(" ".join(sentence for sentence in sentences if sentence))
    display(HTML(f'<p class="mathjax_ignore" style="{style}">{text}</p>'))


def link(text: str, page: str) -> None:
    display(HTML(f'<p><a href="{escape(page)}">{escape(text)}</a></p>'))


def show(table: pd.DataFrame, caption: str = "", wordy: bool = False) -> None:
    """A whole table, to three decimals. A `wordy` table wraps its cells."""
    with pd.option_context("display.max_colwidth", None):
        html = table.rename_axis(columns=[None] * table.columns.nlevels).to_html(
            float_format=number,
            na_rep="–",
            border=0,
            classes="wordy" if wordy else None,
            index=not isinstance(table.index, pd.RangeIndex),
            index_names=False,
        )
    display(HTML(caption_html(caption) + html))


def caption_html(caption: str) -> str:
    return f'<p style="font-size:.88em;opacity:.8;margin:.5em 0">{escape(caption)}</p>'


def compare(document: Document, explanations: Sequence[Explanation]) -> None:
    display(HTML(comparison_html(document, explanations)))


def number(value: float) -> str:
    if value == round(value) and abs(value) > 1:
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 3 else f"{value + 0:.3f}".replace("-0.000", "0.000")


def with_margin(values: pd.Series) -> str:
    """A mean over seeds, and its 95% interval if there are several."""
    mean, margin = values.mean(), seed_margin(values)
    if pd.isna(mean):
        return "–"
    digits = 1 if abs(mean) >= 3 else 3
    return f"{mean:.{digits}f}" + ("" if pd.isna(margin) else f" ± {margin:.{digits}f}")


def over_seeds(
    metrics: pd.DataFrame, names: Sequence[str], split: str = "test", subset: str = "all"
) -> pd.DataFrame:
    """Systems x metrics, as means with intervals. Metrics that are undefined here are left out."""
    rows = metrics[
        (metrics.split == split) & (metrics.subset == subset) & metrics.metric.isin(names)
    ]
    table = rows.groupby(["system", "metric"], sort=False).value.agg(with_margin).unstack()
    present = [name for name in names if name in table]
    return table.reindex(index=rows.system.unique(), columns=present).fillna("–")
