"""The encoder against sentence-transformers' own back ends, and against the hardware's limit."""

from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from lib.data import sst
from lib.embedding.cache import in_memory
from lib.embedding.encoder import Encoder
from lib.hardware import FrozenLinear, fast_dtype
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
    operations = 2 * tokens * sum(m.weight.numel() for m in layers)
    for precision, rate in _best_rates(encoder.precision).items():
        against = f"its matrix products alone, in {precision}"
        yield Row(
            "the same", against, ours, operations / rate, f"{rate / 1e9:.0f} billion a second"
        )


def _best_rates(precision: str) -> dict[str, float]:
    """Operations a second in this machine's fast floats and, if the encoder uses it, in int8."""
    inputs, weight = (torch.randn(rows, 768, dtype=fast_dtype()) for rows in (2048, 3072))
    products = {
        str(fast_dtype()).removeprefix("torch."): [
            (torch.nn.functional.linear, inputs, weight),
            (FrozenLinear(weight, None), inputs),
        ]
    }
    if precision == "int8":
        products["int8"] = [(torch._int_mm, inputs.to(torch.int8), weight.to(torch.int8).T)]
    return {
        name: 2 * 2048 * 768 * 3072 / min(timed(*way, repeats=10)[0] for way in ways)
        for name, ways in products.items()
    }
