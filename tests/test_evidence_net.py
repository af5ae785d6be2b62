from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from planted import CLUES, planted
from sklearn.feature_extraction.text import TfidfVectorizer

from lib import faithfulness
from lib.data.corpus import load_corpus
from lib.data.settings import CorpusSettings
from lib.data.units import new_document
from lib.lessons.baselines import learn_tf_idf, train_baseline
from lib.lessons.evidence_net import (
    Aims,
    Cascaded,
    EvidenceNet,
    LenientEvidenceNet,
    Tried,
    Weighing,
    cross_validated,
    readings_of,
    train_evidence_net,
    unmarked,
    weighed,
)
from lib.metrics.tables import classification_metrics, document_scores, means

TRAIN, TUNE, TEST = planted(200)


def by_hand(evidence, log_scales=None, from_marks=False):
    """A model whose reader gives this evidence for the sentences of the document beside it."""
    evidence = np.array(evidence, dtype=float)
    document = new_document(" ".join(f"Sentence number {n}." for n in range(len(evidence))))
    logits = np.log(np.column_stack([evidence, 1 - evidence.sum(axis=1)]))
    of_text = dict(zip(document.unit_texts, logits, strict=True))
    weighing = Weighing(1, evidence.shape[1], from_marks)
    weighing.log_sharpness.data.zero_()
    weighing.log_scales.data += torch.tensor(log_scales or 0.0)
    model = EvidenceNet(
        name="EvidenceNet",
        classes=list("abc"[: evidence.shape[1]]),
        readers=[lambda texts: np.array([of_text[text] for text in texts])],
        weighing=weighing,
        threshold=0.3,
        floor=0.05,
    )
    return model, document


def test_the_shown_evidence_is_added_up():
    model, document = by_hand([[0.1, 0.8], [0.2, 0.1], [0.5, 0.1]])
    [each] = model.explain([document])
    assert (each.prediction, each.selected, each.against) == ("b", (0,), (2,))
    assert each.probability == pytest.approx(1.7 / (1.7 + 1.4))


@pytest.mark.parametrize(("from_marks", "selected"), [(False, (0,)), (True, (0, 1))])
def test_a_mixed_sentence_is_shown_only_if_marks_say_that_it_matters(from_marks, selected):
    model, document = by_hand([[0.1, 0.8], [0.3, 0.4]], from_marks=from_marks)
    assert model.explain([document])[0].selected == selected


def test_a_short_text_gets_the_class_of_its_best_sentence():
    model, document = by_hand([[0.02, 0.1], [0.06, 0.01]])
    [each] = model.explain([document])
    assert (each.prediction, each.selected, each.against) == ("b", (0,), ())


def test_without_evidence_it_abstains_and_that_counts_as_an_error():
    model, document = by_hand([[0.04, 0.01]])
    document = replace(document, label="a", split="test")
    [each] = model.explain([document])
    assert (each.record()["prediction"], each.record()["no_evidence"]) == (None, True)
    assert "no class" in each._repr_html_()
    assert means(classification_metrics([model], [document])).accuracy.item() == 0
    assert not document_scores([each]).correct.item()
    assert faithfulness(model, [each]).flip_rate.item() == 0


@given(seed=st.integers(0, 10_000), length=st.integers(1, 8), classes=st.integers(2, 3))
def test_the_class_has_evidence_and_nothing_unshown_counts(seed, length, classes):
    chance = np.random.default_rng(seed)
    evidence = chance.dirichlet([0.5] * classes + [2], length)[:, :-1].clip(min=1e-6) * 0.99
    model, document = by_hand(evidence, chance.normal(size=classes).tolist())
    [each] = model.explain([document])
    assert (each.prediction is None) == (np.ptp(evidence, axis=1).max() <= 0.05)
    assert all(model.classes[evidence[unit].argmax()] == each.prediction for unit in each.selected)
    only_shown = document.mask(each.selected + each.against)
    assert model.predict([document], [only_shown]) == pytest.approx(model.predict([document]))


def test_a_held_out_reading_comes_from_a_reader_that_never_saw_the_document():
    def learn(documents):
        seen = {text for document in documents for text in document.inputs}
        return lambda texts: np.array([[text in seen] for text in texts])

    documents = [
        replace(new_document(f"Text {n}.", id=str(n)), label="ab"[n % 2]) for n in range(30)
    ]
    tried = cross_validated(learn, documents[:24], documents[24:])
    assert len(tried.held_out) == 30 and not np.any(list(tried.held_out.values()))
    assert tried.reader([document.text for document in documents]).all()


