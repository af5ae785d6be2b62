"""The 8-bit paths against float64, and the packed BERT against transformers' own."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lib.embedding import hardware, int8
from lib.embedding.backend import pretrained
from lib.embedding.batching import windows
from lib.embedding.bert import Bert
from lib.embedding.cache import in_memory
from lib.embedding.encoder import Encoder
from lib.embedding.hardware import prefers_int8
from lib.embedding.int8 import Int8Linear

needs_int8 = pytest.mark.skipif(not prefers_int8(), reason="This processor does not use int8.")
MINI = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["the story is solid", "a", "the cast is dull", "the mayor meets a chess teacher", "."]


def error(ours, exact):
    return ((ours - exact).norm(dim=-1) / exact.norm(dim=-1)).max()


@pytest.mark.parametrize(("precision", "within"), [("float32", 1e-5), ("bfloat16", 0.05)])
def test_packed_rows_give_the_vectors_of_padded_ones(tiny_transformer, precision, within):
    if precision == "bfloat16" and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        pytest.skip("This processor cannot even emulate bfloat16.")
    stock = pretrained(tiny_transformer, "")
    body, tokenizer = stock[0].auto_model, stock.tokenizer.backend_tokenizer
    rows = [row for [row] in windows(tokenizer, TEXTS, 32)]
    with torch.no_grad():
        states = Bert(body.config.to_dict(), body.state_dict(), precision)(rows)
    means = [part.mean(dim=0) for part in states.split(list(map(len, rows)))]
    assert np.allclose(torch.stack(means), stock.encode(TEXTS), atol=within)


def test_a_real_encoder_agrees_with_stock_encode_in_direction_and_length(splits):
    texts = [*TEXTS, "Überraschend gut!", *(t for d in splits["tune"][:8] for t in d.unit_texts)]
    encoder = Encoder.named(MINI)
    ours = encoder.encode(texts)
    stock = pretrained(MINI, encoder.revision).encode(texts, convert_to_tensor=True)
    assert torch.cosine_similarity(ours, stock).min() >= 0.999
    assert torch.allclose(ours.norm(dim=1), stock.norm(dim=1), rtol=0.01)


@needs_int8
def test_in_int8_a_vector_hardly_depends_on_its_batch():
    encoder = Encoder.named(MINI)
    crowd = [f"{n} {TEXTS[n % 5]} " * 12 for n in range(60 * torch.get_num_threads())]
    with in_memory():  # enough batches for each core to take its own
        together = encoder.encode([*TEXTS, *crowd])[: len(TEXTS)]
    with in_memory():
        alone = np.concatenate([encoder.encode([text]) for text in TEXTS])
    assert encoder.precision == "int8"
    assert torch.cosine_similarity(together, torch.tensor(alone)).min() > 0.9995  # rounding only


def test_an_encoder_that_was_not_checked_never_runs_in_int8(tiny_transformer):
    assert Encoder.named(tiny_transformer).precision != "int8"


@pytest.mark.parametrize(("machine", "used"), [(True, "int8"), (False, "float32")])
def test_a_run_made_in_int8_opens_on_any_processor(monkeypatch, machine, used):
    monkeypatch.setattr("lib.embedding.hardware.prefers_int8", lambda: machine)
    monkeypatch.setattr("lib.embedding.hardware.device", lambda: torch.device("cpu"))
    assert Encoder(MINI, "", "int8").usable_precision == used
    assert Encoder(MINI, "", "float32").usable_precision == "float32"


@needs_int8
def test_vectors_of_a_machine_without_int8_never_pass_for_int8_ones(monkeypatch):
    encoder, texts = Encoder.named(MINI), ["a text that two machines encode"]
    with in_memory():
        own = encoder.encode(texts)
    with monkeypatch.context() as other_machine:
        other_machine.setattr("lib.embedding.hardware.prefers_int8", lambda: False)
        assert not np.array_equal(replace(encoder).encode(texts), own)
    assert np.array_equal(encoder.encode(texts), own)


@needs_int8
@pytest.mark.parametrize("sign", [1, -1, 0])
def test_a_token_with_one_sign_only_keeps_its_range(sign):
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(48, 200), torch.randn(48), sign * torch.rand(5, 200)
    outputs = Int8Linear.rounding(weight, bias, torch.randn(50, 200))(inputs)
    assert error(outputs, inputs.double() @ weight.double().T + bias) < 0.02


@needs_int8
@given(st.integers(0, 10_000), st.integers(1, 40), st.sampled_from([1e-3, 1, 1e3]))
def test_huge_channels_do_not_drown_the_others(seed, rows, scale):
    torch.manual_seed(seed)
    sizes = torch.ones(128).index_fill(0, torch.randperm(128)[:4], 500)
    weight, bias = torch.randn(48, 128) / sizes, torch.randn(48) * scale
    layer = Int8Linear.rounding(weight, bias, torch.randn(50, 128) * sizes)
    inputs = torch.randn(rows, 128) * sizes * scale  # also far outside the examples' range
    exact = inputs.double() @ weight.double().T + bias
    assert error(layer(inputs), exact) < 0.03


def test_the_compiled_steps_load_where_nothing_can_be_written(tmp_path):
    for module in int8, hardware:
        shutil.copy(module.__file__, tmp_path)
    (blocked := tmp_path / "__pycache__").touch()  # no folder can be made in or under a file
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    command = [sys.executable, "-c", f"import {tmp_path.name}.int8"]
    assert subprocess.run(command, cwd=tmp_path.parent, env=os.environ | nowhere).returncode == 0
