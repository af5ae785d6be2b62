"""Run a sentence-transformers model on the tuned path. Imported only when a vector is missing."""

from functools import lru_cache

import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor
from transformers.utils import logging

from ..errors import InputError
from ..hardware import for_inference
from .batching import run_in_batches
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


@lru_cache(maxsize=2)
def frozen(name: str, revision: str, precision: str) -> SentenceTransformer:
    model = pretrained(name, revision)
    for_inference(model, getattr(torch, precision))
    return model


def embed(model: SentenceTransformer, texts: list[str], prefix: str) -> Batches:
    if not hasattr(model[0], "auto_model"):  # static embeddings have no window and no padding
        return [(texts, model.encode(texts, convert_to_tensor=True).float().cpu().numpy())]

    def forward(batch: dict[str, Tensor]) -> Tensor:
        return model(batch)["sentence_embedding"]

    return run_in_batches(forward, model.tokenizer, texts, model.max_seq_length or 512, prefix)
