import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lib.data import corpus
from lib.data.corpus import own_corpus
from lib.data.readers import Options, read_records
from lib.errors import InputError

ROWS = [
    (f'Melding {n}: een "fiets", een café; meer niet.\nDaarna bleef het stil.', label)
    for n, label in enumerate(["diefstal", "fraude", "NA"] * 12)
]
HEADER = [("text", "label")]


def table(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return file.getvalue()


def lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def read(folder, name, content, **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return own_corpus(folder / name, Options(**options), "nl")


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
    assert [(d.text, d.label) for d in read(tmp_path, name, content)] == ROWS


@given(
    st.lists(st.text('ab ,;"\t\n', max_size=12), min_size=3, max_size=8), st.sampled_from(",;\t")
)
def test_any_text_survives_a_table(tmp_path_factory, texts, delimiter):
    rows = [(f"x{text}y", "a") for text in texts]
    path = tmp_path_factory.mktemp("table") / "file.csv"
    path.write_text(table(HEADER + rows, delimiter=delimiter))
    assert [(record.text, record.label) for record in read_records(path, Options())] == rows


def test_a_workbook(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [("Meldingen",), (), *HEADER, *((text, n % 3) for n, (text, _) in enumerate(ROWS))]:
        workbook.active.append(row)
    workbook.save(tmp_path / "book.xlsx")
    documents = own_corpus(tmp_path / "book.xlsx", Options())
    assert [(d.text, d.label) for d in documents] == [
        (t, str(n % 3)) for n, (t, _) in enumerate(ROWS)
    ]


def test_folders_with_inline_tags(tmp_path):
    for n, (_, label) in enumerate(ROWS):
        (tmp_path / label).mkdir(exist_ok=True)
        (tmp_path / label / f"{n}.txt").write_text(
            f"Nummer {n} kwam. Het was <POS> erg </POS> stil."
        )
    documents = own_corpus(tmp_path, Options())
    assert len(documents) == 36 and {d.rationale for d in documents} == {frozenset({1})}
    assert all(d.id.startswith(d.label) and "POS" not in d.text for d in documents)


@pytest.mark.parametrize("tool", ["doccano", "label studio"])
def test_span_exports(tmp_path, tool):
    def exported(text, label):
        start = text.index("Daarna")
        if tool == "doccano":
            return {"text": text, "label": [[start, start + 6, label]]}
        values = [{"choices": [label]}, {"start": start, "end": start + 6, "labels": ["why"]}]
        return {"data": {"text": text}, "annotations": [{"result": [{"value": v} for v in values]}]}

    items = [exported(*row) for row in ROWS]
    documents = read(
        tmp_path, "export.json", lines(items) if tool == "doccano" else json.dumps(items)
    )
    assert [(d.text, d.label) for d in documents] == ROWS
    assert {d.text[a:b] for d in documents for a, b in d.spans} == {"Daarna"}


def test_an_eraser_folder(tmp_path):
    (tmp_path / "docs").mkdir()
    for split in "train", "val", "test":
        rows = []
        for n in range(12):
            (tmp_path / "docs" / f"{split}{n}").write_text(f"{split} number {n} .\nit is fine .")
            span = {"docid": f"{split}{n}", "start_token": 6, "end_token": 7}
            rows.append(
                {
                    "annotation_id": f"{split}{n}",
                    "classification": "AB"[n % 2],
                    "evidences": [[span]],
                }
            )
        (tmp_path / f"{split}.jsonl").write_text(lines(rows))
    documents = own_corpus(tmp_path, Options())
    assert {d.text[a:b] for d in documents for a, b in d.spans} == {"fine"}
    assert {d.split for d in documents if d.id.startswith("val")} == {"tune"}


def test_columns_by_number_can_be_joined(tmp_path):
    content = table((label, "Kop", text) for text, label in ROWS)
    [first, *_] = read(tmp_path, "news.csv", content, text=["2", "3"], label="1")
    assert (first.unit_texts[0], first.label) == ("Kop", "diefstal")


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", table(HEADER + [(t, "one") for t, _ in ROWS]), {}, "two classes"),
        ("a.csv", table(HEADER + ROWS + [("Tekst.", "zeldzaam")]), {}, "Too few.*zeldzaam.*row 38"),
        (
            "a.csv",
            table(HEADER + ROWS[:3] + [(" ", "fraude")] + ROWS[3:]),
            {},
            "row 5: the text is empty",
        ),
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
    ids=range(9),
)
def test_bad_input_is_named(tmp_path, name, content, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content, **options)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(corpus.MOST_BYTES + 1_000_000)
    with pytest.raises(InputError, match="the limit is 200 MB"):
        own_corpus(tmp_path / "huge.csv", Options())


def test_a_guess_among_several_text_columns_is_announced(tmp_path, caplog):
    read(tmp_path, "plain.csv", table(ROWS))
    assert not caplog.text
    titled = [(f"Titel {n}", text, label) for n, (text, label) in enumerate(ROWS)]
    assert read(tmp_path, "titled.csv", table(titled))[0].text == ROWS[0][0]
    assert "column 2" in caplog.text and "--text" in caplog.text


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Kop,verhaal,text\nFiets weg,Hij stond hier.,x\n", "Fiets weg\n\nHij stond hier."),
        ('{"verhaal": "Hij stond hier.", "kop": "Fiets weg"}\n', "Fiets weg\n\nHij stond hier."),
        ("kop,text\nFiets weg,Hij stond hier.\n", "Hij stond hier."),
    ],
)
def test_new_documents_are_read_from_the_columns_of_the_run(tmp_path, content, expected):
    path = tmp_path / ("new.jsonl" if content.startswith("{") else "new.csv")
    path.write_text(content)
    options = Options(labelled=False, usual_text=["kop", "verhaal"])
    assert [record.text for record in read_records(path, options)] == [expected]


def test_a_guessed_text_column_is_announced_once(tmp_path, caplog):
    objects = [
        {"wie": f"a{n}", "waar": f"b{n}", "verhaal": text, "spans": [[0, 7, label]]}
        for n, (text, label) in enumerate(ROWS)
    ]
    read(tmp_path, "spans.jsonl", lines(objects))
    assert caplog.text.count("is read as the text") == 1
