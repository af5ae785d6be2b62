import io
import json
import re
import tarfile
import threading
import time
import zipfile
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from lib.cli import app
from lib.data import eraser, movies
from lib.data.aspects import beer_aspects
from lib.data.corpus import load_corpus
from lib.data.download import Download
from lib.data.settings import CorpusSettings
from lib.data.splits import assign_splits
from lib.data.tagged import untag
from lib.data.units import new_document, punkt_sentences
from lib.data.words import stop_words, tokens
from lib.errors import CorpusUnavailable, InputError
from lib.lessons.eraser import iou_f1, token_f1
from lib.run import runner
from lib.types import Document

QUICK = settings(max_examples=60, derandomize=True, database=None, deadline=None)


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["Dr. Reyes moved to the U.S. in May.", "She paid $3.50 for it.", "Why?"]),
        ("en", ["Summary\n", "The night was quiet.\n\n", "- one lamp\n", "- two doors"]),
        ("en", ["This line is wrapped by an editor in the middle of a\nsentence.", "It ends."]),
        ("en", ["It opened in May.", "Sadly, I said no.", "Then No. 5 fell ill.", "I left."]),
        ("th", ["หนังเรื่องนี้ดีมาก", "เด็ก ๆ ดูไป 3 ครั้ง", "แต่เพลงแย่"]),
        ("nl", ["Dhr. Jansen zag o.a. een fiets.", "Die stond bijv. bij nr. 12."]),
    ],
)
def test_prose_is_split_into_its_sentences(language, sentences):
    text = "".join(s if s.endswith("\n") else f"{s} " for s in sentences)
    assert new_document(text, language).unit_texts == [s.strip() for s in sentences]


@QUICK
@given(st.text(st.sampled_from('aB é😀.?!\n\t-1)"\r\u00a0'), max_size=60) | st.text(max_size=30))
def test_splitting_loses_no_text(text):
    document = new_document(f"X{text}")
    assert "".join("".join(document.unit_texts).split()) == "".join(document.text.split())


@pytest.mark.parametrize(
    ("language", "sentence"), [("zh", "这部电影很好看。"), ("ja", "良い映画でした。")]
)
def test_text_without_spaces_is_split_quickly(language, sentence):
    start = time.process_time()
    document = new_document(sentence * 50_000, language)
    assert time.process_time() - start < 4  # in one piece, sentencex takes over 20 s
    assert document.unit_texts == [sentence] * 50_000


def test_a_long_paragraph_is_split_like_a_short_one():
    sentences = ['Dr. Reyes said "Stop. Go home." and left.', "It cost $3.50 in all."] * 300
    short = new_document(" ".join(sentences[:2])).unit_texts
    assert new_document(" ".join(sentences)).unit_texts == short * 300


@pytest.mark.parametrize("code", ["xx", "jp", "eng", "English"])
def test_an_unknown_language_is_refused(code):
    with pytest.raises(ValueError, match="not a language code"):
        CorpusSettings(corpus="sample", language=code)
    with pytest.raises(InputError, match="not a language code"):
        new_document("Text.", code)


@QUICK
@given(st.text(st.characters(max_codepoint=255), max_size=40))
def test_latin_words_are_those_of_scikit_learn(text):
    assert tokens(text) == re.findall(r"(?u)\b\w\w+\b", text.lower())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ছবিটি খুব ভালো।", ["ছবিটি", "খুব", "ভালো"]),
        ("良い映画。DVD", ["良", "い", "映", "画", "良い", "い映", "映画", "dvd"]),
        ("ดีมาก", ["ดี", "ม", "า", "ก", "ดีม", "มา", "าก"]),
    ],
)
def test_words_in_other_scripts(text, expected):
    assert tokens(text) == expected


def test_stop_words_hold_no_opinions():
    assert "the" in stop_words("en") and not stop_words("de") & {"gut", "schlecht"}


def test_a_span_marks_every_sentence_that_it_touches():
    text, marks = untag("it is <NEG> bad . very </NEG> bad . . . the end .", "here")
    document = Document("d", text, punkt_sentences(text), spans=tuple(m[:2] for m in marks))
    assert [text[a:b] for a, b in document.spans] == ["bad . very"]
    assert document.rationale == {0, 1} and len(document) == 3


@QUICK
@given(
    st.lists(
        st.tuples(st.integers(0, 25), st.booleans(), st.sampled_from([None, "test"])), max_size=80
    )
)
def test_copies_of_a_text_share_a_split(rows):
    documents = [
        Document(str(n), f"TEXT  {t}" if loud else f"text {t}", ((0, 1),), "ab"[n % 2], split)
        for n, (t, loud, split) in enumerate(rows)
    ]
    placed = {(row[0], d.split) for row, d in zip(rows, assign_splits(documents), strict=True)}
    assert len(placed) == len({row[0] for row in rows})


