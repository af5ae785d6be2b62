"""Train a model's networks on documents, while watching the tune split."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from torch import Tensor, nn

from .metrics.agreement import agreement
from .metrics.classification import classification
from .storage import learnt_weights, load_weights
from .training import Training, descend
from .types import Document


def fit(
    model: Any,
    loss: Callable[[Any, list[Document]], Tensor],
    train: Sequence[Document],
    training: Training,
    tune: Sequence[Document] = (),
    keep_best: bool = False,
    similar_lengths: bool = False,
    groups: list[dict[str, Any]] | None = None,
) -> None:
    """Minimise `loss(model, batch)` over the torch modules among the model's fields.

    Each epoch's results on `tune` are added to `model.history`. With `keep_best`, the model
    ends with the weights of its most accurate epoch.
    """
    networks = nn.ModuleList(part for part in vars(model).values() if isinstance(part, nn.Module))
    best = {}

    def watch(train_loss: float) -> None:
        row = {"epoch": len(model.history) + 1, "train loss": train_loss} | _on_tune(model, tune)
        model.history.append(row)
        if keep_best and row["tune accuracy"] >= max(r["tune accuracy"] for r in model.history):
            best.update(learnt_weights(networks))

    descend(
        networks,
        lambda batch: loss(model, batch),
        train,
        training,
        model.seed,
        lengths=list(map(len, train)) if similar_lengths else None,
        groups=groups,
        after_epoch=watch if tune else None,
    )
    if best:
        load_weights(networks, best)


def _on_tune(model: Any, tune: Sequence[Document]) -> dict[str, float]:
    scores = classification(model.predict(tune), model.targets(tune).numpy())
    marked = [document for document in tune if document.spans]
    results = {"tune accuracy": scores["accuracy"], "tune loss": scores["loss"]}
    results |= {"documents": len(tune), "marked": len(marked)}
    if marked and hasattr(model, "explain"):
        overlaps = [agreement(e.selected, e.document.rationale) for e in model.explain(marked)]
        results["tune Jaccard index"] = float(pd.DataFrame(overlaps).jaccard.mean())
    return results
