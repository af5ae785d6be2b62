import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver.support.ui import Select, WebDriverWait

from lib.display.explorer import explorer_html
from lib.errors import InputError
from lib.lessons.user_study_analysis import against_human, analyse, estimate, estimates
from lib.survey.answers import Answer, Returned, annotation_table, collect, passes_sanity, tabulate
from lib.survey.design import Materials, Plan, design
from lib.survey.forms import form_html, issue, read_keys
from lib.survey.key import Item
from lib.survey.tidy import tidy_csv
from lib.survey.wording import Wording, settled
from lib.types import Explanation

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def materials(splits):
    def explained(split, system, first, wrong):
        explanations = []
        for n, d in enumerate(splits[split]):
            d = replace(d, text=MARKUP + d.text[len(MARKUP) :])
            other = "negative" if d.label == "positive" else "positive"
            selected = (0, first if n % 7 else 1)  # every seventh pair is identical
            explanations.append(
                Explanation(
                    d, system, other if wrong(n) else d.label, 0.9, d.mask(selected) * 1.0, selected
                )
            )
        return explanations

    systems = {"SystemOne": 1, "SystemTwo": 2}
    return Materials(
        ["negative", "positive"],
        {s: explained("test", s, i, lambda n: n % 5 == 0) for s, i in systems.items()},
        {s: explained("study", s, i, lambda n: False) for s, i in systems.items()},
        {s: explained("study", s, 3, lambda n: True) for s in systems},
    )


@pytest.fixture(scope="module")
def key(materials):
    return design(
        materials,
        Plan(participants=60, annotate=1),
        Wording("I <b>agree</b>.", "These are reviews."),
    )


def filled_in(key, form, knows=lambda item: True):
    def answer(item):
        if item.task == "blind":
            choice = key.classes.index(item.label) if knows(item) else -1
            return Answer(choice=choice, confidence=3, readability=4)
        return Answer(
            choice=item.working, marked=item.reference, evidence=[-1] * len(item.passages[0])
        )

    answers = {f"q{n}": answer(item) for n, item in enumerate(key.forms[form], start=1)}
    return Returned(form=form, consent=True, answers=answers)


def test_the_design_is_balanced(key):
    items = [item for form in key.forms.values() for item in form]
    blind = Counter(
        (i.system, i.label, i.prediction == i.label) for i in items if i.task == "blind"
    )
    assert len(blind) == 10 and set(blind.values()) == {60}
    quality = [i for i in items if i.task == "quality"]
    assert set(Counter((i.system, i.working) for i in quality).values()) == {60}
    assert set(Counter((i.system, i.label) for i in quality).values()) == {60}
    assert all(i.passages[0] != i.passages[1] for i in quality)
    longer = [
        len("".join(i.passages[i.working])) > len("".join(i.passages[1 - i.working]))
        for i in quality
    ]
    assert np.mean(longer) == pytest.approx(0.5, abs=0.05)
    assert all(len(i.passages[0]) == len(i.passages[1]) for i in quality)
    assert all(len({i.document for i in form}) == len(form) for form in key.forms.values())
    assert len({tuple(i.system for i in form) for form in key.forms.values()}) > 50


def test_a_form_gives_nothing_away(key):
    form = next(iter(key.forms))
    assert not re.search(
        "SystemOne|SystemTwo|generated-|deteriorated|<img|<b>agree", form_html(key, form)
    )
    hidden = {
        "label": "?",
        "system": "?",
        "prediction": "?",
        "document": "?",
        "working": 9,
        "reference": [],
    }
    blank = key.model_copy(
        update={"forms": {form: [i.model_copy(update=hidden) for i in key.forms[form]]}}
    )
    assert form_html(blank, form) == form_html(key, form)


def test_issued_forms_are_frozen(materials, key, tmp_path):
    batch, _ = issue(key, tmp_path)
    before = {path: path.read_bytes() for path in batch.rglob("*.*")}
    assert issue(key, tmp_path) == (batch, False)
    issue(design(replace(materials, deteriorated={}), Plan(2), Wording("Other.")), tmp_path)
    assert {path: path.read_bytes() for path in batch.rglob("*.*")} == before
    assert key in read_keys(tmp_path) and len(read_keys(tmp_path)) == 2


