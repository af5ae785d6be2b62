import csv
import io
import json
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lib.data import corpus
from lib.data.corpus import load_corpus
from lib.data.readers import Options, read
from lib.data.settings import CorpusSettings
from lib.errors import InputError

ROWS = [
    (f'Melding {n}: een "fiets", een café; meer niet.\nDaarna bleef het stil.', label)
    for n, label in enumerate(["diefstal", "fraude", "NA"] * 12)
]
HEADER = [("text", "label")]
QUICK = settings(max_examples=60, derandomize=True, database=None, deadline=None)


def table(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return file.getvalue()


def lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def load(path, content=None, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_corpus(CorpusSettings(corpus=str(path), language="nl", **options))


def to_explain(path, content, **options):
    """Each record's text, or None if it has an error."""
    path.write_bytes(content.encode())
    return [None if r.error else r.text for r in read(path, Options(labelled=False, **options))]


def marked(document):
    return [document.text[start:end] for start, end in document.spans or ()]


@pytest.mark.parametrize(
    ("name", "content"),
    {
        "clean.csv": table(HEADER + ROWS),
        "semicolons.csv": table(HEADER + ROWS, delimiter=";"),
        "tabs.tsv": table(HEADER + ROWS, delimiter="\t"),
        "windows.csv": "\ufeff" + table(HEADER + ROWS).replace("\n", "\r\n"),
        "header.csv": table([(" Tekst ", "LABEL "), *ROWS]),
        "unusual.csv": table([("verhaal", "soort"), *ROWS]),
        "headless.csv": table(row[::-1] for row in ROWS),
        "title.csv": table([("Meldingen 2026", ""), ("", ""), *HEADER, *ROWS[:9], (), *ROWS[9:]]),
        "spelling.csv": table([*HEADER, (ROWS[0][0], " Diefstal "), *ROWS[1:]]),
        "objects.jsonl": lines({"text": text, "label": label} for text, label in ROWS),
    }.items(),
    ids=lambda value: value[:14],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name, content):
    assert [(d.text, d.label) for d in load(tmp_path / name, content).documents] == ROWS


@QUICK
@given(
    st.lists(st.text('ab ,;"\t\n', max_size=12), min_size=3, max_size=8), st.sampled_from(",;\t")
)
def test_any_text_survives_a_table(tmp_path_factory, texts, delimiter):
    rows = [(f"x{text}y", "a") for text in texts]
    path = tmp_path_factory.mktemp("table") / "file.csv"
    path.write_text(table(HEADER + rows, delimiter=delimiter))
    options = Options(quotes=True)
    assert [(record.text, record.label) for record in read(path, options)] == rows


def test_a_workbook(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [("Meldingen",), (), *HEADER, *((text, n % 3) for n, (text, _) in enumerate(ROWS))]:
        workbook.active.append(row)
    workbook.save(tmp_path / "book.xlsx")
    documents = load(tmp_path / "book.xlsx").documents
    assert [(d.text, d.label) for d in documents] == [
        (t, str(n % 3)) for n, (t, _) in enumerate(ROWS)
    ]


def test_folders_with_inline_tags(tmp_path):
    for n, (_, label) in enumerate(ROWS):
        (tmp_path / label).mkdir(exist_ok=True)
        (tmp_path / label / f"{n}.txt").write_text(
            f"Nummer {n} kwam. Het was <{label.upper()}> erg </{label.upper()}> stil."
        )
    documents = load(tmp_path).documents
    assert len(documents) == 36 and {d.rationale for d in documents} == {frozenset({1})}
    assert all(d.id.startswith(d.label) and "<" not in d.text for d in documents)


def test_columns_by_number_can_be_joined(tmp_path):
    content = table((label, "Kop", text) for text, label in ROWS)
    [first, *_] = load(tmp_path / "news.csv", content, text=["2", "3"], label="1").documents
    assert (first.unit_texts[0], first.label) == ("Kop", "diefstal")


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", table(HEADER + [(t, "one") for t, _ in ROWS]), {}, "two classes"),
        ("a.csv", table([*HEADER, *ROWS, ("Tekst.", "fraude|NA")]), {}, "several labels.*row 38"),
        ("a.csv", table([*HEADER, *ROWS, ("Een", "twee", "NA")]), {}, "row 38: it has 3 cells"),
        ("a.csv", table(HEADER + ROWS), {"tag": ["WHY"]}, "No document has a tag.*WHY"),
        ("a.jsonl", lines([{"text": "a", "label": ["b", "c"]}]), {}, "several labels"),
        ("a.json", "[" * 200_000, {}, "nested too deeply"),
        ("a.jsonl", '{"a":' * 200_000, {}, "nested too deeply"),
        ("a.jsonl", '{"a":' * 100 + "1" + "}" * 100, {}, "nested too deeply"),
        ("a.csv", table(HEADER + ROWS), {"label": "soort"}, "no column 'soort'"),
        ("a.csv", table(HEADER + ROWS).encode("cp1252"), {}, "not UTF-8.*--encoding"),
        ("a.csv", "", {}, "no documents"),
        (
            "a.jsonl",
            lines([{"text": "kort", "label": [[2, 9, "a"]]}]),
            {},
            "line 1: the span 2-9 is outside",
        ),
        ("a.jsonl", '{"text": "a", "label": "b"}\n{"text', {}, "line 2.*not valid JSON"),
        ("a.xlsx", "not a workbook", {}, "cannot be read as a workbook"),
    ],
    ids=range(14),
)
def test_bad_input_is_named(tmp_path, name, content, options, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path / name, content, **options)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(corpus.MOST_BYTES + 1_000_000)
    with pytest.raises(InputError, match="the limit is 200 MB"):
        load(tmp_path / "huge.csv")


def test_the_summary_names_the_columns_that_were_and_were_not_read(tmp_path):
    titled = [(f"Titel {n}", text, label) for n, (text, label) in enumerate(ROWS)]
    found = load(tmp_path / "titled.csv", table(titled))
    assert found.documents[0].text == ROWS[0][0]
    for part in "no header", "text from 2", "label from 3", "not read: 1", "36 documents in 3":
        assert part in found.summary


def test_a_class_with_too_little_to_train_on_is_set_aside(tmp_path):
    rows = [(t, c, "test" if c == "NA" or n < 6 else "train") for n, (t, c) in enumerate(ROWS)]
    found = load(tmp_path / "a.csv", table([("text", "label", "split"), *rows]))
    assert (len(found.documents), len(found.set_aside)) == (24, 12)


def test_labels_that_only_look_like_lists(tmp_path):
    names = {"diefstal": "C#", "fraude": "FOOD#PRICE", "NA": "wet, cold"}
    found = load(tmp_path / "a.csv", table(HEADER + [(t, names[c]) for t, c in ROWS]))
    assert {d.label for d in found.documents} == set(names.values())


def test_tags_that_name_a_class(tmp_path):
    text = "<b>Film {0}</b> by <PER>Ann</PER> is <{1}>so</{1}>, not <{2}>that</{2}>."
    sides = [
        ("positive", "POS", "NEG"),
        ("personal", "personal", "POS"),
        ("negative", "NEG", "POS"),
    ]
    rows = [(text.format(n, *tags), label) for n, (label, *tags) in enumerate(sides * 10)]
    documents = load(tmp_path / "a.csv", table(HEADER + rows)).documents
    assert documents[0].text == "<b>Film 0</b> by <PER>Ann</PER> is so, not that."
    assert all(marked(document) == ["so"] for document in documents)
    assert to_explain(tmp_path / "a.txt", rows[0][0], tag=["positive", "negative"]) == [
        documents[0].text
    ]


def test_a_tagged_document_on_each_line(tmp_path):
    content = "".join(f"film {n} is <{t}> so </{t}> .\n" for n, t in enumerate(["UP", "DOWN"] * 10))
    documents = load(tmp_path / "a.txt", content).documents
    assert [(d.label, marked(d)) for d in documents] == [("UP", ["so"]), ("DOWN", ["so"])] * 10


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Kop,verhaal,text\nFiets weg,Hij stond hier.,x\n", "Fiets weg\n\nHij stond hier."),
        ('{"verhaal": "Hij stond hier.", "kop": "Fiets weg"}\n', "Fiets weg\n\nHij stond hier."),
        ("kop,text\nFiets weg,Hij stond hier.\n", "Hij stond hier."),
    ],
)
def test_new_documents_are_read_from_the_columns_of_the_run(tmp_path, content, expected):
    assert to_explain(tmp_path / "new", content, usual_text=["kop", "verhaal"]) == [expected]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", 'id,text\n1,One.\n2,a,b\n3,"Cut\n4,Two.\n', ["One.", None, None, "Two."]),
        ("a.jsonl", '{"te\n{"text": "One."}\n7\n{"text": [1]}\n{}', [None, "One.", *[None] * 3]),
        ("a.csv", "Well, it was fine.\nIt was bad.\n", ["Well, it was fine.", "It was bad."]),
        ("a.csv", "text\nGood, I think.\nBad, sadly.\n", ["Good, I think.", "Bad, sadly."]),
        (
            "a.csv",
            "Nr;Mening\n1;Goed, denk ik\n2;Slecht, helaas\n",
            ["Goed, denk ik", "Slecht, helaas"],
        ),
        ("a.csv", 'id,text\n1,"Hello\nthanks, bye"\n', ["Hello\nthanks, bye"]),
        (
            "a.csv",
            "a1,It was fine.\na2,text\na3,It was bad.\n",
            ["It was fine.", "text", "It was bad."],
        ),
        ("a.csv", "Report\ntext\nIt was fine.\n", ["It was fine."]),
        ("a.csv", "It cost 1,000 euros.\nIt was bad.\n", ["It cost 1,000 euros.", "It was bad."]),
        ("a.csv", "Fine; I think.,1\nBad; very bad.,2\n", ["Fine; I think.", "Bad; very bad."]),
        ("a.tsv", "a1\tIt was fine.\na2\tNo, comment\n", ["It was fine.", "No, comment"]),
        ("a.json", '{\n "text": "One.\\r\\nTwo."\n}', ["One.\nTwo."]),
        ("a.jsonl", '{"mail": "someone.else@example.org", "said": "Not bad"}', ["Not bad"]),
    ],
    ids=range(13),
)
def test_documents_to_explain(tmp_path, name, content, expected):
    assert to_explain(tmp_path / name, content) == expected


