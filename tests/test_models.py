from dataclasses import replace

import numpy as np
import pytest
import torch
import zoo
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from lib import storage
from lib.data.units import new_document, words
from lib.embedding import tuning
from lib.embedding.encoder import Encoder
from lib.lessons.classifiers import train_svc
from lib.lessons.fresh import train_transformer
from lib.lessons.leave_one_out import LeaveOneOut
from lib.training import Training


@pytest.fixture(scope="module")
def systems(splits, encoder):
    return zoo.train_all(splits["train"][:90], splits["tune"], encoder)


def in_three_classes(documents):
    return [replace(d, label="mixed") if n % 3 == 0 else d for n, d in enumerate(documents)]


@pytest.mark.parametrize("name", zoo.NAMES)
def test_an_explanation_has_the_classifiers_own_prediction(systems, splits, name):
    system, documents = systems[name], splits["test"][:10]
    for each, row in zip(system.explain(documents), system.predict(documents), strict=True):
        assert each.prediction == system.classes[row.argmax()]
        assert each.probability == pytest.approx(row.max(), abs=1e-5)
        assert len(each.scores) == len(each.document)


@pytest.mark.parametrize("name", zoo.NAMES)
def test_a_stored_system_explains_as_before(systems, splits, name, tmp_path):
    storage.save(systems[name], tmp_path / "model")
    pair = systems[name], storage.load(tmp_path / "model")
    before, after = ([e.record() for e in own.explain(splits["test"][:5])] for own in pair)
    assert before == after


@pytest.mark.parametrize("name", zoo.NAMES)
def test_the_end_of_a_very_long_document_is_read(systems, name):
    start = "Yes. " * 300  # so little that the probabilities do not saturate
    endings = [
        "The story is simply awful and dreadful.",
        "The acting is simply superb and wonderful.",
    ]
    first, second = systems[name].explain([new_document(start + ending) for ending in endings])
    assert len(first.scores) == 301
    assert (first.scores[-1], first.probability) != (second.scores[-1], second.probability)


def test_every_system_takes_three_classes(splits, encoder):
    train, tune = (in_three_classes(splits[split]) for split in ("train", "tune"))
    for system in zoo.train_all(train[:90], tune, encoder).values():
        assert system.classes == ["mixed", "negative", "positive"]
        assert system.predict(tune[:4]).sum(axis=1) == pytest.approx(np.ones(4), abs=1e-5)


def test_the_same_seed_gives_the_same_numbers(systems, splits, encoder):
    again = zoo.train_all(splits["train"][:90], splits["tune"], encoder)
    for name, system in systems.items():
        assert np.array_equal(system.predict(splits["test"]), again[name].predict(splits["test"]))


@pytest.mark.parametrize("relabel", [list, in_three_classes])
def test_linear_svc_equals_scikit_learns_pipeline(splits, relabel):
    train, test = relabel(splits["train"]), splits["test"]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    pipeline = make_pipeline(
        CountVectorizer(stop_words="english"),
        CalibratedClassifierCV(LinearSVC(random_state=0), cv=folds),
    ).fit([d.text for d in train], [d.label for d in train])
    expected = pipeline.predict_proba([d.text for d in test])
    assert train_svc(train, "en", 0).predict(test) == pytest.approx(expected, abs=1e-4)


def test_leave_one_out_equals_rewriting_the_text(systems, splits):
    model, document = systems["LOO-SVC"].model, splits["test"][0]
    [each], texts = LeaveOneOut.of(model, log_odds=False).explain([document]), document.unit_texts
    shorter = [new_document(" ".join(texts[:i] + texts[i + 1 :])) for i in range(len(texts))]
    after = model.predict(shorter)[:, model.classes.index(each.prediction)]
    assert each.scores == pytest.approx(each.probability - after, abs=1e-7)


def test_bnall_equals_the_mean_over_a_padded_document(systems, splits, encoder):
    model, document = systems["BNAll"], splits["test"][0]
    padded = np.zeros((model.slots, 24), dtype=np.float32)
    padded[: len(document)] = encoder.vectors([document])[0]
    expected = model.network(torch.from_numpy(padded)).mean(dim=0).detach().numpy()
    assert model.predict([document])[0] == pytest.approx(expected, abs=1e-3)


def test_bagnets_give_the_thesiss_worked_example(systems):
    """Quoted from Figure 18 and Table 16."""
    scores = {
        "all": [0.5163, 0.7809, 0.5089, 0.5496, 0.8038, 0.5382, 0.4987, 0.9890, 0.9149],
        "rationales": [0.4925, 0.5097, 0.4932, 0.5146, 0.8354, 0.5076, 0.4948, 0.9893, 0.9715],
    }
    keep = np.array([np.ones(9), np.arange(9) < 7], dtype=bool)
    outputs = {}
    for readout, own in scores.items():
        model = replace(systems["BNAll"], readout=readout, slots=116)
        readings = torch.tensor([[s, 1 - s] for s in own]), torch.tensor([[0.5, 0.5]])
        outputs[readout] = [model.combine(readings, row)[0].item() for row in keep]
    assert outputs["all"][0] == pytest.approx(0.514, abs=5e-4)
    assert outputs["rationales"] == pytest.approx([0.980, 0.835], abs=5e-4)


@pytest.mark.parametrize("name", zoo.SELECTING)
@given(number=st.integers(0, 99), in_words=st.booleans(), filler=st.sampled_from("xyz"))
def test_unselected_text_cannot_change_a_prediction(
    systems, splits, name, number, in_words, filler
):
    document = splits["test"][number]
    document = replace(document, units=words(document.text)) if in_words else document
    selection = document.mask(systems[name].explain([document])[0].selected)
    characters = list(document.text)
    for start, end in document.only(~selection).units:
        characters[start:end] = filler * (end - start)
    changed = replace(document, text="".join(characters))
    assert changed.text != document.text
    before, after = (systems[name].predict_from([d.only(selection)]) for d in (document, changed))
    assert np.array_equal(before, after)


def test_a_fine_tuned_transformer_is_cached_by_what_decides_it(
    splits, tiny_transformer, monkeypatch, tmp_path
):
    trainings, real = [], tuning.descend
    monkeypatch.setattr(tuning, "descend", lambda *arguments: trainings.append(real(*arguments)))
    documents = [replace(d, units=words(d.text)) for d in splits["train"][:8]]

    def tuned(train, rate):
        return train_transformer(train, Encoder.named(tiny_transformer), Training(1, rate), 0, 1, 2)

    first, same = tuned(documents, 1e-2), tuned(documents, 1e-2)
    assert len(trainings) == 1
    for other in tuned(documents, 1e-3), tuned(documents[1:], 1e-2):
        assert not np.allclose(first.predict(documents), other.predict(documents))
    storage.save(same, tmp_path / "model")
    for kind in "attention", "gradient":
        [ours], [theirs] = (
            m.saliency(documents[:1], kind) for m in (first, storage.load(tmp_path / "model"))
        )
        assert ours == pytest.approx(theirs) and ours.sum() == pytest.approx(1)
        assert ours[-1] > 0  # the last word lies far beyond the first window
