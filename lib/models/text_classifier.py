"""Your own classifier: any function from texts to probabilities."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from ..types import Document, Floats, Masks
from .base import shortened


class TextClassifier:
    """Wraps a scikit-learn pipeline, a Hugging Face pipeline, or a function of a list of texts.

    A function needs `classes`, in the order of its columns.
    """

    def __init__(
        self, model: Any, classes: Sequence[Any] | None = None, batch_size: int = 256
    ) -> None:
        self.function: Callable[[list[str]], Any] = getattr(model, "predict_proba", model)
        if hasattr(model, "tokenizer") and hasattr(model, "task"):
            known: Any = list(model.model.config.id2label.values())
            self.function = lambda texts: _hugging_face(model, texts)
        else:
            known = getattr(getattr(self.function, "__self__", model), "classes_", None)
        if not callable(self.function):
            raise InputError("The model needs a predict_proba method, or must be a function.")
        if classes is None and known is None:
            raise InputError("Name the classes, in the order of the function's columns.")
        self.classes = [str(label) for label in (known if classes is None else classes)]
        self.batch_size = batch_size

    def predict(self, documents: Sequence[Document], keep: Masks = None) -> Floats:
        outputs = []
        for batch in shortened(documents, keep, self.batch_size):
            outputs.append(
                np.asarray(self.function([d.remaining_text for d in batch]), dtype=float)
            )
            if outputs[-1].shape != (len(batch), len(self.classes)):
                raise InputError(
                    f"For {len(batch)} texts and {len(self.classes)} classes the model gave an "
                    f"array of shape {outputs[-1].shape}. It must give a row for each text."
                )
        probabilities = np.concatenate(outputs)
        if not (probabilities.min() >= 0 and np.allclose(probabilities.sum(axis=1), 1, atol=0.01)):
            raise InputError("The model's rows are not probabilities that add up to 1.")
        return probabilities


def _hugging_face(pipeline: Any, texts: list[str]) -> Floats:
    """A text longer than the model's window is read in full: its windows' outputs are averaged."""
    from ..embedding.batching import Vectoriser

    def forward(batch: dict[str, Any]) -> Any:
        inputs = {name: tensor.to(pipeline.device) for name, tensor in batch.items()}
        return pipeline.model(**inputs).logits.float().softmax(dim=-1)

    positions = getattr(pipeline.model.config, "max_position_embeddings", 512)
    window = min(pipeline.tokenizer.model_max_length, positions)
    return Vectoriser.padding(forward, pipeline.tokenizer, window)(texts)
