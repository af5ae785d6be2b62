"""Other people's models give what they themselves give, or are refused by name."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from transformers import AutoModelForSequenceClassification, pipeline

from lib import InputError, LeaveOneOut, TextClassifier, document

TEXT = "The story is solid."


def classifying(folder, task="text-classification", **config):
    model = AutoModelForSequenceClassification.from_pretrained(folder, **config)
    return pipeline(task, model, tokenizer=folder)


@pytest.mark.parametrize(
    "labels", [{1: "POSITIVE", 0: "NEGATIVE"}, {n: f"c{n}" for n in sorted(range(12), key=str)}]
)
def test_a_hugging_face_pipeline_keeps_its_own_classes(tiny_transformer, labels):
    model = classifying(tiny_transformer, id2label=labels)
    classifier = TextClassifier(model)
    expected = {row["label"]: row["score"] for row in model(TEXT, top_k=None)}
    [row] = classifier.predict([document(TEXT)])
    assert dict(zip(classifier.classes, row, strict=True)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("config", "kind"),
    [
        ({"num_labels": 1}, "single-output"),
        ({"problem_type": "multi_label_classification"}, "multi-label"),
        ({"task": "zero-shot-classification"}, "zero-shot"),
    ],
)
def test_other_pipelines_are_refused_by_name(tiny_transformer, config, kind):
    with pytest.raises(InputError, match=kind):
        TextClassifier(classifying(tiny_transformer, **config))


@pytest.mark.parametrize("labels", ["abab", "abca"])
def test_a_model_with_only_margins_keeps_its_predictions(labels):
    texts = ["red apple", "blue sky", "green grass", "red rose"]
    model = make_pipeline(CountVectorizer(), LinearSVC()).fit(texts, list(labels))
    classifier = TextClassifier(model)
    chosen = classifier.predict(list(map(document, texts))).argmax(axis=1)
    assert [classifier.classes[number] for number in chosen] == model.predict(texts).tolist()


def test_a_function_that_gives_no_probabilities_is_refused():
    with pytest.raises(InputError, match="add up to 1"):
        TextClassifier(lambda texts: [[2, 3]] * len(texts), "ab").predict([document("Text.")])


def test_a_confident_model_gets_scores_that_do_not_saturate():
    def confident(texts):
        odds = np.exp([12 + 3 * text.count("good") - 2 * text.count("bad") for text in texts])
        return np.column_stack([np.ones(len(texts)), odds]) / (1 + odds[:, None])

    explainer = LeaveOneOut.of(TextClassifier(confident, ["no", "yes"]))
    mixed, plain = explainer.explain(
        [document("It is good. It is long. It is bad."), document("One. Two.")]
    )
    assert mixed.scores == pytest.approx([3, 0, -2])
    assert (mixed.selected, mixed.against, plain.selected) == ((0,), (2,), ())