def test_a_form_is_filled_in_by_keyboard_on_a_phone_and_reaches_the_analysis(
    key, browser, tmp_path
):
    batch, _ = issue(key, tmp_path)
    form, items = next(iter(key.forms.items()))
    page = browser.new_page(viewport={"width": 360, "height": 640})
    requests, shown = [], ""
    page.on("request", lambda request: requests.append(request.url))
    page.goto((batch / "forms" / f"form-{form}.html").as_uri())

    def choose(name, value):
        page.locator(f'input[name="{name}"][value="{value}"]').press("Space")

    page.locator("#next").press("Enter")
    assert "agree first" in page.inner_text("#problem")
    page.locator("h1").focus()
    for pressed in "Tab", "Space", "Tab", "Tab", "Enter":
        page.keyboard.press(pressed)
    assert "These are reviews." in page.inner_text("section:visible")
    page.locator("#next").press("Enter")
    for number, item in enumerate(items, start=1):
        answers = {
            "sanity": [("marked", unit) for unit in item.reference or ()],
            "blind": [("choice", 1), ("confidence", 2), ("readability", 5)],
            "quality": [("choice", item.working)],
            "annotate": [("evidence.2", key.classes.index(item.label))],
        }[item.task]
        for place, (field, value) in enumerate(answers):
            if place < {"sanity": 2}.get(item.task, 1):  # not answered yet, so it cannot be left
                page.locator("#next").press("Enter")
                assert page.inner_text("#problem").startswith("Please")
            choose(f"q{number}.{field}", value)
        if number == 3:
            page.reload()
        shown += page.inner_text("section:visible")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.locator("#next").press("Enter")
    with page.expect_download() as download:
        page.locator("#save").press("Enter")
    download.value.save_as(tmp_path / "answers" / download.value.suggested_filename)

    assert MARKUP[:15] in shown and page.locator("img").count() == 0
    assert all(url.startswith(("file:", "blob:")) for url in requests)
    collected = collect(tmp_path / "answers", read_keys(tmp_path))
    study = analyse(collected)
    assert collected.problems.empty and not study.excluded
    assert (
        study.blind[["answer", "confidence", "readability"]].values.tolist()
        == [["positive", 2, 5]] * 10
    )
    assert study.quality.correct.tolist() == [True] * 4
    assert [marks for _, _, *marks in collected.annotations] == [[{2}, set()]]


def test_answers_stay_in_their_tab_and_can_be_erased(key, browser, tmp_path):
    path = next((issue(key, tmp_path)[0] / "forms").iterdir())
    context = browser.new_context()
    page, second = context.new_page(), context.new_page()
    page.on("dialog", lambda dialog: dialog.accept())

    def begin():
        page.check("[name=consent]")
        page.click("#next", click_count=1), page.click("#next")
        page.locator("[name='q1.marked']").first.check()

    def kept(tab):
        tab.reload()
        return tab.locator("[name='q1.marked']:checked").count(), tab.evaluate(
            "sessionStorage.length + localStorage.length"
        )

    page.goto(path.as_uri())
    assert re.search(r"take about \d+ minutes", page.inner_text("section:visible"))
    begin()
    second.goto(path.as_uri())
    assert (kept(second), kept(page)) == ((0, 0), (1, 1))
    page.click("#erase")
    assert kept(page) == (0, 0)
    for withdrawing in "[name=consent]", "#decline":
        begin()
        page.click("#back"), page.click("#back"), page.click(withdrawing)
        assert page.inner_text("#notice") and kept(page) == (0, 0)


def test_in_firefox_a_form_outlasts_a_reload_and_is_saved(materials, firefox, tmp_path):
    key = design(materials, Plan(participants=1, blind=1, quality=1), Wording("I agree."))
    firefox.get(next((issue(key, tmp_path)[0] / "forms").iterdir()).as_uri())
    [items] = key.forms.values()
    for page in range(len(items) + 2):
        for group in firefox.find_elements("css selector", "section:not([hidden]) fieldset"):
            for option in group.find_elements("tag name", "input")[:2]:
                option.click()
        if page == 3:
            firefox.refresh()
        firefox.find_element("id", "next").click()
    firefox.find_element("id", "save").click()
    WebDriverWait(firefox, 20).until(lambda _: len(collect(tmp_path / "answers", [key]).responses))
    assert collect(tmp_path / "answers", [key]).responses.confidence.dropna().tolist() == [2] * 5


def test_in_firefox_the_explorer_is_the_same_after_back_and_a_reload(materials, firefox, tmp_path):
    def state():
        chosen = firefox.find_element("id", "document").get_property("value")
        return chosen, firefox.find_element("id", "about").text.split()[0]

    (tmp_path / "explorer.html").write_text(explorer_html(materials.test, True), encoding="utf-8")
    (tmp_path / "index.html").write_text("The report")
    firefox.get((tmp_path / "explorer.html").as_uri())
    Select(firefox.find_element("id", "filter")).select_by_value("errors")
    for _ in range(2):
        firefox.find_element("id", "next").click()
    firefox.find_element("link text", "Back to the report").click()
    for returning in firefox.back, firefox.refresh:
        returning()
        assert state() == ("generated-310", "generated-310")  # every fifth from 300 is wrong


