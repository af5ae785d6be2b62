"""The encoder against sentence-transformers' own back ends, and against the hardware's limit."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from lib.data import sst
from lib.embedding.cache import in_memory
from lib.embedding.encoder import Encoder
from lib.embedding.hardware import FrozenLinear, fast_dtype, has_vnni
from lib.embedding.hub import model_folder
from lib.run.finished import Run
from lib.types import Floats

from .timing import Row, timed

SIZES = 32, 640
BACKENDS = Path(sys.prefix, "backends", "bin")  # an environment that `make bench` sets up


def encoding(run: Run) -> Iterator[Row]:
    encoder = Encoder.named(run.setting("encoder"))
    texts = [document.text for document in sst.load() if document.split == "test"]
    stock = SentenceTransformer(encoder.name)
    halved = SentenceTransformer(encoder.name, model_kwargs={"dtype": torch.bfloat16})
    native = fast_dtype() == torch.bfloat16  # emulated, it takes minutes

    def afresh(batch: list[str]) -> Floats:
        with in_memory():
            return encoder.encode(batch).numpy()

    for warm_up in afresh, stock.encode, halved.encode:
        warm_up(texts[-8:])
    others = _other_backends(encoder, texts[: max(SIZES)])
    for size in SIZES:
        work = f"encode {size} sentences"
        ours, vectors = timed(afresh, texts[:size], repeats=2)
        theirs, reference = timed(stock.encode, texts[:size], repeats=2)
        yield Row(work, "stock `encode`", ours, theirs, f"our {_cosine(vectors, reference)}")
        seconds, found = timed(halved.encode, texts[:size], repeats=2 if native else 1)
        yield Row(work, "the same in bfloat16", ours, seconds, f"its {_cosine(found, reference)}")
        for name, seconds, found in others:
            if len(found) == size:
                yield Row(work, name, ours, seconds, f"its {_cosine(found, reference)}")
    tokens = sum(map(len, stock.tokenizer(texts[:size]).input_ids))
    layers = [m for m in stock[0].auto_model.encoder.modules() if type(m) is torch.nn.Linear]
    operations = 2 * tokens * sum(m.weight.numel() for m in layers)
    for precision, rate in _best_rates(encoder.precision).items():
        against = f"its matrix products alone, in {precision}"
        yield Row(
            "the same", against, ours, operations / rate, f"{rate / 1e9:.0f} billion a second"
        )


def _cosine(vectors: Floats, reference: Floats) -> str:
    lowest = torch.cosine_similarity(torch.tensor(vectors), torch.tensor(reference)).min()
    return f"cosine ≥ {np.floor(lowest.item() * 1e4) / 1e4:.4f}"


def _other_backends(encoder: Encoder, texts: list[str]) -> list[tuple[str, float, Floats]]:
    """Each back end's name, seconds and vectors, for each size."""
    if not (BACKENDS / "installed").exists():
        print("ONNX and OpenVINO are not installed, so they are left out.", file=sys.stderr)
        return []
    with TemporaryDirectory() as folder:
        # Both would report their use to their makers. OpenVINO keeps the refusal in HOME.
        environment = os.environ | {"HOME": folder, "ORT_DISABLE_TELEMETRY": "1"}
        job = Path(folder, "job.json")
        processor = "avx512_vnni" if has_vnni() else "avx2"  # the first overflows without VNNI
        job.write_text(json.dumps([str(model_folder(encoder.name)), processor, texts, SIZES]))
        for command in (
            (BACKENDS / "opt_in_out", "--opt_out"),
            (BACKENDS / "python", "-m", "bench.backends", job),
        ):
            subprocess.run(command, check=True, env=environment, stdout=sys.stderr)
        return json.loads(job.read_text())


def _best_rates(precision: str) -> dict[str, float]:
    """Operations a second in this machine's fast floats and, if the encoder uses it, in int8."""
    inputs, weight = (torch.randn(rows, 768, dtype=fast_dtype()) for rows in (2048, 3072))
    products: dict[str, list[tuple[Any, ...]]] = {
        str(fast_dtype()).removeprefix("torch."): [
            (torch.nn.functional.linear, inputs, weight),
            (FrozenLinear(weight, None), inputs),
        ]
    }
    if precision == "int8" and has_vnni():  # without it, this product is a slow stand-in
        products["int8"] = [(torch._int_mm, inputs.to(torch.int8), weight.to(torch.int8).T)]
    return {
        name: 2 * 2048 * 768 * 3072 / min(timed(*way, repeats=10)[0] for way in ways)
        for name, ways in products.items()
    }
