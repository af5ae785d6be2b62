"""The made-up files in tests/cases, each of which stands for a kind of misreading."""

from collections import Counter
from pathlib import Path

import pytest

from lib.data.corpus import load_corpus
from lib.data.readers import Options, read
from lib.data.settings import CorpusSettings
from lib.errors import InputError

CASES = Path(__file__).with_name("cases")
REVIEWS = [
    "Great film",
    "The plot is dull and far too long.",
    "I loved every minute of it.",
    "Poor acting spoils it.",
    "A moving story with fine acting.",
]


def corpus(name, **settings):
    return load_corpus(CorpusSettings(corpus=str(CASES / name), **settings))


def texts(name, **options):
    return [record.text for record in read(CASES / name, Options(labelled=False, **options))]


def complaint(number):
    """The class and the deciding sentence of a case's nth order."""
    if number % 2:
        return "broken", f"The lid was cracked in {number + 2} places."
    return "late", f"The parcel came {number + 2} days late."


def test_gaps_are_set_aside_and_named():
    found = corpus("gaps.csv")
    assert [d.label for d in found.documents] == ["late", "broken"] * 30
    reasons = {"B1": "empty", "B2": "no label", "B3": "'other' has too few"}
    for each, (key, reason) in zip(found.set_aside, reasons.items(), strict=True):
        assert key in each.where and reason in each.reason and key in found.summary
    assert "60 documents in 2 classes" in found.summary and found.text_headers == ["text"]


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("minus-one.csv", {"-1": 20, "1": 20}),
        (
            "class-names.csv",
            dict.fromkeys(["配送", "退款", "वापसी", "complaints about the delivery service"], 20),
        ),
    ],
)
def test_classes(name, classes):
    assert Counter(d.label for d in corpus(name).documents) == classes


def test_the_most_classes_all_have_documents_to_train_on():
    documents = corpus("many-classes.csv").documents
    counts = Counter(d.label for d in documents if d.split == "train")
    assert len(counts) == 200 and set(counts.values()) == {6}


def test_a_tag_that_names_no_class_stays_text_unless_it_is_named():
    found = corpus("name-tags.csv")
    assert all(d.text.startswith("Dear <PERSON>Ann</PERSON>,") for d in found.documents)
    assert {d.spans for d in found.documents} == {None} and "--tag" in found.summary
    named = corpus("name-tags.csv", tag=["person"]).documents
    assert {(d.text[:9], d.spans) for d in named} == {("Dear Ann,", ((5, 8),))}


@pytest.mark.parametrize(
    ("name", "settings", "count"),
    [
        ("doccano-emoji.jsonl", {}, 24),
        ("doccano-crlf.jsonl", {}, 24),
        ("doccano-metadata.jsonl", {}, 36),
        ("label-studio-emoji.json", {}, 24),
        ("label-studio.csv", {}, 24),
        ("label-studio.csv", {"label": "sentiment"}, 24),
    ],
)
def test_exported_spans_are_the_deciding_sentences(name, settings, count):
    documents = corpus(name, **settings).documents
    found = [(d.label, *(d.text[start:end] for start, end in d.spans)) for d in documents]
    assert found == [complaint(number) for number in range(count)]


def test_the_majority_of_annotators_decides():
    documents = corpus("label-studio-three-annotators.json").documents
    assert [d.label for d in documents] == ["late", "broken"] * 12


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("empty-label-column.csv", "'label' is empty"),
        ("doccano-several-labels.csv", "several labels.*'broken' and 'late'"),
    ],
)
def test_refusals(name, message):
    with pytest.raises(InputError, match=message):
        corpus(name)


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "nested-text.jsonl": REVIEWS,
        "coordinates.jsonl": REVIEWS,
        "unfamiliar-header.csv": REVIEWS[1:],
        "cut-emoji.jsonl": ["Fine.", "A cut emoji \ufffd here. Fine film."],
        "no-header-with-comment.csv": [*REVIEWS[1:3], "No comment", "Comment", REVIEWS[3]],
        "stray-quotes.tsv": [
            "A fine film.",
            '"Starts with a quote and is cut',
            "Second document.",
            'The screen is 5"',
            "Fourth.",
        ],
        "one-column.tsv": (CASES / "one-column.tsv").read_text().splitlines(),
        "letter.txt": [(CASES / "letter.txt").read_text()],
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_documents_to_explain(name, expected):
    assert texts(name) == expected


def test_a_title_above_one_column():
    endings = [text[-22:] for text in texts("title-above-one-column.csv")]
    assert endings == [f"day {day} of the festival." for day in range(6)]


def test_two_sheets_need_a_choice():
    with pytest.raises(InputError, match="'New', 'Codes'.*--sheet"):
        texts("two-sheets.xlsx")
    assert texts("two-sheets.xlsx", sheet="new") == [f"New review {n} is fine." for n in range(5)]


def test_a_short_first_answer_needs_a_choice():
    with pytest.raises(InputError, match="Too slow.*--no-header"):
        texts("short-answers.csv")
    assert len(texts("short-answers.csv", header=False)) == 21
    assert len(texts("short-answers.csv", header=True)) == 20


def test_an_empty_row_gets_an_error_and_the_rest_goes_on():
    records = list(read(CASES / "empty-row-in-stream.csv", Options(labelled=False)))
    assert [record.id for record in records] == [f"r{n}" for n in range(100)]
    assert [record.id for record in records if record.error] == ["r50"]
