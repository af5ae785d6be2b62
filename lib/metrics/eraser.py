"""The ERASER benchmark's measures and its results format. Spans count tokens here."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..data.eraser import LABELS, Benchmarked
from ..selection import best, budget
from ..types import Classifier, Explanation, Floats, Span
from .agreement import auprc

THRESHOLDS = (0.01, 0.05, 0.1, 0.2, 0.5)


def _tokens(spans: Sequence[Span]) -> set[int]:
    return {token for start, end in spans for token in range(start, end)}


def _f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision and recall else 0.0


def token_f1(predicted: Sequence[Sequence[Span]], gold: Sequence[Sequence[Span]]) -> float:
    """The mean of each document's F1 over tokens."""
    pairs = zip(map(_tokens, predicted), map(_tokens, gold), strict=True)
    return float(np.mean([2 * len(a & b) / max(1, len(a) + len(b)) for a, b in pairs]))


def iou_f1(predicted: Sequence[Sequence[Span]], gold: Sequence[Sequence[Span]]) -> float:
    """The F1 of mean precision and mean recall. A span is right if it half overlaps a gold one."""
    precisions, recalls = [], []
    for spans, truth in zip(predicted, gold, strict=True):
        hits = sum(any(_overlap(span, other) >= 0.5 for other in truth) for span in spans)
        precisions += [hits / len(spans)] if spans else []
        recalls += [hits / len(truth)] if truth else []
    return _f1(float(np.mean(precisions or [0])), float(np.mean(recalls or [0])))


def _overlap(a: Span, b: Span) -> float:
    shared = max(0, min(a[1], b[1]) - max(a[0], b[0]))
    return shared / max(1, a[1] - a[0] + b[1] - b[0] - shared)


def selected_spans(item: Benchmarked, units: Sequence[int]) -> list[Span]:
    return [item.units[unit] for unit in units if item.units[unit][0] < item.units[unit][1]]


def token_scores(item: Benchmarked, scores: Floats) -> Floats:
    """Each token gets its sentence's score; one in no sentence gets the lowest."""
    result = np.full(item.tokens, scores.min(), dtype=float)
    for (start, end), score in zip(item.units, scores, strict=True):
        result[start:end] = score
    return result


def benchmark_scores(
    items: Sequence[Benchmarked], explanations: Sequence[Explanation]
) -> dict[str, float]:
    pairs = list(zip(items, explanations, strict=True))
    predicted = [selected_spans(item, each.selected) for item, each in pairs]
    gold = [item.gold for item in items]
    areas = [
        auprc(token_scores(item, each.scores), np.isin(range(item.tokens), [*_tokens(item.gold)]))
        for item, each in pairs
    ]
    return {
        "accuracy": float(np.mean([e.prediction == e.document.label for e in explanations])),
        "token_f1": token_f1(predicted, gold),
        "iou_f1": iou_f1(predicted, gold),
        "token_auprc": float(np.nanmean(areas)),
    }


def results(
    items: Sequence[Benchmarked], explanations: Sequence[Explanation], classifier: Classifier
) -> list[dict[str, Any]]:
    """Rows for ERASER's own scorer. It looks at the first row to see which fields there are,
    so rows with an empty rationale go last."""
    masks = []
    for each in explanations:
        chosen = [each.document.mask(each.selected)]
        chosen += [best(each.scores, budget(share, len(each.scores))) for share in THRESHOLDS]
        masks.append(np.array([chosen[0] | True, *(m for own in chosen for m in (~own, own))]))
    outputs = classifier.predict([each.document for each in explanations], masks)
    names = [LABELS[label] for label in classifier.classes]
    rows = []
    for item, each, output in zip(items, explanations, np.split(outputs, len(items)), strict=True):
        whole, *rest = (dict(zip(names, row, strict=True)) for row in output.tolist())
        own, *thresholded = (
            {"comprehensiveness_classification_scores": a, "sufficiency_classification_scores": b}
            for a, b in zip(rest[::2], rest[1::2], strict=True)
        )
        spans = [{"start_token": a, "end_token": b} for a, b in selected_spans(item, each.selected)]
        rationale = {
            "docid": item.id,
            "hard_rationale_predictions": spans,
            "soft_rationale_predictions": token_scores(item, each.scores).round(6).tolist(),
        }
        row = {
            "annotation_id": item.id,
            "rationales": [rationale],
            "classification": LABELS[each.prediction],
            "classification_scores": whole,
            **own,
            "thresholded_scores": [
                {"threshold": share, **scores}
                for share, scores in zip(THRESHOLDS, thresholded, strict=True)
            ],
        }
        rows.append((not spans, row))
    return [row for _, row in sorted(rows, key=lambda pair: pair[0])]
