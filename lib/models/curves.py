"""Train a model while watching the tune split."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..metrics.agreement import agreement
from ..metrics.classification import classification
from ..types import Document
from .training import Training


def fit(
    model: Any,
    train: Sequence[Document],
    tune: Sequence[Document],
    training: Training,
    keep_best: bool = False,
    explainer: Any = None,
) -> pd.DataFrame:
    """Run `model.train_epochs`, and return a row of tune results for each epoch.

    With `keep_best`, the model ends with the weights of its most accurate epoch. With an
    `explainer`, each row also has that system's agreement with the human rationales.
    """
    rows, best_accuracy, best_state = [], -np.inf, None
    for epoch, loss in enumerate(model.train_epochs(train, training), start=1):
        scores = classification(model.predict(tune), model.targets(tune))
        row = {"system": model.name, "seed": model.seed, "epoch": epoch, "train loss": loss}
        row |= {"tune accuracy": scores["accuracy"], "tune loss": scores["loss"]}
        if explainer is not None:
            measures = [
                agreement(e.selected, e.document.rationale) for e in explainer.explain(tune)
            ]
            row |= pd.DataFrame(measures).mean().dropna().to_dict()
        rows.append(row)
        if keep_best and scores["accuracy"] >= best_accuracy:
            best_accuracy, best_state = scores["accuracy"], model.network.state()
    if best_state is not None:
        model.network.restore(best_state)
    return pd.DataFrame(rows)
