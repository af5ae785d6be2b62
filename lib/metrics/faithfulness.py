"""Whether a rationale is what the classifier used, found out by deleting text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..selection import at_random
from ..types import Classifier, Explanation, Floats, Mask, per_document
from .classification import decided


def faithfulness(
    classifier: Classifier, explanations: Sequence[Explanation], seed: int = 0
) -> pd.DataFrame:
    """A row for each document, on the probability p of its predicted class.

    lao              |p - p without the rationale|, the thesis's leave-all-out
    lao_signed       the same with its sign; higher is better
    lao_normalised   signed, over the mean fall when whole documents are deleted; higher is better
    sufficiency      p - p on the rationale alone (leave-all-in); lower is better
    flip_rate        1 if deleting the rationale changes the class, or leaves none; higher is better

    Columns that end in `_random` hold the same for a random selection of equal size.
    """
    generator = np.random.default_rng(seed)
    masks = []
    for explanation in explanations:
        nothing = explanation.document.mask([])
        rationale = explanation.document.mask(explanation.selected)
        control = at_random(len(rationale), rationale.sum(), generator)
        masks.append(np.array([nothing, ~rationale, rationale, ~control, control]))
    outputs = np.array(outputs_under(classifier, explanations, masks))
    predicted = np.array([class_number(classifier, each) for each in explanations])
    whole = np.array([explanation.probability for explanation in explanations])
    before = np.where(whole > 1 / len(classifier.classes), predicted, -1)
    falls = whole[:, None] - outputs[np.arange(len(outputs)), :, predicted]
    scale = falls[:, 0].mean()
    columns: dict[str, Floats] = {}
    for suffix, without, only in [("", 1, 2), ("_random", 3, 4)]:
        columns |= {
            f"lao{suffix}": np.abs(falls[:, without]),
            f"lao_signed{suffix}": falls[:, without],
            f"lao_normalised{suffix}": falls[:, without] / (scale if scale > 0 else np.nan),
            f"sufficiency{suffix}": falls[:, only],
            f"flip_rate{suffix}": (decided(outputs[:, without]) != before).astype(float),
        }
    return pd.DataFrame(columns)


def class_number(classifier: Classifier, explanation: Explanation) -> int:
    """The column of the predicted class. After an abstention all columns are alike."""
    return 0 if explanation.prediction is None else classifier.classes.index(explanation.prediction)


def outputs_under(
    classifier: Classifier, explanations: Sequence[Explanation], masks: Sequence[Mask]
) -> list[Floats]:
    """For each explained document, the class probabilities under each row of its mask."""
    outputs = classifier.predict([explanation.document for explanation in explanations], masks)
    return per_document(outputs, masks)
