"""The encoder against sentence-transformers' own back ends, and against the hardware's limit."""

from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from lib.data import sst
from lib.embedding.cache import in_memory
from lib.embedding.encoder import Encoder
from lib.hardware import fast_dtype, for_inference
from lib.run import Run

from .timing import Row, timed

BACKENDS = {"torch": "torch", "onnx": "optimum.onnxruntime", "openvino": "optimum.intel"}


def encoding(run: Run) -> Iterator[Row]:
    encoder = Encoder.named(run.setting("encoder"))
    texts = [document.text for document in sst.load() if document.split == "test"]
    stock = {
        backend: SentenceTransformer(encoder.name, backend=backend)
        for backend, module in BACKENDS.items()
        if find_spec(module.partition(".")[0]) and find_spec(module)
    }

    def afresh(batch: list[str]) -> np.ndarray:
        with in_memory():
            return encoder.encode(batch)

    for warm_up in afresh, *(model.encode for model in stock.values()):
        warm_up(texts[-8:])
    for size in 32, 640:
        ours, vectors = timed(afresh, texts[:size])
        for backend, model in stock.items():
            theirs, reference = timed(model.encode, texts[:size])
            cosine = torch.cosine_similarity(torch.tensor(vectors), torch.tensor(reference)).min()
            yield Row(
                f"encode {size} sentences",
                f"`encode`, {backend}",
                ours,
                theirs,
                f"cosine ≥ {cosine:.5f}",
            )
    tokens = sum(map(len, stock["torch"].tokenizer(texts[:size]).input_ids))
    layers = [
        m for m in stock["torch"][0].auto_model.encoder.modules() if type(m) is torch.nn.Linear
    ]
    operations, rate = 2 * tokens * sum(m.weight.numel() for m in layers), _best_rate()
    yield Row(
        "the same",
        "its matrix products alone",
        ours,
        operations / rate,
        f"{rate / 1e9:.0f} GFLOP/s",
    )


def _best_rate() -> float:
    """The faster of torch's plain product and the packed one, in this machine's fast precision."""
    packed = torch.nn.Sequential(torch.nn.Linear(768, 3072))
    for_inference(packed, fast_dtype())
    plain = torch.nn.Linear(768, 3072, dtype=fast_dtype())
    inputs = torch.randn(2048, 768, dtype=fast_dtype())
    with torch.inference_mode():
        return 2 * 2048 * 768 * 3072 / min(timed(m, inputs, repeats=10)[0] for m in (plain, packed))
