"""ONNX and OpenVINO. They need an older transformers, so they run in an environment of their own.

`python -m bench.backends FILE` reads [model, processor, texts, sizes] from that file, and writes
[name, seconds, vectors]s to it.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from sentence_transformers import SentenceTransformer, export_dynamic_quantized_onnx_model

from .timing import timed


def backends(model: str, processor: str, folder: str) -> Iterator[tuple[str, SentenceTransformer]]:
    onnx = SentenceTransformer(model, backend="onnx")
    yield "ONNX", onnx
    onnx.save_pretrained(folder)
    export_dynamic_quantized_onnx_model(onnx, processor, folder, file_suffix="int8")
    options: dict = {"file_name": "onnx/model_int8.onnx"}
    yield "ONNX in int8", SentenceTransformer(folder, backend="onnx", model_kwargs=options)
    yield "OpenVINO", SentenceTransformer(model, backend="openvino")
    # Groups of 128 channels are quicker, but fall below a cosine of 0.999.
    options = {"load_in_8bit": True, "ov_config": {"DYNAMIC_QUANTIZATION_GROUP_SIZE": "32"}}
    yield "OpenVINO in int8", SentenceTransformer(model, backend="openvino", model_kwargs=options)


job = Path(sys.argv[1])
model, processor, texts, sizes = json.loads(job.read_text())
results = []
for name, encoder in backends(model, processor, str(job.with_name("exported"))):
    encoder.encode(texts[-8:])
    for size in sizes:
        seconds, vectors = timed(encoder.encode, texts[:size], repeats=2)
        results.append([name, seconds, vectors.tolist()])
job.write_text(json.dumps(results))