def test_splits_are_stratified():
    documents = [Document(str(n), f"text {n}", ((0, 1),), "ab"[n < 20]) for n in range(100)]
    tested = [d.label for d in assign_splits(documents) if d.split == "test"]
    assert (tested.count("a"), tested.count("b")) == (16, 4)


def test_leis_format_is_read(tmp_path):
    (tmp_path / "reviews.aspect1.train.txt").write_text("0.2 0.8 0.5 0.5 0.5\tit smells of pine\n")
    review = {"x": ["dark", "and", "it", "smells", "sour"], "y": [0.5, 0.1], "1": [[3, 5]]}
    (tmp_path / "annotations.json").write_text(json.dumps(review) + "\n")
    [(aspect, (train, test))] = beer_aspects(tmp_path, 10).items()
    assert (aspect, train.ratings[0], test.documents[0].rationale) == ("smell", 0.8, {3, 4})


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves a one-review corpus, a cut copy and an altered copy on loopback."""
    for name, text in {"good": "a <POS> fine </POS> film .", "altered": "a film ."}.items():
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr("some/where/withRats_pos/posR_000.txt", text)
        (tmp_path / name).write_bytes(content.getvalue())
    (tmp_path / "cut").write_bytes((tmp_path / "good").read_bytes()[:50])
    monkeypatch.setenv("RATIONALES_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(movies, "CONTENT", sha256(b"a<POS>fine</POS>film.").hexdigest())
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as own:
        threading.Thread(target=own.serve_forever, args=[0.01], daemon=True).start()

        def offer(*names):
            addresses = [f"http://127.0.0.1:{own.server_port}/{name}" for name in names]
            monkeypatch.setattr(movies, "ARCHIVE", Download("corpus.zip", addresses))

        yield offer
        own.shutdown()


@pytest.mark.parametrize("first", ["missing", "cut", "altered"])
def test_the_mirror_is_tried_and_the_corpus_is_downloaded_once(server, first):
    server(first, "good")
    assert [d.text for d in movies.load()] == ["a fine film ."]
    server("missing")
    assert len(movies.load()) == 1


def test_a_corrupt_download_is_not_kept(server, tmp_path):
    server("cut", "altered")
    with pytest.raises(CorpusUnavailable, match=r"(?s)Download it from http.*corpus\.zip"):
        movies.load()
    assert not list((tmp_path / "data").iterdir())


def test_a_failed_download_is_tried_again(server):
    server("later")
    with pytest.raises(CorpusUnavailable):
        movies.load()
    server("good")
    assert len(movies.load()) == 1


def test_a_malformed_eraser_archive_is_not_kept(server, tmp_path, monkeypatch):
    (tmp_path / "test.jsonl").write_text('{"annotation_id": "absent"}')
    with tarfile.open(tmp_path / "eraser", "w:gz") as archive:
        archive.add(tmp_path / "test.jsonl", "movies/test.jsonl")
    server("eraser")
    monkeypatch.setattr(eraser, "ARCHIVE", movies.ARCHIVE)
    with pytest.raises(CorpusUnavailable):
        eraser.load_test([])
    assert not list((tmp_path / "data").iterdir())


@pytest.mark.skipif(
    not (movies.ARCHIVE.path.exists() and eraser.ARCHIVE.path.exists()),
    reason="needs the real corpora",
)
def test_the_real_corpus_has_its_known_counts():
    documents = movies.load()
    assert sum(map(len, documents)) == 68_105
    assert sum(len(d.spans or ()) for d in documents) == 15_397
    assert np.mean([len(d.rationale) for d in documents if d.split == "test"]) == pytest.approx(
        7.11, abs=0.005
    )
    items = eraser.load_test(documents)
    assert len(items) == 199


def test_plain_report_falls_back_to_the_sample_and_a_named_study_does_not(
    server, monkeypatch, tmp_path
):
    server("missing")
    built = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runner, "remember", lambda folder: None)
    monkeypatch.setattr(
        runner,
        "build_report",
        lambda study, out: built.append((len(load_corpus(study).documents), out.name)),
    )
    last_lines = CliRunner().invoke(app, ["report"]).stdout.splitlines()[-4:]
    assert built == [(460, "sample")]
    assert "Download it from" in last_lines[0] and "SAMPLE report" in last_lines[-1]
    assert isinstance(CliRunner().invoke(app, ["report", "movies"]).exception, CorpusUnavailable)


@pytest.mark.skipif(
    not (movies.ARCHIVE.path.exists() and eraser.ARCHIVE.path.exists()),
    reason="needs the real corpora",
)
def test_selecting_everything_has_its_known_eraser_scores():
    items = eraser.load_test(movies.load())
    pair = [i.in_tokens(i.document.units) for i in items], [i.gold for i in items]
    assert (token_f1(*pair), iou_f1(*pair)) == pytest.approx((0.4527, 0.2265), abs=5e-5)
