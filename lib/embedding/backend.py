"""Any sentence-transformers model, through that library. It takes seconds to import."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor
from transformers.utils import logging

from ..errors import InputError
from ..types import QUERY_END
from .batching import Vectoriser, Window, padded
from .cache import Batches
from .hardware import for_inference
from .hub import model_folder

if TYPE_CHECKING:
    from .encoder import Encoder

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
    """Static embeddings have no window, no padding and no context."""

    model: SentenceTransformer
    prompt: str
    window = None

    def vectors(self, texts: Sequence[str]) -> Batches:
        inputs = [self.prompt + text.replace(QUERY_END, " ") for text in texts]
        vectors = self.model.encode(inputs, prompt="", convert_to_tensor=True)
        return [(texts, vectors.float().cpu().numpy())]


def load(encoder: "Encoder") -> Vectoriser | Static:
    model = pretrained(encoder.name, encoder.revision)
    if encoder.tuned:
        tuned = {name: torch.from_numpy(weights) for name, weights in encoder.tuned.items()}
        model[0].auto_model.load_state_dict(tuned, strict=False)
    for_inference(model, getattr(torch, encoder.usable_precision))
    if not hasattr(model[0], "auto_model"):
        return Static(model, encoder.prompt)
    tokenizer, prompted = model.tokenizer, {}
    if encoder.prompt:  # some models leave their prompt out of the mean
        prompted["prompt_length"] = len(tokenizer(encoder.prompt).input_ids) - 1

    def states(rows: Sequence[Window]) -> Tensor:
        batch = padded(rows, tokenizer.pad_token_id)
        real = batch["attention_mask"].bool()
        return model(batch)["token_embeddings"][real].float()

    def forward(rows: Sequence[Window]) -> Tensor:
        if not encoder.tuned:
            return model(padded(rows, tokenizer.pad_token_id) | prompted)["sentence_embedding"]
        return torch.stack([part.mean(dim=0) for part in states(rows).split(list(map(len, rows)))])

    window = model.max_seq_length or 512
    return Vectoriser(forward, states, tokenizer.backend_tokenizer, window, encoder.prompt)
