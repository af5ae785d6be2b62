"""Whether a rationale is what the classifier used, found out by deleting text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..selection import at_random, best, budget
from ..types import Classifier, Explanation, Floats, Mask

SHARES = (0.0, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0)


def faithfulness(
    classifier: Classifier, explanations: Sequence[Explanation], seed: int = 0
) -> pd.DataFrame:
    """A row for each document, on the probability p of its predicted class.

    lao              |p - p without the rationale|, the thesis's leave-all-out
    lao_signed       the same with its sign; higher is better
    lao_normalised   signed, over the mean fall when whole documents are deleted; higher is better
    sufficiency      p - p on the rationale alone (leave-all-in); lower is better
    flip_rate        1 if deleting the rationale changes the class; higher is better

    Columns that end in `_random` hold the same for a random selection of equal size.
    """
    generator = np.random.default_rng(seed)
    masks = []
    for explanation in explanations:
        own = explanation.document.mask(explanation.selected)
        control = at_random(len(own), own.sum(), generator)
        masks.append(np.array([own & False, ~own, own, ~control, control]))
    outputs = np.array(_predict(classifier, explanations, masks))
    predicted = _predicted(classifier, explanations)
    whole = np.array([explanation.probability for explanation in explanations])
    falls = whole[:, None] - outputs[np.arange(len(outputs)), :, predicted]
    scale = falls[:, 0].mean()
    columns: dict[str, Floats] = {}
    for suffix, without, only in [("", 1, 2), ("_random", 3, 4)]:
        columns |= {
            f"lao{suffix}": np.abs(falls[:, without]),
            f"lao_signed{suffix}": falls[:, without],
            f"lao_normalised{suffix}": falls[:, without] / (scale if scale > 0 else np.nan),
            f"sufficiency{suffix}": falls[:, only],
            f"flip_rate{suffix}": (outputs[:, without].argmax(axis=1) != predicted).astype(float),
        }
    return pd.DataFrame(columns)


def curves(
    classifier: Classifier, explanations: Sequence[Explanation], seed: int = 0
) -> pd.DataFrame:
    """The mean p as the best-scored units are deleted, or inserted into an empty document.

    A faithful ranking falls faster than a random one under deletion, and rises faster under
    insertion. The index is the share of the units.
    """
    generator = np.random.default_rng(seed)
    masks = []
    for explanation in explanations:
        rows = []
        for scores in explanation.scores, generator.random(len(explanation.scores)):
            top = np.array([best(scores, budget(share, len(scores))) for share in SHARES])
            rows += [~top, top]
        masks.append(np.concatenate(rows))
    outputs = np.array(_predict(classifier, explanations, masks))
    means = outputs[np.arange(len(outputs)), :, _predicted(classifier, explanations)].mean(axis=0)
    names = ["deletion", "insertion", "deletion_random", "insertion_random"]
    return pd.DataFrame(means.reshape(4, -1).T, pd.Index(SHARES, name="share"), names)


def linearity(
    classifier: Classifier, explanations: Sequence[Explanation], most: int = 5
) -> pd.DataFrame:
    """Deleting a rationale's best units together, against the sum of deleting each alone.

    Leave-one-out assumes that the two are equal. Rationales of under two units test nothing.
    """
    usable = [explanation for explanation in explanations if len(explanation.selected) > 1]
    masks = []
    for explanation in usable:
        units = sorted(explanation.selected, key=lambda unit: -explanation.scores[unit])[:most]
        groups = [units, *([unit] for unit in units)]
        masks.append(np.array([~explanation.document.mask(group) for group in groups]))
    rows = []
    outputs = _predict(classifier, usable, masks) if usable else []
    for explanation, output in zip(usable, outputs, strict=True):
        falls = explanation.probability - output[:, _predicted(classifier, [explanation])[0]]
        rows.append((falls[0], falls[1:].sum()))
    return pd.DataFrame(rows, columns=["together", "summed"], dtype=float)


def _predict(
    classifier: Classifier, explanations: Sequence[Explanation], masks: Sequence[Mask]
) -> list[Floats]:
    outputs = classifier.predict([explanation.document for explanation in explanations], masks)
    return np.split(outputs, np.cumsum([len(rows) for rows in masks]))[:-1]


def _predicted(classifier: Classifier, explanations: Sequence[Explanation]) -> np.ndarray:
    return np.array([classifier.classes.index(each.prediction) for each in explanations])
