"""How good a classifier's predictions are."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from ..types import Floats

_PUBLISHED_NAMES = {"positive": "pos", "negative": "neg"}


def decided(probabilities: Floats) -> np.ndarray:
    """Each row's class, or -1 where all classes tie: that is how a model abstains."""
    return np.where(np.ptp(probabilities, axis=-1) > 0, probabilities.argmax(axis=-1), -1)


def classification(probabilities: Floats, targets: np.ndarray) -> dict[str, float]:
    """Accuracy (higher is better), cross-entropy loss and calibration error (lower is better)."""
    correct = decided(probabilities) == targets
    of_label = probabilities[np.arange(len(targets)), targets]
    return {
        "accuracy": float(correct.mean()),
        "loss": float(-np.log(of_label.clip(min=1e-12)).mean()),
        "calibration_error": calibration_error(probabilities.max(axis=1), correct),
    }


def by_class(
    probabilities: Floats, targets: np.ndarray, classes: Sequence[str]
) -> dict[str, float]:
    """Precision, recall and F1 for each class, and macro-F1, in which every class counts alike."""
    precision, recall, f1, support = precision_recall_fscore_support(
        targets, decided(probabilities), labels=range(len(classes)), zero_division=0
    )
    names = [_PUBLISHED_NAMES.get(label, label) for label in classes]
    names = names if len(set(names)) == len(names) else list(classes)
    measures = {"macro_f1": float(f1[support > 0].mean())}
    for kind, values in {"precision": precision, "recall": recall, "f1": f1}.items():
        measures |= {f"{kind}_{name}": float(v) for name, v in zip(names, values, strict=True)}
    return measures


def calibration_error(confidence: Floats, correct: np.ndarray, bins: int = 10) -> float:
    """The gap between confidence and accuracy in equal-width bins, weighted by their documents."""
    membership = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(membership, confidence - correct)).sum() / len(confidence))
