"""The page about one corpus and its model. The notebook `model_check` works out what it shows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..types import Explanation
from .colours import class_colours
from .highlights import template

_MOST_ROWS = 20  # of the confusion matrix


@dataclass(frozen=True)
class Matrix:
    rows: list[str | None]
    columns: list[str | None]
    cells: dict[tuple[str | None, str | None], list[Explanation]]  # by label and prediction


def model_page(
    classes: Sequence[str],
    tested: Sequence[Explanation],
    unlabelled: Sequence[Explanation],
    **sections: Any,
) -> str:
    return template("model.html").render(
        colours=class_colours(classes),
        matrix=_matrix(classes, tested),
        unlabelled=unlabelled,
        unlabelled_counts=Counter(each.prediction for each in unlabelled).most_common(),
        **sections,
    )


def _matrix(classes: Sequence[str], tested: Sequence[Explanation]) -> Matrix:
    errors = Counter(e.document.label for e in tested if e.prediction != e.document.label)
    shown = set(sorted(classes, key=lambda label: -errors[label])[:_MOST_ROWS])
    cells: dict[tuple[str | None, str | None], list[Explanation]] = defaultdict(list)
    for each in tested:
        if each.document.label in shown:
            cells[each.document.label, each.prediction].append(each)
    predicted = shown | {prediction for _, prediction in cells}
    return Matrix(
        [label for label in classes if label in shown],
        [label for label in [*classes, None] if label in predicted],
        dict(cells),
    )
