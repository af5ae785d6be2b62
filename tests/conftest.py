import os
import shutil
import string
import zlib
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings
from planted import CLUES, FILLERS

from lib.data import sample
from lib.embedding.encoder import Encoder

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """No test reads or fills the user's cache of vectors."""
    os.environ["RATIONALES_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def encoder():
    """A stand-in that needs no download: the sum of a fixed random vector for each word."""
    real = Encoder._network

    @cache
    def of_word(word):
        return np.random.default_rng(zlib.crc32(word.encode())).normal(size=24)

    def vectors(texts):
        rows = [sum(map(of_word, text.lower().split())) / 3 for text in texts]
        return [(texts, np.array(rows, dtype=np.float32))]

    def network(self):
        return (
            SimpleNamespace(vectors=vectors, window=None) if self.name == "hashed" else real(self)
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Encoder, "_network", network)
        yield Encoder("hashed", "1", "float32")


@pytest.fixture(scope="session")
def tiny_transformer(tmp_path_factory):
    """The folder of a real but tiny and untrained BERT, with a window of 32 tokens."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("tiny")
    known = {word for d in sample.load() for word in d.text.lower().replace(".", "").split()}
    known |= {"fiets", "gestolen", "ruit", "ingeslagen", "geld", "overgemaakt", "vond", "plaats"}
    known |= set(" ".join([*FILLERS, *CLUES.values()]).lower().replace(".", "").split())
    letters = string.ascii_lowercase + string.digits + string.punctuation
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(known | set(letters))]
    pieces += [f"##{letter}" for letter in letters]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocabulary, model_max_length=32).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(pieces), num_hidden_layers=2, **shape)).save_pretrained(
        folder
    )
    return str(folder)


@pytest.fixture(scope="session")
def splits():
    documents = sample.load()
    return {s: [d for d in documents if d.split == s] for s in ("train", "tune", "test", "study")}


@pytest.fixture
def firefox(tmp_path):
    """Playwright drives only its own build of Firefox, so the stock one gets Selenium."""
    from selenium import webdriver

    program, driver = (
        shutil.which("firefox-esr") or shutil.which("firefox"),
        shutil.which("geckodriver"),
    )
    if not (program and driver):
        pytest.skip("Firefox or geckodriver is not on PATH.")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(tmp_path / "answers"))
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    names = "chromium", "chromium-browser", "google-chrome"
    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    if not program:
        pytest.skip("Chromium is not on PATH, and CHROMIUM does not name it.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
