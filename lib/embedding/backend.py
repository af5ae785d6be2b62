"""Any sentence-transformers model, through that library. It takes seconds to import."""

from dataclasses import dataclass

import torch
from sentence_transformers import SentenceTransformer
from transformers.utils import logging

from ..errors import InputError
from ..hardware import for_inference
from .batching import Vectoriser
from .cache import Batches
from .hub import model_folder

logging.disable_progress_bar()
logging.set_verbosity_error()


def pretrained(name: str, revision: str) -> SentenceTransformer:
    folder = model_folder(name, revision)
    try:
        return SentenceTransformer(str(folder), device="cpu", local_files_only=True)
    except (OSError, ValueError) as error:
        raise InputError(f"{name} is not a sentence-transformers model: {error}") from error


@dataclass(frozen=True)
class Static:
    """Static embeddings have no window and no padding."""

    model: SentenceTransformer
    window = None

    def batches(self, texts: list[str], prefix: str) -> Batches:
        return [(texts, self.model.encode(texts, convert_to_tensor=True).float().cpu().numpy())]


def load(name: str, revision: str, precision: str) -> Vectoriser | Static:
    model = pretrained(name, revision)
    for_inference(model, getattr(torch, precision))
    if not hasattr(model[0], "auto_model"):
        return Static(model)
    return Vectoriser.padding(
        lambda batch: model(batch)["sentence_embedding"],
        model.tokenizer,
        model.max_seq_length or 512,
    )
