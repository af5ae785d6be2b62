"""`--rationale COLUMN`, and HTML line breaks."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lib import InputError
from lib.data.corpus import load_corpus
from lib.data.readers import Options, read
from lib.data.readers.phrases import find_phrases
from lib.data.settings import CorpusSettings
from lib.data.units import as_sentences, new_document

TEXT = "The soup was cold; really cold. Staff didn’t  care, but the café is nice.<br />好吃但是很贵"


@pytest.mark.parametrize(
    ("cell", "found", "missing"),
    [
        ("soup was cold;nice", ["soup was cold", "nice"], []),
        ("soup | NICE |", ["soup", "nice"], []),
        ("soup\nnice\n", ["soup", "nice"], []),
        ('["soup", "was cold; really"]', ["soup", "was cold; really"], []),
        ("['soup', 'nice']", ["soup", "nice"], []),
        ('[{"text": "soup"}]', ["soup"], []),
        ("cold; really cold | nice", ["cold; really cold", "nice"], []),
        ('"didn\'t care"', ["didn’t  care"], []),
        ("cafe\u0301", ["café"], []),
        ("cold", ["cold", "cold"], []),
        ("很贵；好吃", ["好吃", "很贵"], []),
        ("old; soup; warm", ["soup"], ["old", "warm"]),
        (" ; ", [], []),
        ("[]", [], []),
    ],
)
def test_phrases_are_found_as_people_type_them(cell, found, missing):
    spans, not_found = find_phrases(cell, TEXT)
    assert ([TEXT[a:b] for a, b in spans], not_found) == (found, missing)


@given(st.lists(st.text("ab(*.[\\é😀", min_size=1), min_size=1, max_size=6), st.data())
def test_any_run_of_whole_words_is_found_where_it_stands(words, data):
    first = data.draw(st.integers(0, len(words) - 1))
    before, phrase = "".join(f"{word} " for word in words[:first]), " ".join(["x", *words[first:]])
    spans, missing = find_phrases(phrase, f"{before}{phrase} end")
    assert (spans, missing) == ([(len(before), len(before) + len(phrase))], [])


def table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def test_annotators_are_merged_by_majority_and_lost_phrases_are_counted(tmp_path):
    rows = [("text", "label", "ann", "bo", "cy")]
    rows += [(f"Parcel {n} came very late today.", "late", "", "", "") for n in range(15)]
    rows += [(f"Vase {n} is broken.", "broken", "", "", "") for n in range(15)]
    rows[1] = (*rows[1][:2], "very late", "late today", "came; too slow")
    rows[2] = (*rows[2][:2], "", "[[14, 23]]", "")
    settings = CorpusSettings(
        corpus=str(table(tmp_path / "a.csv", rows)), rationale=["ann", "bo", "cy"]
    )
    corpus = load_corpus(settings)
    marked = [[d.text[a:b] for a, b in d.spans] for d in corpus.documents if d.spans]
    assert marked == [["late"], ["very late"]]
    assert "not found in their text: 1 (a.csv, row 2: 'too slow')" in corpus.summary


@pytest.mark.parametrize(("column", "cause"), [("why", "no column 'why'"), ("text", "the text")])
def test_a_wrong_column_is_named(tmp_path, column, cause):
    path = table(tmp_path / "a.csv", [("text", "label"), ("It is late.", "late")])
    with pytest.raises(InputError, match=cause):
        read(path, Options(rationale=[column]))


@pytest.mark.parametrize(
    "tag", ["<br />", "<br><br>", "<BR/>", '</p> <p class="x">', "</li><li>", "&lt;br /&gt;"]
)
@pytest.mark.parametrize("first", ["Great cast", "great cast . fine score ."])
def test_a_line_break_in_html_ends_a_sentence_and_is_in_none(tag, first):
    text = f"{first}{tag}dull plot{tag}"
    assert new_document(text).unit_texts[-1] == "dull plot"
    in_words = new_document(text, unit="word")
    assert in_words.unit_texts == [*first.split(), "dull", "plot"]
    assert as_sentences(in_words, "en").units == new_document(text).units


def test_other_angle_brackets_stay_text():
    assert len(new_document("If x<p and y>2 then <PERSON> pays.")) == 1
