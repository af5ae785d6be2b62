"""Files in each released format, made from the generated corpus, must keep opening."""

import json
from dataclasses import fields
from pathlib import Path

import pytest

from lib import InputError, load_run
from lib.survey.analysis import analyse
from lib.survey.answers import collect
from lib.survey.forms import read_keys

FIRST = Path(__file__).parent / "stored" / "1"


def test_a_run_of_format_1_explains_as_it_did(encoder):
    run = load_run(FIRST / "run")
    texts = {document.id: document.text for document in run.documents("test")}
    for line in (FIRST / "explanations.jsonl").read_text().splitlines():
        then = json.loads(line)
        now = run.explain(texts[then["id"]], then["system"]).record()
        assert now["probability"] == pytest.approx(then["probability"], abs=0.02)
        assert then["system"].startswith("BN") or [q["text"] for q in now["rationale"]] == [
            q["text"] for q in then["rationale"]
        ]


def test_transformers_keep_the_fields_of_format_1():
    """Their files are too large to keep here."""
    from lib.models.evidence_readers import TunedReader
    from lib.models.transformer import Transformer
    from lib.models.word_support import TransformerClassifier

    stored = [
        {field.name for field in fields(c)}
        for c in (TunedReader, Transformer, TransformerClassifier)
    ]
    assert stored == [
        {"network", "oversampling"},
        {"seed", "base", "outputs", "pooling", "frozen_layers"},
        {"name", "classes", "seed", "network", "attention_layer"},
    ]


def test_a_survey_of_format_1_is_counted_whole():
    collected = collect(FIRST / "survey/answers", read_keys(FIRST / "survey"))
    study = analyse(collected)
    assert collected.problems.empty and len(collected.annotations) == 1
    assert (study.blind.correct.tolist(), study.quality.correct.tolist()) == (
        [True] * 6,
        [True] * 2,
    )


def test_a_run_from_a_newer_release_is_refused(tmp_path):
    (tmp_path / "run.json").write_text('{"rationales_run": 99}')
    with pytest.raises(InputError, match="newer release"):
        load_run(tmp_path)
