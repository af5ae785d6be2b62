"""Whole reports, built as a user builds them, from a wheel installed outside the checkout."""

import csv
import json
import os
import random
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import expect

from lib.folders import CHECKOUT, NOTEBOOKS
from lib.survey.forms import read_keys

pytestmark = pytest.mark.report
MARKUP = "<script>alert(1)</script>"
BRIEFLY = """
[notebooks.generator_encoder]
epochs = 1
hidden = 8
experiment_documents = 16
aspect_epochs = 0
[notebooks.fresh]
epochs = 1
hidden = 8
frozen_layers = 1
attention_layer = 2
ratios = [0.3]
supervision = [0.5]
deletions = 20
[notebooks.evidence_net]
marked_counts = [10]
[notebooks.faithfulness]
documents = 5
tool_documents = 1
word_documents = 1
word_samples = 20
"""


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

    shutil.copy(Path(__file__).with_name("stand_ins.py"), home / "site")
    for module, function in ("movies", "load"), ("eraser", "load_test"):
        with (home / f"site/lib/data/{module}.py").open("a") as file:
            file.write(f"def {function}(*given):\n    import stand_ins\n")
            file.write(f"    return stand_ins.{function}(*given)\n")

    def command(*arguments, text=None, fails=False):
        environment = os.environ | {"PYTHONPATH": str(home / "site"), "OMP_NUM_THREADS": "1"}
        options = {"cwd": home, "env": environment, "capture_output": True, "encoding": "utf-8"}
        done = subprocess.run([home / "site/bin/rationales", *arguments], input=text, **options)
        assert done.returncode == fails, done.stderr
        return done

    return command


@pytest.fixture(scope="module")
def builds(home, rationales, tiny_transformer):
    """Four studies, built side by side. Only the sample has a real encoder."""
    write_dutch_corpus(home / "meldingen.csv")
    other = shutil.copytree(tiny_transformer, home / "other-encoder")
    tiny = f"encoder = '{tiny_transformer}'\ntunable_encoder = '{tiny_transformer}'\n"
    tiny += "seeds = [0]\nstandardise = true\n"
    studies = {
        "quick": f"corpus = 'sample'\nseeds = [0, 1]\n{BRIEFLY}".replace(
            "aspect_epochs = 0", "aspect_epochs = 1"
        ).replace("marked_counts = [10]", "variants = false"),
        "thesis": f"corpus = 'movies'\nmodern_encoder = '{other}'\n{tiny}{BRIEFLY}",
        "dutch": f"corpus = 'meldingen.csv'\nlanguage = 'nl'\n{tiny}{BRIEFLY}",
        "words": f"corpus = 'movies'\nunit = 'word'\nmodern_encoder = '{other}'\n{tiny}{BRIEFLY}",
    }
    for name, settings in studies.items():
        (home / f"{name}.toml").write_text(settings)
    with ThreadPoolExecutor(2) as pool:
        return {name: pool.submit(rationales, "report", f"{name}.toml") for name in studies}


@pytest.fixture(scope="module")
def built(home, builds):
    def folder(name):
        builds[name].result()
        return home / "reports" / name

    return folder


@pytest.fixture(scope="module")
def sample(built):
    return built("quick")


@pytest.fixture(scope="module")
def dutch(built):
    return built("dutch")


def write_dutch_corpus(path):
    """Three unequal classes with awkward names, a gap, no annotations, and markup in the texts."""
    clues = {
        "diefstal": "Fiets gestolen.",
        "<b>schade</b> $5 $6": "Ruit ingeslagen.",
        "NA": "Geld overgemaakt.",
    }
    chance, rows = random.Random(0), [("Tekst", "Categorie")]
    for number, label in enumerate([*clues, "diefstal"] * 25):
        sentences = [clues[label], f"Zaak {number}.", f"Zie {MARKUP} hier.", "Het vond plaats."]
        rows.append((" ".join(chance.sample(sentences, 4)), label))
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([*rows, ("", "diefstal")])


def results(run):
    metrics = pd.read_csv(run / "metrics.csv")
    return metrics.query("split == 'test' and subset == 'all'").pivot_table(
        "value", "system", "metric"
    )


def test_the_sample_study_learns_its_planted_rationales(sample):
    result = results(sample)
    assert result.accuracy.EvidenceNet > 0.8
    assert result.jaccard.EvidenceNet > 1.5 * result.jaccard.AllSentences
    assert result.word_f1["EvidenceNet-phrases"] > 1.5 * result.word_f1.AllSentences
    assert result.jaccard["RS"] > result.jaccard_random["RS"]


def test_explanations_quote_their_documents(sample, splits):
    texts = {d.id: d.text for split in ("test", "study") for d in splits[split]}
    records = list(map(json.loads, (sample / "explanations.jsonl").read_text().splitlines()))
    assert {(r["id"], r["seed"]) for r in records if r["system"] == "BNRats"} == {
        (i, s) for i in texts for s in range(2)
    }
    assert all(
        texts[r["id"]][q["start"] : q["end"]] == q["text"] for r in records for q in r["rationale"]
    )


