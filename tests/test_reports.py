"""Whole reports, built as a user builds them, from a wheel installed outside the checkout."""

import csv
import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lib.folders import CHECKOUT, NOTEBOOKS

pytestmark = pytest.mark.report
MARKUP = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def rationales(home):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", home, CHECKOUT], check=True)
    subprocess.run(
        [*pip, "install", "--no-deps", "--target", home / "site", *home.glob("*.whl")], check=True
    )

    def command(*arguments, text=None):
        environment = os.environ | {"PYTHONPATH": str(home / "site")}
        options = {"cwd": home, "env": environment, "capture_output": True, "encoding": "utf-8"}
        done = subprocess.run([home / "site/bin/rationales", *arguments], input=text, **options)
        assert done.returncode == 0, done.stderr
        return done

    return command


@pytest.fixture(scope="module")
def sample(home, rationales):
    rationales("report", "sample")
    return home / "reports/sample"


@pytest.fixture(scope="module")
def dutch(home, rationales, tiny_transformer):
    """Three unequal classes with awkward names, no annotations, and markup in the texts."""
    clues = {
        "diefstal": "Fiets gestolen.",
        "<b>schade</b> $5 $6": "Ruit ingeslagen.",
        "NA": "Geld overgemaakt.",
    }
    chance, rows = random.Random(0), [("Tekst", "Categorie")]
    for number, label in enumerate([*clues, "diefstal"] * 25):
        sentences = [clues[label], f"Zaak {number}.", f"Zie {MARKUP} hier.", "Het vond plaats."]
        rows.append((" ".join(chance.sample(sentences, 4)), label))
    with (home / "meldingen.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    settings = f"corpus = 'meldingen.csv'\nseeds = [0]\nencoder = '{tiny_transformer}'\n"
    (home / "dutch.toml").write_text(settings + "[notebooks.faithfulness]\ntool_documents = 2")
    rationales("report", "dutch.toml", "--language", "nl")
    return home / "reports/dutch"


def results(run):
    metrics = pd.read_csv(run / "metrics.csv")
    return metrics.query("split == 'test' and subset == 'all'").pivot_table(
        "value", "system", "metric"
    )


def test_the_sample_study_learns_its_planted_rationales(sample):
    result = results(sample)
    assert result.accuracy.EvidenceNet > 0.8
    assert result.jaccard.EvidenceNet > 1.5 * result.jaccard.AllSentences
    assert result.jaccard["RS"] > result.jaccard_random["RS"]


def test_explanations_quote_their_documents(sample, splits):
    texts = {d.id: d.text for split in ("test", "study") for d in splits[split]}
    records = list(map(json.loads, (sample / "explanations.jsonl").read_text().splitlines()))
    assert {(r["id"], r["seed"]) for r in records if r["system"] == "BNRats"} == {
        (i, s) for i in texts for s in range(3)
    }
    assert all(
        texts[r["id"]][q["start"] : q["end"]] == q["text"] for r in records for q in r["rationale"]
    )


def test_an_unchanged_study_runs_nothing(sample, rationales):
    assert rationales("report", "sample").stderr == ""


def test_a_notebook_runs_by_hand_and_leaves_the_report_alone(sample, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in sample.glob("steps/04*/**/*.*")}

    before = contents()
    command = [Path(sys.executable).with_name("papermill"), "-p", "bin_size", "0.9"]
    command += [NOTEBOOKS / "04_leave_one_out.ipynb", tmp_path / "out.ipynb"]
    subprocess.run(
        command, check=True, capture_output=True, env=os.environ | {"RATIONALES_RUN": str(sample)}
    )
    assert contents() == before and (sample / "scratch/04_leave_one_out/metrics.json").exists()


@pytest.mark.parametrize("study", ["sample", "dutch"])
def test_pages_load_nothing_from_the_network_and_run_no_text(request, browser, study):
    run, page, problems = request.getfixturevalue(study), browser.new_page(), []
    page.route("http*://**", lambda route: (problems.append(route.request.url), route.abort()))
    for event in "pageerror", "requestfailed", "dialog":
        page.on(event, problems.append)
    for path in [run / "index.html", run / "explorer.html", *run.glob("[01]*.html")]:
        page.goto(path.as_uri())
        assert study != "sample" or "generated" in page.inner_text("body")
        assert study == "sample" or "(quoted)" not in "".join(
            page.locator(".cell_output").all_inner_texts()
        )
        assert page.locator("b", has_text="schade").filter(has_not_text="<b>").count() == 0
    assert problems == []


def test_the_explorer_filters_and_moves_the_bin(sample, browser):
    page = browser.new_page()
    page.goto((sample / "explorer.html").as_uri())
    before = page.inner_text("tbody").count("●")
    page.fill("#bin", "0.95")
    assert page.inner_text("tbody").count("●") > before
    page.select_option("#system", label="EvidenceNet")
    page.select_option("#filter", "errors")
    records = map(json.loads, (sample / "explanations.jsonl").read_text().splitlines())
    own = [r for r in records if (r["system"], r["seed"], r["split"]) == ("EvidenceNet", 0, "test")]
    errors = sum((r["prediction"] == "positive") != int(r["id"][-1]) % 2 for r in own)
    assert page.inner_text("#count") == f"{errors} of 100"


def test_an_unannotated_corpus_gets_a_report_and_explains_new_text(dutch, rationales):
    result = results(dutch)
    assert result.macro_f1.EvidenceNet > 0.9 and result.accuracy.Majority == 0.5
    assert "jaccard" not in result and "RS" not in result.index
    assert "it learns from human rationales" in (dutch / "index.html").read_text()
    text = f"Dhr. Één zag {MARKUP} hier. Geld overgemaakt."
    record = json.loads(rationales("explain", dutch, text=text).stdout)
    assert (record["system"], record["prediction"]) == ("EvidenceNet", "NA")
    assert "Geld overgemaakt." in [text[q["start"] : q["end"]] for q in record["rationale"]]
    page = rationales(
        "explain", dutch, "meldingen.csv", "--format", "html", "--system", "LOO"
    ).stdout
    assert page.count("LOO predicts") == 100 and "<script>" not in page


def test_a_survey_is_issued_outside_the_run_and_out_of_git(dutch, home, rationales):
    rationales("survey", dutch, "--participants", "3")
    assert len(list(home.glob("surveys/dutch/batch-*/forms/*.html"))) == 3
    assert (
        (home / "surveys/dutch/.gitignore").read_text()
        == (dutch / ".gitignore").read_text()
        == "*\n"
    )


def test_a_method_is_added_by_following_its_page(dutch, home, rationales):
    module, cell = re.findall(
        r"(?s)```python\n(.*?)```", (CHECKOUT / "docs/adding-a-method.md").read_text()
    )
    (home / "site/lib/models/longest.py").write_text(module)
    notebook = new_notebook(cells=[new_markdown_cell("# Longest"), new_code_cell(cell)])
    nbformat.write(notebook, home / "site/lib/notebooks/09b_longest.ipynb")
    log = rationales("report", "dutch.toml", "--language", "nl").stderr
    assert "10_evaluation" in log and "05_bagnets" not in log
    assert all(
        "Longest" in (dutch / page).read_text()
        for page in ("index.html", "explorer.html", "metrics.csv")
    )
    record = json.loads(
        rationales("explain", dutch, "--system", "Longest", text="Kort. Dit is langer.").stdout
    )
    assert record["rationale"][0]["text"] == "Dit is langer."