@pytest.mark.parametrize(
    ("name", "content", "option", "value", "count"),
    [
        ("a.csv", "Well, it was fine.\nSadly, it was bad.\n", "separator", "none", 2),
        ("a.csv", 'id,text\n1,"Cut\n2,Whole.\n3,It is 5"\n', "quotes", False, 3),
        ("a.tsv", 'text\n"Cut\nWhole.\nIt is 5"\n', "quotes", False, 3),
        ("a.csv", "Opmerking\nHet was goed.\nHet was slecht.\n", "header", True, 2),
        ("a.csv", "It was fine.\nGood\ntext\nBad\n", "header", False, 4),
        ("a.csv", "What they said about the last festival\n\nMening\nGoed\n", "header", True, 1),
        ("a.csv", "Good\nComment\nBad\n", "header", False, 3),
        ("a.txt", "Message,urgent\nDear Sir, it never came.\n", "header", False, 1),
        ("a.csv", "id,pros,cons\n1,It is light.,It is slow.\n", "text", ["cons"], 1),
    ],
    ids=range(9),
)
def test_a_question_names_the_option_that_settles_it(tmp_path, name, content, option, value, count):
    with pytest.raises(InputError, match=f"--{option}"):
        to_explain(tmp_path / name, content)
    found = to_explain(tmp_path / name, content, **{option: value})
    assert len(found) == count and all(found)