def test_an_unchanged_study_runs_nothing(sample, rationales):
    [line] = rationales("report", "quick.toml").stderr.splitlines()
    assert "460 documents in 2 classes" in line


def by_hand(name, run, folder, edits=()):
    """The text that Run All shows, in a kernel that the runner knows nothing of."""
    source = (NOTEBOOKS / name).read_text(encoding="utf-8")
    for old, new in [('study = \\"\\"', f"study = '{run}'"), *edits]:
        assert old in source
        source = source.replace(old, new)
    (folder / name).write_text(source, encoding="utf-8")
    command = [Path(sys.executable).with_name("papermill"), name, "out.ipynb"]
    subprocess.run(command, cwd=folder, capture_output=True)
    cells = nbformat.read(folder / "out.ipynb", 4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return "\n".join(
        o.get("data", {}).get("text/html") or "\n".join(o.get("traceback", [])) for o in outputs
    )


def test_by_hand_a_notebook_gives_the_reports_numbers_and_an_edit_shows_beside_them(
    sample, tmp_path
):
    def contents():
        return {path: path.read_bytes() for path in sample.glob("steps/05*/**/*.*")}

    def accuracy_and_jaccard(shown, side):
        return re.search(rf"{side}</th>\s*<td>(.*?)</td>\s*<td>(.*?)</td>", shown).groups()

    before, shown = contents(), by_hand("05_bagnets.ipynb", sample, tmp_path)
    reported = accuracy_and_jaccard(shown, "the report")
    assert list(map(float, accuracy_and_jaccard(shown, "this notebook"))) == pytest.approx(
        list(map(float, reported)), abs=0.02
    )
    assert shown.count("Show the answer") == 2
    edits = [
        ("nn.ReLU()", "nn.Tanh()"),
        ("depth = 6", "depth = 2"),
        ("rats_epochs = 10", "rats_epochs = 2"),
    ]
    shown = by_hand("05_bagnets.ipynb", sample, tmp_path, edits)
    assert "Your edits are used: rats_epochs = 2" in shown
    assert (
        accuracy_and_jaccard(shown, "the report")
        == reported
        != accuracy_and_jaccard(shown, "this notebook")
    )
    assert contents() == before


def test_a_notebook_that_cannot_run_says_what_to_do(built, tmp_path):
    shown = by_hand("05_bagnets.ipynb", built("words"), tmp_path)
    assert "set `study` in the first code cell" in shown and "Traceback" not in shown


def test_the_thesiss_branch_and_eraser_run_and_their_lessons_quote_no_document(
    built, home, rationales, splits
):
    run = built("thesis")
    rationales("results", run, built("words"), "--out", "results")
    summary = (home / "results/README.md").read_text()
    assert all(
        part in summary
        for part in ("BNAll (quoted)", "ERASER", "Like for like", "overlap the most")
    )
    assert len((run / "eraser/EvidenceNet.jsonl").read_text().splitlines()) == 20
    lessons = "".join(path.read_text() for path in home.glob("results/lessons/*.md"))
    sentences = {text for d in splits["test"] for text in d.unit_texts if len(text.split()) > 6}
    assert "class SentenceTower" in lessons and not any(text in lessons for text in sentences)


def test_word_units_run_the_lectures_systems(built, rationales):
    assert {"Lei-topk", "EvidenceNet", "WordTagger"} <= set(results(built("words")).index)
    explain, text = ("explain", built("words")), "The story is simply awful."
    assert json.loads(rationales(*explain, text=text).stdout)["system"] == "EvidenceNet-phrases"
    record = json.loads(rationales(*explain, "--system=FRESH-attention-topk", text=text).stdout)
    assert len(record["rationale"]) == 2 and all(" " not in q["text"] for q in record["rationale"])


@pytest.mark.parametrize("study", ["quick", "dutch"])
def test_pages_fit_a_phone_load_nothing_from_the_network_and_run_no_text(built, browser, study):
    run, page, problems = built(study), browser.new_page(viewport={"width": 360, "height": 640}), []
    page.route("http*://**", lambda route: (problems.append(route.request.url), route.abort()))
    for event in "pageerror", "requestfailed", "dialog":
        page.on(event, problems.append)
    for path in [run / "index.html", run / "explorer.html", *run.glob("[01]*.html")]:
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path.name
        links = page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)")
        files = [unquote(urlsplit(link).path) for link in links if link.startswith("file:")]
        assert all(Path(file).exists() for file in files), path.name
        assert study != "quick" or "generated" in page.inner_text("body")
        assert study == "quick" or "(quoted)" not in "".join(
            page.locator(".cell_output").all_inner_texts()
        )
        assert page.locator("b", has_text="schade").filter(has_not_text="<b>").count() == 0
    assert problems == []


