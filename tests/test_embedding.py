import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from lib.embedding.cache import cached, in_memory
from lib.embedding.encoder import Encoder
from lib.errors import InputError
from lib.hardware import across_cores


def test_the_tuned_path_agrees_with_stock_encode(tiny_transformer):
    from sentence_transformers import SentenceTransformer

    texts = ["the story is solid", "a", "the mayor meets a chess teacher in the capital", "a"]
    ours, stock = (
        Encoder.named(tiny_transformer).encode(texts),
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
    assert cached("interrupted", ["ccc", "a", "bb", "a"], lengths(asked)).ravel().tolist() == [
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
