"""`rationales train` on a sheet, as an analyst runs it, with the real default encoders."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from lib import InputError, load_run
from lib.data import sample

pytestmark = pytest.mark.report
SIGNATURE = "Sent from the harbour desk."


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("analyst")


@pytest.fixture(scope="module")
def rationales(home):
    def command(*arguments, fails=False):
        program = Path(sys.executable).with_name("rationales")
        options = {"cwd": home, "env": os.environ | {"OMP_NUM_THREADS": "1"}, "text": True}
        done = subprocess.run([program, *arguments], capture_output=True, **options)
        assert done.returncode == fails, done.stderr
        return done

    return command


@pytest.fixture(scope="module")
def tickets(home, rationales):
    """400 rows: 60 have no label, 12 a wrong one, and half of one class a signature."""
    topics = {
        "delivery": ["The parcel came late.", "My order never arrived.", "The courier got lost."],
        "billing": ["I was charged twice.", "The invoice is wrong.", "Please refund my payment."],
        "account": ["I cannot log in.", "My password is refused.", "The reset link has expired."],
    }
    chance, rows = random.Random(0), []
    for number in range(400):
        label = list(topics)[number % 3]
        ending = SIGNATURE if label == "billing" and number % 2 else "Thanks."
        rows.append(
            [f"{number:05}", f"Case {number}.<br />{chance.choice(topics[label])} {ending}"]
        )
        rows[-1].append(label if number < 340 else None)
    wrong = chance.sample(range(340), 12)
    for number in wrong:
        rows[number][2] = list(topics)[(number + 1) % 3]
    pd.DataFrame(rows, columns=["id", "text", "label"]).to_excel(home / "in.xlsx", index=False)
    log = rationales("train", "in.xlsx").stderr
    assert "09_evidence_net" in log and "05_bagnets" not in log
    return {f"{number:05}" for number in wrong}


def test_the_page_shows_the_shortcut_the_wrong_labels_and_the_errors(home, tickets, browser):
    page = browser.new_page(viewport={"width": 360, "height": 640})
    page.goto((home / "reports/in/index.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    billing = page.locator(".phrases section", has=page.locator("h3", has_text="billing"))
    assert billing.locator("bdi").first.inner_text() == SIGNATURE.lower().strip(".")
    assert set(page.locator("#suspects header b").all_text_contents()[:12]) == tickets
    assert page.locator("#waiting article").count() == 60
    assert not any("<br" in text for text in page.locator("mark").all_text_contents())
    cell = page.locator("#matrix a").first
    cell.click()
    assert page.locator(".cell article:visible").count() == int(cell.inner_text())


def test_the_results_go_back_into_the_sheet(home, tickets, rationales):
    rationales("explain", "reports/in", "in.xlsx", "--out", "out.xlsx")
    before, after = (pd.read_excel(home / name, dtype=str) for name in ("in.xlsx", "out.xlsx"))
    pd.testing.assert_frame_equal(after[before.columns], before)
    assert after.prediction.tolist() == (["delivery", "billing", "account"] * 134)[:400]


def test_train_does_not_cut_a_full_report_down(home, tickets, rationales):
    manifest = json.loads((home / "reports/in/run.json").read_text())
    manifest["study"]["model_only"] = False
    (home / "full").mkdir()
    (home / "full/run.json").write_text(json.dumps(manifest))
    assert "holds a full report" in rationales("train", "in.xlsx", "--out=full", fails=True).stderr


def test_the_query_decides_the_answer_and_its_evidence(home, rationales):
    rows = [
        (text, f"How was the {aspect}?", "good" if rating > 0.5 else "bad", " | ".join(quotes))
        for review in sample.reviews()[:120]
        for text in [review.document.text]
        for aspect, rating in review.ratings.items()
        for quotes in [[text[start:end] for start, end in review.opinions[aspect]]]
    ]
    table = pd.DataFrame(rows, columns=["text", "question", "label", "why"])
    table.to_csv(home / "asked.csv", index=False)
    (home / "asked.toml").write_text(
        "corpus = 'asked.csv'\nshortlist = 12\n[notebooks.evidence_net]\ntuned_sentences = 0\n"
    )
    rationales("train", "asked.toml", "--query=question", "--rationale=why")
    splits = pd.DataFrame(d.record() for d in load_run(home / "reports/asked").documents())
    assert (splits.groupby("text").split.nunique() == 1).all()

    rationales("export", "reports/asked", "model")
    run, text = load_run(home / "model"), "The acting is superb. The music is dreadful."
    for query, label, evidence in ("acting", "good", text[:21]), ("music", "bad", text[22:]):
        record = run.explain(text, query=f"How was the {query}?").record()
        assert (record["prediction"], record["rationale"][0]["text"]) == (label, evidence)
    with pytest.raises(InputError, match="with a query"):
        run.explain(text)
    table[:3].to_csv(home / "new.csv", index=False)
    records = map(json.loads, rationales("explain", "model", "new.csv").stdout.splitlines())
    assert [record["query"] for record in records] == table.question[:3].tolist()
