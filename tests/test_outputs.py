"""What `explain` and `export` write, and `predict`, on a stored run with a stand-in encoder."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score
from typer.testing import CliRunner

from lib import InputError, load_run
from lib.cli import app
from lib.data.readers import Options, read
from lib.data.units import new_document
from lib.types import Explanation
from lib.writers.tools import doccano_row, label_studio_task

RUN = Path(__file__).parent / "stored/2/run"
pytestmark = pytest.mark.usefixtures("encoder")


@pytest.fixture(scope="module")
def run(encoder):
    return load_run(RUN)


@pytest.fixture(scope="module")
def texts(run):
    return [document.text for document in run.documents("test")[:2]]


def rationales(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def expected(run, text):
    record = run.explain(text).record()
    evidence = " | ".join(quote["text"] for quote in record["rationale"])
    return [record["prediction"], round(record["probability"], 4), evidence]


@pytest.fixture
def awkward(tmp_path, texts):
    """A title, a gap, leading zeros and spaces, a formula, no text, and a cell too many."""
    rows = [
        ["Export of May"],
        ["code", "text", "n", "evidence"],
        ["007", texts[0], "-1", "=1+1"],
        [],
        [" 012", "", "2.5", "a\x0bb"],
        ["013", texts[1], "3", "x\ny"],
        ["014", "Fine.", "4", "", "stray"],
    ]
    with (tmp_path / "new.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    return tmp_path / "new.csv", [(row + [""] * 5)[:5] for row in rows]


def test_a_csv_file_keeps_every_row_and_column(run, texts, awkward):
    path, rows = awkward
    output = rationales("explain", RUN, path, "--format", "csv").stdout
    written = list(csv.reader(io.StringIO(output), delimiter=";"))
    rows[2][3] = "'=1+1"
    assert [row[:5] for row in written] == rows
    assert written[1][5:] == ["prediction", "probability", "evidence 2", "against", "problem"]
    for row, text in (written[2], texts[0]), (written[5], texts[1]):
        assert row[5:8] == list(map(str, expected(run, text)))
    assert "is empty" in written[4][-1] and "5 cells" in written[6][-1]


def test_in_a_workbook_text_stays_text_and_zeros_survive(run, texts, awkward, tmp_path):
    rationales("explain", RUN, awkward[0], "--out", tmp_path / "results.xlsx")
    page = openpyxl.load_workbook(tmp_path / "results.xlsx").active
    assert [cell.value for cell in page["A"]][2:] == ["007", None, " 012", "013", "014"]
    assert [cell.value for cell in page["C"]][2:] == [-1, None, 2.5, 3, 4]
    assert (page["D3"].value, page["D3"].data_type) == ("=1+1", "s")
    assert [cell.value for cell in page[3][5:8]] == expected(run, texts[0])
    assert pd.read_excel(tmp_path / "results.xlsx", engine="calamine").iloc[3, 3] == "a\x0bb"


def test_a_workbook_keeps_its_formats_formulas_and_other_sheets(run, texts, tmp_path):
    workbook = openpyxl.Workbook()
    for row in ["zip", "text", "twice"], [501, texts[0], "=A2*2"]:
        workbook.active.append(row)
    workbook.active["A2"].number_format = "00000"
    workbook.create_sheet("notes")["A1"] = "mine"
    workbook.save(tmp_path / "new.xlsx")
    rationales("explain", RUN, tmp_path / "new.xlsx", "--sheet=Sheet", "--out", tmp_path / "r.xlsx")
    written = openpyxl.load_workbook(tmp_path / "r.xlsx")
    cells = written["Sheet"][2]
    assert [cell.value for cell in cells[:6]] == [501, texts[0], "=A2*2", *expected(run, texts[0])]
    assert (cells[0].number_format, written["notes"]["A1"].value) == ("00000", "mine")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--out", "new.csv"], "would overwrite"),
        (["--out", "results.pdf"], "should end in"),
        (["--out", "results.xlsx", "--format", "html"], "does not fit"),
        (["--out", "nowhere/results.csv"], "folder that exists"),
    ],
)
def test_a_wrong_place_for_the_output_is_refused(awkward, monkeypatch, options, cause):
    monkeypatch.chdir(awkward[0].parent)
    with pytest.raises(InputError, match=cause):
        rationales("explain", RUN, awkward[0], *options)
    assert [path.name for path in Path().iterdir()] == ["new.csv"]


def test_the_page_counts_sorts_filters_and_folds(run, browser, tmp_path):
    texts = [document.text for document in run.documents("test")]
    texts[0] = f"<script>alert(1)</script> {texts[0]} " * 5
    pd.DataFrame({"text": texts}).to_csv(tmp_path / "new.csv", index=False)
    rationales("explain", RUN, tmp_path / "new.csv", "--out", tmp_path / "results.html")
    page, probabilities = browser.new_page(), run.predict_proba(texts).max(axis=1)
    page.goto((tmp_path / "results.html").as_uri())
    assert page.locator("script").count() == 1 and run.setting("name") in page.inner_text("p")
    assert not page.locator("article .text").first.is_visible()
    page.select_option("#sort", "least")
    shown = page.eval_on_selector_all("article", "all => all.map(a => +a.dataset.probability)")
    assert shown == pytest.approx(sorted(probabilities), abs=1e-3)
    page.select_option("#class", label := run.classes[0])
    count = (run.predict(texts) == label).sum()
    assert page.locator("article").count() == count
    assert page.locator("#counts tr", has_text=label).inner_text().split()[1] == str(count)


def test_the_tools_get_the_offsets_that_they_count():
    each = Explanation(new_document("Oh 😀. So 👍🏽 good."), "S", "pos", 0.9, np.ones(2), (1,))
    assert doccano_row(each)["entities"] == [[7, 20, "pos"]]
    [prediction] = label_studio_task(each)["predictions"]
    assert [result["value"] for result in prediction["result"]] == [
        {"choices": ["pos"]},
        {"start": 6, "end": 17, "text": "So 👍🏽 good.", "labels": ["pos"]},
    ]


def test_doccano_gets_ascii_as_it_guesses_the_encoding(tmp_path):
    (tmp_path / "new.txt").write_text("Café 😀.", encoding="utf-8")
    written = rationales("explain", RUN, tmp_path / "new.txt", "--format", "doccano").stdout
    assert written.isascii() and json.loads(written)["text"] == "Café 😀."


@pytest.mark.parametrize("tool", ["doccano", "label-studio"])
@given(words=st.lists(st.sampled_from(["😀", "👩‍👩‍👧", "é", "word", "好"]), min_size=1, max_size=5))
def test_what_a_tool_exports_after_a_correction_reads_back(tmp_path_factory, tool, words):
    text = " ".join(words)
    document = new_document(f"First {text}. Then {text} too.\n\nLast {text} one.", id="a7")
    each = Explanation(document, "S", "late", 0.9, np.ones(3), (1, 2))
    if tool == "doccano":
        exported = doccano_row(each) | {"Comments": []}
        del exported["entities"][0]
    else:
        exported = label_studio_task(each)
        result = exported["predictions"][0]["result"]
        exported |= {"id": 1, "annotations": [{"result": [result[0], result[2]]}]}
    path = tmp_path_factory.mktemp("export") / "corrected.json"
    path.write_text(json.dumps([exported]))
    [record] = read(path, Options())
    assert (record.id, record.label, record.marks) == ("a7", "late", [(*document.units[2], "late")])


def test_an_export_explains_alike_and_holds_no_document(run, texts, tmp_path):
    assert "corpus's words" in rationales("export", RUN, tmp_path / "model").stdout
    exported = load_run(tmp_path / "model")
    assert exported.explain(texts[0]).record() == run.explain(texts[0]).record()
    assert (exported.classes, exported.names()) == (run.classes, ["EvidenceNet"])
    content = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    sentences = {text for d in run.documents() for text in d.unit_texts if len(text.split()) > 2}
    assert sentences and not any(text.encode() in content for text in sentences)
    with pytest.raises(InputError, match="holds no documents"):
        exported.documents()
    with pytest.raises(InputError, match="not empty"):
        rationales("export", RUN, tmp_path / "model")


def test_predict_works_with_pandas_scikit_learn_and_shap(run):
    import shap

    table = pd.DataFrame(d.record() for d in run.documents("test")).set_index("id")
    explained = list(run.explain_all(table.text))
    right = np.mean(
        [e.prediction == label for e, label in zip(explained, table.label, strict=True)]
    )
    assert accuracy_score(table.label, run.predict(table.text)) == right
    assert run.predict_proba(table.text).max(axis=1) == pytest.approx(
        [each.probability for each in explained]
    )
    assert run.predict([" "]).tolist() == ["(no evidence)"] and len(run.predict([])) == 0
    text, masker = explained[0].document.unit_texts[0], shap.maskers.Text(r"\W+")
    [values] = shap.Explainer(run.predict_proba, masker, output_names=run.classes)([text])
    whole = values.base_values + values.values.sum(axis=0)
    assert whole == pytest.approx(run.predict_proba([text])[0], abs=0.05)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (pd.Series(["Fine.", None]), "Text 2 is nan"),
        (pd.DataFrame({"text": ["Fine."]}), "one column"),
        ("Fine.", "several texts"),
    ],
)
def test_predict_names_what_is_wrong(run, texts, cause):
    with pytest.raises(InputError, match=cause):
        run.predict(texts)
