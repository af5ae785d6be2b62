"""Every method must find a planted sentence, and classify by it."""

from dataclasses import replace

import numpy as np
import pytest
import zoo
from planted import planted

from lib.data.units import words
from lib.embedding.encoder import Encoder
from lib.lessons.evidence_net import train_tuned_reader
from lib.lessons.fresh import train_transformer
from lib.training import Training

TRAIN, TUNE, TEST = planted(400)


@pytest.fixture(scope="module")
def systems(encoder):
    return zoo.train_all(TRAIN, TUNE, encoder, epochs=12, ratio=0.2)


@pytest.mark.parametrize("name", zoo.NAMES)
def test_a_planted_sentence_is_found_and_decides(systems, name):
    """By chance, half of the classes and a fifth of the best-scored sentences would be right."""
    explained = systems[name].explain(TEST)
    assert np.mean([e.prediction == e.document.label for e in explained]) > 0.9
    assert np.mean([e.document.marked[e.scores.argmax()] for e in explained]) > 0.8


def test_the_fine_tuned_reader_learns_the_marks(tiny_transformer):
    reader, word_head = train_tuned_reader(TRAIN, Encoder.named(tiny_transformer), 0, 2000, 1e-2, 0)
    texts = ["Utterly dreadful mess.", "Truly splendid work.", "Cooks waited today."]
    assert reader(texts).argmax(axis=1).tolist() == [0, 1, 2]
    dreadful, _, waited = (table[1:-1, 2] for table in reader.encoder.tokens(texts, word_head))
    assert dreadful.min() > waited.max()


def test_the_transformer_on_words_learns_the_labels(tiny_transformer):
    train, _, test = ([replace(d, units=words(d.text)) for d in s] for s in planted(400, length=3))
    model = train_transformer(
        train, Encoder.named(tiny_transformer), Training(15, 3e-3, 16), 0, 0, 1
    )
    assert np.mean(model.predict(test).argmax(axis=1) == model.targets(test).numpy()) > 0.9
