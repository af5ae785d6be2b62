import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from lib.digests import code_digest
from lib.embedding import cache, hardware
from lib.embedding.cache import cached, cached_weights, in_memory
from lib.embedding.encoder import Encoder
from lib.embedding.hardware import across_cores
from lib.errors import InputError
from lib.folders import cache_folder


def test_the_tuned_path_agrees_with_stock_encode(tiny_transformer):
    from sentence_transformers import SentenceTransformer

    texts = ["the story is solid", "a", "the mayor meets a chess teacher in the capital", "a"]
    ours, stock = (
        Encoder.named(tiny_transformer).encode(texts).numpy(),
        SentenceTransformer(tiny_transformer).encode(texts),
    )
    cosines = (
        (ours * stock).sum(axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(stock, axis=1)
    )
    assert cosines.min() >= 0.999


def test_text_beyond_the_window_is_read(tiny_transformer):
    encoder, start = Encoder.named(tiny_transformer), "the story is solid " * 20
    first, second = encoder.encode([start + "superb", start + "dreadful"])
    assert not np.allclose(first, second)
    assert encoder.count_beyond_window([start, "short"]) == 1


def lengths(asked, stop_at=None):
    def compute(texts):
        for text in texts:
            if text == stop_at:
                raise KeyboardInterrupt
            asked.append(text)
            yield [text], np.array([[len(text)]], dtype=np.float32)

    return compute


def test_finished_vectors_survive_an_interruption():
    asked = []
    with pytest.raises(KeyboardInterrupt):
        cached("interrupted", ["a", "bb", "ccc"], lengths(asked, stop_at="ccc"))
    assert np.ravel(cached("interrupted", ["ccc", "a", "bb", "a"], lengths(asked))).tolist() == [
        3,
        1,
        2,
        1,
    ]
    assert asked == ["a", "bb", "ccc"]


def test_another_model_or_a_new_document_shares_nothing_with_the_cache():
    asked = []
    with in_memory():
        cached("first", ["a"], lengths(asked))
    cached("first", ["a"], lengths(asked))
    cached("second", ["a"], lengths(asked))
    assert asked == ["a"] * 3


def test_a_folder_that_holds_no_model_is_named(tmp_path):
    with pytest.raises(InputError, match="not a sentence-transformers model"):
        Encoder.named(str(tmp_path)).encode(["text"])


def test_work_across_cores_keeps_its_order_and_gives_the_threads_back():
    cores = torch.get_num_threads()
    items = range(10 * cores)
    done = across_cores(lambda item: (item, torch.get_num_threads()), items)
    assert list(done) == [(item, 1) for item in items]
    with ThreadPoolExecutor() as later:
        assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == cores


def test_work_across_cores_stops_soon_after_a_failure():
    started = []

    def work(item):
        started.append(item)
        time.sleep(0.01)
        return 1 / item

    with pytest.raises(ZeroDivisionError):
        list(across_cores(work, range(10_000)))
    assert len(started) < 5_000


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b[:100],
        lambda b: b"junk" * 999,
        lambda b: b.replace(np.float32(7).tobytes(), b"oops"),
    ],
)
def test_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("RATIONALES_CACHE", str(tmp_path))
    for _ in range(2):
        cache._seen.pop("damaged", None)
        assert cached("damaged", ["a" * 7], lengths([]))[0].tolist() == [7]
        assert cached_weights("damaged", lambda: {"w": np.float32([7])})["w"].tolist() == [7]
        for path in cache_folder().glob("*/*.s*"):
            path.write_bytes(damage(path.read_bytes()))


def test_the_key_of_some_code_follows_what_it_computes_and_not_its_comments():
    plain = "def f(x):\n    return x + 1"
    assert code_digest(plain) == code_digest(
        'def f(x: int):\n    "Doc."\n    return (x + 1)  # more'
    )
    assert code_digest(plain) != code_digest(plain.replace("1", "2"))


def test_a_default_prompt_is_used_and_a_changed_folder_is_noticed(tiny_transformer, tmp_path):
    from sentence_transformers import SentenceTransformer

    folder, prompts = (
        str(tmp_path / "model"),
        {"prompts": {"p": "the story "}, "default_prompt_name": "p"},
    )
    stock = SentenceTransformer(tiny_transformer, **prompts)
    stock.save(folder)
    encoder = Encoder.named(folder)
    unprompted = Encoder.named(tiny_transformer).encode(["superb"])
    assert np.allclose(encoder.encode(["superb"]), stock.encode(["superb"]), atol=0.05)
    assert not np.allclose(encoder.encode(["superb"]), unprompted, atol=0.05)

    shutil.copytree(folder, other := tmp_path / "other")
    (other / "extra.json").write_text(json.dumps({}))
    stale = Encoder.named(str(other))
    (other / "extra.json").write_text(json.dumps({"changed": True}))
    with pytest.raises(InputError, match="has changed since"):
        stale.encode(["superb"])


def test_a_gpu_without_kernels_is_passed_over(monkeypatch):
    def no_kernel(*arguments, **options):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert hardware.device.__wrapped__().type == "cpu"
