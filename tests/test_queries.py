"""Queries, the shortlist, and the public corpora that are built only when named."""

from collections import Counter
from dataclasses import replace
from math import log

import numpy as np
import pytest

from lib import InputError
from lib.data import ag_news, evidence_inference, hatexplain, multirc
from lib.data.readers import Options, read
from lib.data.units import new_document
from lib.lessons.queries import OverlapCounts, Shortlist, overlaps, train_shortlist
from lib.metrics.tables import document_scores
from lib.types import Explanation

TRIAL = new_document("Pain was measured. Pain fell sharply. Sleep improved.", query="pain fell")


def test_overlap_weighs_rare_words_more():
    pain, fell = log(1 + 3 / 3), log(1 + 3 / 2)
    assert overlaps(TRIAL)[:, 0] == pytest.approx([pain / (pain + fell), 1, 0])


def test_overlap_counts_tell_an_answer_from_its_question():
    asked = replace(TRIAL, query="What fell || pain fell fast")
    [row] = OverlapCounts()(asked.inputs[1:2]).toarray()
    assert row == pytest.approx([1 / 2, 2 / 3, 1 / 2, log(2), log(2), log(2), log(4), 0])


def test_what_the_shortlist_loses_counts_as_missed():
    document = Shortlist(2, {})(replace(TRIAL, label="a", spans=TRIAL.units[1:]))
    assert (document.units, document.lost) == (TRIAL.units[:2], 1)
    scores = document_scores([Explanation(document, "S", "a", 1.0, np.ones(2), (1,))])
    assert (scores.jaccard.item(), scores.incompleteness.item()) == (0.5, 0.5)


def test_marks_teach_the_shortlist_which_words_betray_evidence():
    asked = replace(TRIAL, query="pain", spans=TRIAL.units[1:2])
    assert Shortlist(1, {})(asked).lost == 1
    assert train_shortlist([asked] * 50, 1)(asked).lost == 0


def test_a_query_column_is_read_and_a_gap_in_it_is_named(tmp_path):
    (tmp_path / "a.csv").write_text("q,text,label\nIs it hot?,It is cold.,no\n,It is hot.,yes\n")
    first, second = read(tmp_path / "a.csv", Options(query="q"))
    assert (first.query, first.text, second.error) == (
        "Is it hot?",
        "It is cold.",
        "it has no query",
    )
    with pytest.raises(InputError, match="--query cannot name it"):
        read(tmp_path / "a.csv", Options(query="text", text=["text"]))


@pytest.mark.parametrize(
    ("corpus", "source", "tune", "test"),
    [
        (hatexplain, hatexplain.ARCHIVE, 1922, 1924),
        (multirc, multirc.ARCHIVE, 3214, 4848),
        (evidence_inference, evidence_inference.ARCHIVE, 231, 250),
        (ag_news, ag_news.FILE, 760, 1520),
    ],
)
def test_a_public_corpus_has_its_known_sizes(corpus, source, tune, test):
    if not source.path.exists():
        pytest.skip("needs the real corpus")
    sizes = Counter(document.split for document in corpus.load())
    assert (sizes["tune"], sizes["test"]) == (tune, test)
