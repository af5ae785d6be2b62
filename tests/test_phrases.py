import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lib import storage
from lib.data.splits import assign_splits
from lib.data.units import new_document
from lib.data.words import word_spans
from lib.display.highlights import pieces
from lib.embedding.encoder import Encoder
from lib.lessons.evidence_net import (
    Aims,
    frozen_readers,
    train_tuned_reader,
    with_transformer,
    without_transformer,
)
from lib.lessons.phrases import phrases_in, train_phrase_net
from lib.metrics.agreement import word_agreement
from lib.metrics.tables import document_scores

CLUES = {"bad": "utterly dreadful mess", "good": "truly splendid work"}
FILLERS = "clerks drivers cooks guests called waited left wrote today".split()


def one_sentence_corpus(count, clues=CLUES, fillers=FILLERS, space=" ", marks=True):
    chance, documents = random.Random(0), []
    for number in range(count):
        label = list(clues)[number % len(clues)]
        before, after = (chance.choices(fillers, k=chance.randint(3, 8)) for _ in range(2))
        text = space.join([*before, clues[label], *after])
        start = text.index(clues[label])
        spans = ((start, start + len(clues[label])),) if marks else None
        documents.append(replace(new_document(text, id=str(number)), label=label, spans=spans))
    dealt = assign_splits(documents)
    return [[d for d in dealt if d.split == split] for split in ("train", "tune", "test")]


def trained(train, tune, encoder, base=None, fine_tuned=False, readers=slice(None)):
    tried = frozen_readers(train, tune, encoder, Aims(), [0])[0][readers]
    learnt = without_transformer(tried, train, tune, 0, "", Aims())
    if fine_tuned:
        tuned = train_tuned_reader(train, base, 0, 3000, 1e-2, 0)
        learnt = with_transformer(learnt, tried, tuned, train, tune, Aims())
    return train_phrase_net(learnt, train + tune, base, "phrases", 0.17)


@pytest.fixture(scope="module")
def from_labels(encoder):
    return trained(*one_sentence_corpus(200, marks=False)[:2], encoder)


@pytest.mark.parametrize(
    ("text", "word", "phrase"),
    [
        ("It was not very good, sadly", "good", "not very good"),
        ("I don’t think it is good", "good", "don’t think it is good"),
        ("it is n't the best", "n't", "n't the best"),
        ("Not cheap, good though", "good", "good"),
        ("not cheap but good", "good", "good"),
        ("De lift werkt niet.", "werkt", "werkt niet"),
        ("这里不太好吃。", "好", "不太好"),
        ("面白くなかった。", "面", "面白くなかった"),
    ],
)
def test_a_negation_stays_with_its_phrase(text, word, phrase):
    chosen = np.array([text[a:b] == word for a, b in word_spans(text)])
    assert [text[a:b] for a, b in phrases_in(text, chosen)] == [phrase]


def test_word_f1_counts_words_between_white_space():
    document = replace(new_document("A dull, dull plot here."), spans=((2, 6), (13, 17)))
    assert word_agreement(document, [(2, 12), (18, 19)]) == {"share_of_words": 0.6, "word_f1": 0.4}


def test_labels_alone_find_the_clue_and_decide_by_it(from_labels):
    scores = document_scores(from_labels.explain(one_sentence_corpus(200)[2]))
    assert scores.correct.all() and scores.word_f1.mean() > 0.7  # every word would give 0.35


@pytest.mark.parametrize("fine_tuned", [False, True])
def test_marks_teach_how_long_a_phrase_is(encoder, tiny_transformer, fine_tuned, tmp_path):
    """The marks take in two words that labels alone give no reason to show."""
    clues = {label: f"the story {clue}" for label, clue in CLUES.items()}
    train, tune, test = one_sentence_corpus(300, clues)
    model = trained(train, tune, encoder, Encoder.named(tiny_transformer), fine_tuned)
    explained = model.explain(test)
    scores = document_scores(explained)
    assert scores.correct.all() and scores.word_f1.mean() > 0.9
    storage.save(model, tmp_path / "model.safetensors")
    again = storage.load(tmp_path / "model.safetensors").explain(test)
    assert [each.record() for each in again] == [each.record() for each in explained]


def test_a_script_without_spaces_gets_phrases(encoder):
    clues, fillers = (
        {"bad": "非常糟糕", "good": "十分精彩"},
        "我们 今天 看了 电影 朋友 觉得".split(),
    )
    train, tune, test = one_sentence_corpus(200, clues, fillers, space="", marks=False)
    counting = slice(2, None)  # the stand-in encoder needs spaces
    explained = trained(train, tune, encoder, readers=counting).explain(test)
    shown = ["".join(quote["text"] for quote in each.record()["rationale"]) for each in explained]
    in_clue = [character in "".join(clues.values()) for character in "".join(shown)]
    assert document_scores(explained).correct.all()
    assert np.mean(in_clue) > 0.7  # all characters would give 0.15


TEXTS = st.lists(
    st.sampled_from([*FILLERS, *CLUES.values(), "not", ".", "\n\n", "😀", "好", "<br />", "'"]),
    max_size=12,
).map(lambda words: " ".join(["Today", *words]))


@given(text=TEXTS, other=st.sampled_from(["splendid ", "dreadful "]))
def test_words_outside_the_phrases_cannot_change_the_probabilities(from_labels, text, other):
    document = new_document(text)
    [each] = from_labels.explain([document])
    phrases, changed = each.phrases.document, list((other * len(text))[: len(text)])
    for start, end in phrases.units:
        changed[start:end] = text[start:end]
    [after] = from_labels.predict_from([replace(phrases, text="".join(changed))])
    assert after == pytest.approx(from_labels.predict([document])[0])
    assert after.max() == pytest.approx(each.probability)
    assert sorted(each.spans() + each.spans(against=True)) == list(phrases.units)
    assert "".join(piece.text for piece in pieces(each)) == text
    assert not any("<" in quote for quote in phrases.unit_texts)


def test_a_deleted_word_is_not_read(from_labels):
    model = replace(from_labels, language="en")
    document = new_document("cooks truly splendid work utterly dreadful mess", unit="word")
    keep = np.array([np.arange(7) < 4, np.arange(7) >= 4, np.zeros(7, dtype=bool)])
    good, bad, nothing = model.predict([document], [keep])
    assert (good.argmax(), bad.argmax(), nothing.tolist()) == (1, 0, [0.5, 0.5])