def test_standard_input_is_streamed(monkeypatch):
    content = io.BytesIO(b"id,text\n" + b"".join(b"%d,It is fine.\n" % n for n in range(50_000)))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(content))
    reading = read("-", Options(labelled=False))
    assert "text from 'text'" in reading.summary and next(iter(reading)).id == "0"
    assert content.tell() < 50_000


@QUICK
@given(
    st.sampled_from(["csv", "tsv", "jsonl", "txt"]),
    st.lists(
        st.sampled_from([*'{}[]",;\t\n\n :1', "text", "label", '"text":', "a b."]), max_size=25
    ),
    st.booleans(),
)
def test_any_file_is_read_or_refused_by_name(tmp_path_factory, ending, pieces, labelled):
    path = tmp_path_factory.getbasetemp() / f"any.{ending}"
    path.write_text("".join(pieces))
    with suppress(InputError):
        assert all(r.error or r.text.strip() for r in read(path, Options(labelled=labelled)))


def test_a_file_that_plainly_quotes_its_paragraphs_is_not_doubted_later(tmp_path):
    texts = ["Late\n\nIt came in May.", "Fined 1,000\n\nIt broke."]
    (tmp_path / "a.csv").write_text("text,label\n" + "".join(f'"{text}",x\n' for text in texts))
    assert [record.text for record in read(tmp_path / "a.csv", Options())] == texts
