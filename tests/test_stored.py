"""Files in each released format, made from the generated corpus, must keep opening."""

import json
from pathlib import Path

import pytest

from lib import InputError, load_run
from lib.folders import PACKAGE
from lib.lessons.fingerprint import saved_fingerprint
from lib.lessons.user_study_analysis import analyse
from lib.storage.format1 import LESSON_OF
from lib.survey.answers import collect
from lib.survey.forms import read_keys

STORED = Path(__file__).parent / "stored"
FIRST = STORED / "1"


@pytest.mark.parametrize("name", ["1/run", "1/tuned", "1/words", "2/run", "3/run"])
def test_a_stored_run_explains_as_it_did(encoder, monkeypatch, name):
    monkeypatch.chdir(FIRST)  # the fine-tuned models name the folder `encoder`
    run = load_run(STORED / name)
    texts = {document.id: document.text for document in run.documents("test")}
    records = list(map(json.loads, (run.folder / "explanations.jsonl").read_text().splitlines()))
    assert {record["system"] for record in records} == set(run.names())
    for then in records:
        now = run.explain(texts[then["id"]], then["system"])
        assert now.prediction == then["prediction"]
        assert now.probability == pytest.approx(then["probability"], abs=0.02)
        now = now.finest
        # Processors round differently, so nearly equal units may swap places, but not scores.
        starts = [start for start, _ in now.document.units]
        scores = [quote["score"] for quote in then["rationale"]]
        of_the_same = [now.scores[starts.index(quote["start"])] for quote in then["rationale"]]
        assert of_the_same == pytest.approx(scores, rel=0.03, abs=1e-4)
        assert sorted(now.scores[list(now.selected)]) == pytest.approx(
            sorted(scores), rel=0.03, abs=1e-4
        )


def test_every_released_definition_is_as_it_was_or_known_to_compute_alike():
    """After an edit, see "What gets stored" in docs/adding-a-method.md."""
    released = json.loads((PACKAGE / "storage/released.json").read_text())
    assert all("format 1" in released[f"{lesson}:{name}"] for name, lesson in LESSON_OF.items())
    now = {address: saved_fingerprint(address) for address in released}
    assert {address: now[address] for address in now if now[address] not in released[address]} == {}


def test_a_survey_of_format_1_is_counted_whole():
    collected = collect(FIRST / "survey/answers", read_keys(FIRST / "survey"))
    study = analyse(collected)
    assert collected.problems.empty and collected.annotations == []  # it was left untouched
    assert (study.blind.correct.tolist(), study.quality.correct.tolist()) == (
        [True] * 6,
        [True] * 2,
    )


def test_a_run_from_a_newer_release_is_refused(tmp_path):
    (tmp_path / "run.json").write_text('{"rationales_run": 99}')
    with pytest.raises(InputError, match="newer release"):
        load_run(tmp_path)