def test_the_explorer_filters_and_moves_the_bin(sample, browser):
    page = browser.new_page()
    page.goto((sample / "explorer.html").as_uri())
    before = page.inner_text("#units").count("●")
    page.fill("#bin", "0.95")
    assert page.inner_text("#units").count("●") > before
    page.select_option("#system", label="EvidenceNet")
    page.select_option("#filter", "errors")
    records = map(json.loads, (sample / "explanations.jsonl").read_text().splitlines())
    own = [r for r in records if (r["system"], r["seed"], r["split"]) == ("EvidenceNet", 0, "test")]
    errors = sum(r["prediction"] != ("negative", "positive")[int(r["id"][-1]) % 2] for r in own)
    assert page.inner_text("#count") == f"{errors} of 100 match"


def test_the_explorer_is_the_same_after_back_a_reload_and_by_a_link(sample, browser):
    def state(page):
        return page.input_value("#document"), page.input_value("#filter"), page.inner_text("main")

    page, other = (
        browser.new_page(viewport={"width": 360, "height": 640}),
        browser.new_page(viewport={"width": 360, "height": 640}),
    )
    page.goto((sample / "explorer.html").as_uri())
    page.select_option("#filter", "errors")
    page.click("#next"), page.click("#next")
    expected = state(page)
    assert page.inner_text("#about").startswith(expected[0])
    assert page.locator("#units td[dir]").first.bounding_box()["width"] > 300
    other.goto(page.url)
    page.click("text=Back to the report")
    expect(page.locator("nav a", has_text="Explorer").first).to_be_attached()
    page.go_back()
    assert state(page) == state(other) == expected
    page.reload()
    assert state(page) == expected


def test_a_search_result_lands_on_its_place(sample, browser):
    page = browser.new_page()
    page.goto((sample / "search.html").as_uri() + "?q=Kumaraswamy")
    page.locator("#search-results a", has_text="Generator").first.click()
    expect(page.locator(".found", has_text="Kumaraswamy")).to_be_in_viewport()


def test_an_unannotated_corpus_gets_a_report_and_explains_new_text(dutch, rationales):
    result = results(dutch)
    assert result.macro_f1.EvidenceNet > 0.9 and result.accuracy.Majority == 0.5
    assert "jaccard" not in result and "RS" not in result.index
    assert "it learns from human rationales" in (dutch / "overview.html").read_text()
    assert "Pang and Lee" not in (dutch / "overview.html").read_text()
    assert "geld overgemaakt" in (dutch / "index.html").read_text()
    assert "Set aside 1" in (dutch / "01_data.html").read_text()
    text = f"Dhr. Één zag {MARKUP} hier. Geld overgemaakt."
    record = json.loads(rationales("explain", dutch, text=text).stdout)
    assert (record["system"], record["prediction"]) == ("EvidenceNet", "NA")
    assert "Geld overgemaakt." in [text[q["start"] : q["end"]] for q in record["rationale"]]
    page = rationales(
        "explain", dutch, "meldingen.csv", "--format", "html", "--system", "LOO"
    ).stdout
    assert page.count("<article") == 100 and "could not be read" in page and MARKUP not in page


def test_a_survey_is_issued_outside_the_run_and_its_answers_come_back(dutch, home, rationales):
    survey = home / "surveys/dutch"
    assert "gaps" in rationales("survey", dutch, fails=True).stderr and not read_keys(survey)
    (survey / "consent.txt").write_text("Dit onderzoek is van de gemeente.")
    rationales("survey", dutch, "--participants", "3")
    assert len(list(survey.glob("batch-*/forms/*.html"))) == 3
    [key] = read_keys(survey)
    answer = {"choice": 0, "confidence": 1, "readability": 5, "marked": [0, 1]}
    for form, items in key.forms.items():
        answers = {f"q{n + 1}": answer for n in range(len(items))}
        (survey / "answers" / form).write_text(
            json.dumps({"form": form, "consent": True, "answers": answers})
        )
    rationales("report", "dutch.toml")
    assert len(pd.read_csv(dutch / "answers.csv")) == sum(map(len, key.forms.values()))
    assert (
        (home / "surveys/dutch/.gitignore").read_text()
        == (dutch / ".gitignore").read_text()
        == "*\n"
    )


def test_a_method_is_added_by_following_its_page(dutch, home, rationales):
    module, cell = re.findall(
        r"(?s)```python\n(.*?)```", (CHECKOUT / "docs/adding-a-method.md").read_text()
    )
    definition = new_code_cell(module, metadata={"tags": ["definition"]})
    notebook = new_notebook(cells=[new_markdown_cell("# Longest"), definition, new_code_cell(cell)])
    nbformat.write(notebook, home / "site/lib/notebooks/09b_longest.ipynb")
    log = rationales("report", "dutch.toml").stderr
    assert "10_evaluation" in log and "05_bagnets" not in log
    assert all(
        "Longest" in (dutch / page).read_text()
        for page in ("overview.html", "explorer.html", "metrics.csv")
    )
    record = json.loads(
        rationales("explain", dutch, "--system", "Longest", text="Kort. Dit is langer.").stdout
    )
    assert record["rationale"][0]["text"] == "Dit is langer."
