"""The house style of figures, and the drawings that several notebooks make."""

import base64
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
import seaborn as sns
from IPython.display import HTML, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

from .colours import colour, palette
from .prose import caption_html


def house_style() -> None:
    matplotlib.rcdefaults()
    warnings.filterwarnings("ignore", "IProgress not found")  # our bars are text
    sns.set_theme(
        style="ticks",
        palette="colorblind",
        font_scale=0.85,
        rc={
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "text.parse_math": False,  # a class may be called "$5"
        },
    )


@contextmanager
def drawing(
    path: Path,
    caption: str,
    mark: str | None,
    columns: int = 1,
    rows: int = 1,
    height: float = 3.1,
    width: float | None = None,
    **sharing: Any,
) -> Iterator[Any]:
    width = width or (6.5 if columns == 1 and height > 2 else 9.5)
    figure = Figure(figsize=(width, height * rows), layout="constrained")
    yield figure.subplots(rows, columns, **sharing)
    if mark:
        figure.suptitle(mark, x=1, ha="right", fontsize=7, color="grey")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path.with_suffix(".png"), dpi=150)
    figure.set_layout_engine("none")  # laid out already
    figure.savefig(path.with_suffix(".pdf"), metadata={"CreationDate": None})
    image = base64.b64encode(path.with_suffix(".png").read_bytes()).decode()
    tag = f'<img data-figure="{escape(path.name)}" alt="{escape(caption)}" '
    tag += f'width="{width * 92:.0f}" src="data:image/png;base64,{image}">'
    display(HTML(tag + caption_html(caption)))


def class_labels(classes: Sequence[str]) -> dict[str, str]:
    """For a figure: the names or, if one is too long or lacks glyphs in the font, numbers."""
    glyphs = get_font(findfont(FontProperties())).get_charmap()
    fit = all(len(name) <= 16 and all(ord(c) in glyphs for c in name) for name in classes)
    return {name: name if fit else f"class {n}" for n, name in enumerate(classes, start=1)}


def diagram(axes: Axes, system: str, steps: Sequence[str], learnt: Sequence[int] = ()) -> None:
    """Boxes and arrows. The `learnt` steps are filled with the system's colour."""
    axes.set(xlim=(-0.5, len(steps) - 0.5), ylim=(-1, 1))
    axes.axis("off")
    boxes = []
    for position, step in enumerate(steps):
        fill = colour(system) + "55" if position in learnt else "white"
        frame = {"boxstyle": "round,pad=0.55", "facecolor": fill, "edgecolor": "#444444"}
        boxes.append(axes.text(position, 0, step, ha="center", va="center", size=9, bbox=frame))
    for left, right in zip(boxes, boxes[1:], strict=False):
        arrow = {"arrowstyle": "->", "color": "#444444", "shrinkA": 7, "shrinkB": 7}
        axes.annotate("", (0, 0.5), (1, 0.5), xycoords=right, textcoords=left, arrowprops=arrow)


def training_curves(axes: Sequence[Axes], models: Sequence[Any]) -> None:
    """Loss, accuracy and, on a third axis, agreement with people, with the range over seeds."""
    curves = pd.DataFrame(row | {"system": m.name} for m in models for row in m.history)
    colours = palette(curves.system)
    third = "tune Jaccard index" if "tune Jaccard index" in curves else "train loss"
    for axis, measure in zip(axes, ["tune loss", "tune accuracy", third], strict=False):
        sns.lineplot(
            curves,
            x="epoch",
            y=measure,
            hue="system",
            palette=colours,
            errorbar=("pi", 100),
            legend=axis is axes[0],
            ax=axis,
        )
        if measure.startswith("tune"):
            count = curves["marked" if measure == third else "documents"].max()
            axis.set_ylabel(f"{measure} (n={count:,})")
        axis.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]


def score_histogram(axes: Axes, scores: np.ndarray, edge: float, system: str, size: float) -> None:
    """A document's scores, with the edge of the bin that is selected."""
    axes.hist(scores, bins=2 * round(1 / size) if size <= 0.2 else 10, color=colour(system))
    axes.axvline(edge, color="black", linestyle="--", label="selected from here")
    axes.set(xlabel="score", ylabel="sentences", title=system)
    axes.margins(y=0.3)  # room for the legend
    axes.locator_params(axis="x", nbins=5)
    axes.locator_params(axis="y", integer=True)
    axes.legend(loc="upper left")


def dots(axes: Axes, table: pd.DataFrame, label: str) -> None:
    """A row for each system: its `value`, between `low` and `high`."""
    for position, (system, row) in enumerate(table.iterrows()):
        axes.plot([row.low, row.high], [position] * 2, color=colour(str(system)))
        axes.plot(row.value, position, "o", color=colour(str(system)))
    axes.set_yticks(range(len(table)), table.index)
    axes.set(xlabel=label, ylim=(len(table) - 0.5, -0.5))


def system_points(axes: Axes, table: pd.DataFrame, x: str, y: str) -> None:
    """A point for each system. A family shares its colour, and its variants differ in shape."""
    shapes: dict[str, Iterator[str]] = defaultdict(lambda: cycle("os^vDPX*<>"))
    for system in sorted(table.index, key=lambda name: (name.partition("-")[0], name)):
        shape, row = next(shapes[colour(system)]), table.loc[system]
        axes.plot(row[x], row[y], shape, color=colour(system), markersize=7, label=system)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=7.5, labelspacing=0.35)