def test_it_leans_on_the_reader_that_knows():
    def knowing(texts):
        return np.array([[*(text == clue for clue in CLUES.values()), 0.5] for text in texts]) * 2

    def guessing(texts):
        return np.random.default_rng(0).normal(size=(len(texts), 3))

    tried = [Tried(reader, readings_of(reader, TRAIN)) for reader in (knowing, guessing)]
    knows, guesses = weighed(tried, TRAIN, 0, "", Aims()).weighing.log_mixture.exp()
    assert knows > 10 * guesses


def test_a_text_that_is_hardly_more_than_filler_gets_no_class():
    off_topic = "The train leaves at nine."
    logits = {CLUES["bad"]: [6, 0, 0], CLUES["good"]: [0, 6, 0], off_topic: [0.5, 0, 9]}

    def reader(texts):
        return np.array([logits.get(text, [0, 0, 9]) for text in texts], dtype=float)

    model = weighed([Tried(reader, readings_of(reader, TRAIN))], TRAIN, 0, "", Aims())
    explained = model.explain(list(map(new_document, logits)))
    assert [each.prediction for each in explained] == ["bad", "good", None]


@pytest.mark.parametrize("marks", [0, 3])
def test_labels_alone_or_a_few_marks_in_one_split_show_the_clue_alone(encoder, marks):
    train = TRAIN[:marks] + unmarked(TRAIN[marks:])
    model = train_evidence_net(train, unmarked(TUNE), encoder, 0, "", Aims())
    assert document_scores(model.explain(TEST)).jaccard.mean() > 0.95
    assert [e.prediction for e in model.explain(list(map(new_document, CLUES.values())))] == [
        *CLUES
    ]


def test_two_hundred_classes_are_learnt(encoder):
    path = Path(__file__).parent / "cases" / "many-classes.csv"
    documents = load_corpus(CorpusSettings(corpus=str(path))).documents
    train, tune, test = ([d for d in documents if d.split == s] for s in ("train", "tune", "test"))
    result = means(
        classification_metrics([train_evidence_net(train, tune, encoder, 0, "", Aims())], test)
    )
    assert result.accuracy.item() >= 0.97 and result.calibration_error.item() <= 0.08


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("words", {"ngram_range": (1, 2)}),
        ("characters", {"analyzer": "char_wb", "ngram_range": (2, 5)}),
    ],
)
def test_the_baselines_features_are_scikit_learns(splits, kind, options):
    train, texts = (
        splits["train"][:40],
        [d.text for d in splits["test"][:9]] + ["", "Ünseen  wörds"],
    )
    ours, stock = learn_tf_idf(train, kind), TfidfVectorizer(sublinear_tf=True, **options)
    stock.fit(d.text for d in train)
    expected = stock.transform(texts).toarray()[:, [stock.vocabulary_[w] for w in ours.vocabulary]]
    assert len(ours.vocabulary) == len(stock.vocabulary_)
    assert ours(texts).toarray() == pytest.approx(expected, abs=1e-6)
    assert (
        means(classification_metrics([train_baseline(TRAIN, TUNE, kind)], TEST)).accuracy.item()
        == 1
    )


def test_a_slow_reader_gets_only_the_sentences_that_the_quick_one_gives_a_chance():
    asked = []

    def quick(texts):
        return np.log([[0.2, 0.2, 0.6] if "likely" in text else [0.1, 0.1, 0.8] for text in texts])

    def slow(texts):
        asked.extend(texts)
        return np.ones((len(texts), 3))

    logits = Cascaded(quick, slow, 0.3, np.zeros(3))(["filler", "likely"])
    assert (asked, logits.tolist()) == (["likely"], [[0, 0, 0], [1, 1, 1]])


def test_a_lenient_model_does_not_call_an_even_sentence_against():
    strict, document = by_hand([[0.1, 0.8], [0.45, 0.4], [0.5, 0.1]], from_marks=True)
    models = strict, LenientEvidenceNet(**vars(strict))
    explained = [model.explain([document])[0] for model in models]
    assert [(e.selected, e.against) for e in explained] == [((0,), (1, 2)), ((0, 1), (2,))]
    assert explained[0].probability == explained[1].probability