def test_forms_go_out_only_with_a_settled_consent_text(tmp_path):
    draft = Wording("Run by [[your name]].", "Reviews.")
    with pytest.raises(InputError, match="gaps.*your name"):
        settled(tmp_path, draft)
    (tmp_path / "consent.txt").write_text(" \n")
    with pytest.raises(InputError, match="is empty"):
        settled(tmp_path, draft)
    (tmp_path / "consent.txt").write_text("Run by the library.")
    assert settled(tmp_path, draft) == Wording("Run by the library.", "Reviews.")


def test_answers_come_out_as_a_table_that_reads_back_and_holds_no_formula(key, tmp_path):
    returns = [
        filled_in(key, form, lambda item: item.label == "positive") for form in list(key.forms)[:3]
    ]
    collected = tabulate(returns, [key])
    responses = collected.responses.replace({"positive": "=1+1", "negative": "-1"})
    (tmp_path / "answers.csv").write_text(tidy_csv(responses), encoding="utf-8")
    assert ",=1+1" not in tidy_csv(responses) and ",-1," in tidy_csv(responses)
    pd.testing.assert_frame_equal(collect(tmp_path, []).responses, responses, check_dtype=False)
    assert annotation_table(collected).empty  # they were left untouched


def test_an_interval_stays_on_its_scale():
    rows = pd.DataFrame(
        {"participant": [*"aabb"], "document": [*"xyxy"], "readability": [5, 5, 5, 3]}
    )
    found = estimate(rows, "readability")
    assert 1 <= found.low < found.value == 4.5 < found.high <= 5


def test_a_planted_effect_is_recovered(key):
    chance, rates = np.random.default_rng(0), {"AR": 0.9, "SystemOne": 0.9, "SystemTwo": 0.5}
    returns = [
        filled_in(key, form, lambda item: chance.random() < rates[item.system])
        for form in key.forms
    ]
    blind = analyse(tabulate(returns, [key])).blind
    for system, row in estimates(blind, "correct", ["system"]).iterrows():
        assert row.low < rates[system] < row.high < row.low + 0.25
    same, worse = against_human(blind).itertuples()
    assert same.p_holm > 0.05 > 0.001 > worse.p_holm and worse.low < -0.4 < worse.high


def test_intervals_keep_their_coverage_when_answers_cluster():
    chance, covered = np.random.default_rng(0), 0
    person, document = np.indices((15, 12)).reshape(2, -1)
    for _ in range(100):
        lean = (
            chance.normal(size=15)[person]
            + chance.normal(size=12)[document]
            + chance.normal(size=180)
        )
        found = estimate(
            pd.DataFrame({"participant": person, "document": document, "yes": lean > 0}), "yes"
        )
        covered += found.low < 0.5 < found.high
    assert covered >= 88  # intervals that ignore clustering cover about half


def test_every_file_that_is_not_counted_is_named(key, tmp_path):
    good, twice, partial, careless = (
        filled_in(key, form).model_dump() for form in list(key.forms)[:4]
    )
    del partial["answers"]["q2"]
    careless["answers"]["q1"]["marked"] = [0]
    files = {
        "a-good": good,
        "copy": good,
        "one": twice,
        "other": filled_in(key, twice["form"], lambda item: False).model_dump(),
        "partial": partial,
        "foreign": good | {"form": "0123456789"},
        "careless": careless,
    }
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))
    (tmp_path / "cut").write_text(json.dumps(good)[:99])
    collected = collect(tmp_path, [key])
    expected = {"copy": "copy of a-good", "one": "came twice", "other": "came twice"}
    expected |= {"partial": "unfinished", "foreign": "did not issue", "cut": "cut short"}
    reasons = dict(collected.problems.values)
    assert reasons.keys() == expected.keys() and all(expected[n] in reasons[n] for n in expected)
    study = analyse(collected)
    assert (
        study.excluded == [careless["form"]]
        and study.blind.participant.tolist() == [good["form"]] * 10
    )


def test_a_tidy_table_is_read(tmp_path):
    (tmp_path / "answers.csv").write_text(
        "Participant;task;document;system;label;prediction;answer\n"
        "p1;blind;d1;RS;good;good;Good\np1;blind;d2;RS;bad;good;more information\n"
        "p1;blind;d1;RS;good;good;good\np2;blind;d1;RS;good;good;perhaps\n"
    )
    collected = collect(tmp_path / "answers.csv", [])
    assert analyse(collected).blind.verdict.tolist() == ["correct", "needs more"]
    assert sorted(collected.problems.file) == ["answers.csv, row 4", "answers.csv, row 5"]


def test_one_lucky_mark_or_marking_everything_fails_the_sanity_check():
    item = Item(
        task="sanity", document="", label="", passages=[], reference=[1, 2, 3], tolerated=[4, 5, 6]
    )
    outcomes = [passes_sanity(marks, item) for marks in ([1], range(12), [1, 2, 7], range(1, 8))]
    assert outcomes == [False, False, True, True]
