"""Your own classifier: any function from texts to probabilities."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from scipy.special import softmax

from .embedding.batching import windows
from .errors import InputError
from .model import shortened
from .types import QUERY_END, Document, Floats, Masks

Function = Callable[[list[str]], Any]


class TextClassifier:
    """Wraps a scikit-learn pipeline, a Hugging Face pipeline, or a function of a list of texts.

    A function needs `classes`, in the order of its columns.
    """

    def __init__(
        self, model: Any, classes: Sequence[Any] | None = None, batch_size: int = 256
    ) -> None:
        self.function, known = _function_and_classes(model)
        if classes is None and known is None:
            raise InputError("Name the classes, in the order of the function's columns.")
        self.classes = [str(label) for label in (known if classes is None else classes)]
        own = [] if known is None else list(map(str, known))
        if own != self.classes and sorted(own) == sorted(self.classes):
            raise InputError(f"The model's own order of these classes is {', '.join(own)}.")
        self.batch_size = batch_size

    def predict(self, documents: Sequence[Document], keep: Masks = None) -> Floats:
        outputs = []
        for batch in shortened(documents, keep, self.batch_size):
            texts = [document.remaining_text for document in batch]
            outputs.append(np.asarray(self.function(texts), dtype=float))
            if outputs[-1].shape != (len(batch), len(self.classes)):
                raise InputError(
                    f"For {len(batch)} texts and {len(self.classes)} classes the model gave an "
                    f"array of shape {outputs[-1].shape}. It must give a row for each text."
                )
        probabilities = np.concatenate(outputs)
        if not (probabilities.min() >= 0 and np.allclose(probabilities.sum(axis=1), 1, atol=0.01)):
            raise InputError("The model's rows are not probabilities that add up to 1.")
        return probabilities


def _function_and_classes(model: Any) -> tuple[Function, Any]:
    if hasattr(model, "tokenizer") and hasattr(model, "task"):
        _check_pipeline(model)
        labels = model.model.config.id2label
        return lambda texts: _hugging_face(model, texts), [labels[i] for i in range(len(labels))]
    if hasattr(model, "predict_proba"):
        return model.predict_proba, getattr(model, "classes_", None)
    if hasattr(model, "decision_function"):
        final = model.steps[-1][1] if hasattr(model, "steps") else model
        if getattr(final, "decision_function_shape", None) == "ovo" and len(model.classes_) > 2:
            raise InputError(
                "The model scores pairs of classes. Set decision_function_shape='ovr'."
            )
        return lambda texts: _from_margins(model.decision_function(texts)), model.classes_
    if not callable(model):
        raise InputError("The model needs predict_proba or decision_function, or to be a function.")
    return model, getattr(getattr(model, "__self__", model), "classes_", None)


def _from_margins(margins: Floats) -> Floats:
    """Margins are taken for logits: the class is the model's own, the confidence uncalibrated."""
    if margins.ndim == 1:
        margins = np.column_stack([np.zeros(len(margins)), margins])
    return softmax(margins, axis=1)


def _check_pipeline(pipeline: Any) -> None:
    config = pipeline.model.config
    applied = pipeline._postprocess_params.get("function_to_apply")
    applied = str(getattr(applied, "value", applied or getattr(config, "function_to_apply", None)))
    if pipeline.task not in ("text-classification", "sentiment-analysis"):
        kind = f"a {pipeline.task} pipeline"
    elif config.num_labels == 1 or config.problem_type == "regression":
        kind = "a single-output or regression pipeline"
    elif config.problem_type == "multi_label_classification" or applied.lower() == "sigmoid":
        kind = "a multi-label pipeline"
    elif applied.lower() == "none" and "function_to_apply" in pipeline._postprocess_params:
        kind = "a pipeline that returns logits"
    else:
        return
    raise InputError(
        f"This is {kind}, which gives no probabilities over one set of classes. "
        "Wrap it in a function that does, and name its classes."
    )


@torch.inference_mode()
def _hugging_face(pipeline: Any, texts: list[str]) -> Floats:
    """A text longer than the model's window is read in full: its windows' outputs are averaged."""
    tokenizer = pipeline.tokenizer
    positions = getattr(pipeline.model.config, "max_position_embeddings", 512)
    size = min(tokenizer.model_max_length, positions)
    plain = [text.replace(QUERY_END, " ") for text in texts]
    cut = windows(tokenizer.backend_tokenizer, plain, size)
    rows = [window.ids.tolist() for text_windows in cut for window in text_windows]
    lengths = np.array(list(map(len, rows)))
    outputs: dict[int, Floats] = {}
    for length in set(lengths):  # windows of one length need no padding
        alike = np.flatnonzero(lengths == length)
        step = 32 if pipeline.model.config.pad_token_id is not None else 1
        for batch in np.split(alike, range(step, len(alike), step)):
            ids = torch.tensor([rows[i] for i in batch], device=pipeline.device)
            logits = pipeline.model(input_ids=ids, attention_mask=torch.ones_like(ids)).logits
            outputs.update(zip(batch, logits.cpu().double().softmax(dim=-1).numpy(), strict=True))
    by_text = np.split(np.arange(len(rows)), np.cumsum(list(map(len, cut)))[:-1])
    return np.array(
        [np.average([outputs[i] for i in rows], axis=0, weights=lengths[rows]) for rows in by_text]
    )
