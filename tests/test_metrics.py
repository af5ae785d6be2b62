import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import auc, precision_recall_curve

from lib import LeaveOneOut, TextClassifier, document, faithfulness
from lib.display.figures import class_labels
from lib.display.prose import footnote, leader
from lib.lessons.eraser import iou_f1, token_f1
from lib.lessons.evaluation import figure_verdict, verdict_on, verdict_on_level
from lib.lessons.faithfulness import curves, judged_evidence, lime_scores, linearity, shap_scores
from lib.metrics.agreement import agreement, auprc, weighted_jaccard
from lib.metrics.classification import calibration_error
from lib.metrics.significance import holm, mcnemar, paired_permutation, seed_margin
from lib.metrics.tables import SHARED, tidy
from lib.published import beside

units = st.sets(st.integers(0, 20), min_size=1)


def test_agreement_by_hand():
    expected = {"jaccard": 2 / 5, "completeness": 2 / 3, "incompleteness": 2 / 4}
    assert agreement({0, 1, 9}, {0, 1, 2, 3}) == pytest.approx(expected)


def test_agreement_is_undefined_against_an_empty_reference():
    assert all(map(math.isnan, agreement({1}, set()).values()))
    empty = agreement(set(), {1})
    assert (empty["jaccard"], empty["incompleteness"]) == (0, 1) and math.isnan(
        empty["completeness"]
    )


@given(units, units)
def test_the_three_indices_determine_each_other(selected, human):
    jaccard, precision, missed = agreement(selected, human).values()
    assert jaccard == pytest.approx(1 / (1 / precision + 1 / (1 - missed) - 1) if precision else 0)


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1, max_size=30))
def test_auprc_equals_scikit_learns(pairs):
    scores, marked = map(np.array, zip(*pairs, (3, True), strict=True))
    precision, recall, _ = precision_recall_curve(marked, scores)
    assert auprc(scores.astype(float), marked) == pytest.approx(auc(recall, precision))


def test_graded_measures_by_hand():
    assert weighted_jaccard(np.array([1, 0.5, 0]), np.array([0.5, 1, 0.5])) == pytest.approx(
        1 / 2.5
    )
    error = calibration_error(np.array([0.95, 0.95, 0.65, 0.65]), np.array([1, 0, 1, 1]))
    assert error == pytest.approx((0.45 + 0.35) / 2)


def test_erasers_measures_by_hand():
    predicted, gold = [[(0, 10), (30, 40)], []], [[(4, 10)], [(0, 5)]]
    assert token_f1(predicted, gold) == pytest.approx((12 / 26 + 0) / 2)
    assert iou_f1(predicted, gold) == pytest.approx(0.5)


def test_significance_by_hand():
    assert paired_permutation([1, 2, 3, 4], [0, 0, 0, 0]) == pytest.approx(2 / 16)
    assert mcnemar([1] * 5 + [1, 0], [0] * 5 + [1, 0]) == pytest.approx(2 / 32)
    assert holm([0.01, 0.04, 0.03]) == pytest.approx([0.03, 0.06, 0.06])
    assert seed_margin([1, 2, 3]) == pytest.approx(4.303 / 3**0.5, abs=1e-3)


def test_the_sampled_permutation_test_agrees_with_a_t_test():
    first, second = np.random.default_rng(1).normal([[0.2], [0]], size=(2, 200))
    assert paired_permutation(first, second) == pytest.approx(
        stats.ttest_rel(first, second).pvalue, abs=0.02
    )


@pytest.fixture
def explained():
    """Each "good" adds 0.2 to the probability and each "bad" takes 0.1 off, from 0.45."""

    def counting(texts):
        shares = [0.45 + 0.2 * text.count("good") - 0.1 * text.count("bad") for text in texts]
        return [[1 - share, share] for share in shares]

    classifier = TextClassifier(counting, ["no", "yes"], batch_size=3)
    text = "It is good. It is long. It is bad. All is good."
    return classifier, LeaveOneOut.of(classifier, log_odds=False).explain([document(text)])


def test_leave_one_out_and_faithfulness_by_hand(explained):
    [each] = explained[1]
    assert each.scores == pytest.approx([0.2, 0, -0.1, 0.2]) and each.selected == (0, 3)
    expected = {
        "lao": 0.4,
        "lao_signed": 0.4,
        "lao_normalised": 4 / 3,
        "sufficiency": -0.1,
        "flip_rate": 1,
    }
    assert faithfulness(*explained).iloc[0][list(expected)].to_dict() == pytest.approx(expected)
    wrong_way = faithfulness(explained[0], [replace(each, selected=(2,))]).iloc[0]
    assert (wrong_way.lao, wrong_way.lao_signed) == pytest.approx((0.1, -0.1))


def test_curves_and_linearity_by_hand(explained):
    traced = curves(*explained).loc[[0, 0.5, 0.75, 1]]
    assert traced.deletion.tolist() == pytest.approx([0.75, 0.35, 0.35, 0.45])
    assert traced.insertion.tolist() == pytest.approx([0.45, 0.85, 0.85, 0.75])
    pd.testing.assert_frame_equal(
        linearity(*explained), pd.DataFrame({"together": [0.4], "summed": [0.4]})
    )


@pytest.mark.parametrize("tool", [lime_scores, shap_scores])
def test_lime_and_shap_recover_additive_effects(explained, tool):
    assert tool(explained[0], explained[1][0].document) == pytest.approx(
        [0.2, 0, -0.1, 0.2], abs=0.01
    )


def test_judged_evidence_by_hand(explained):
    """The rationale is worth 0.4, and two random sentences half of the whole 0.3."""
    judge, [each] = explained
    assert judged_evidence(judge, [each] * 2000).mean() == pytest.approx(0.4 - 0.15, abs=0.01)
    assert judged_evidence(judge, [replace(each, selected=(0, 1, 2, 3))]).tolist() == [0]


def test_a_claim_needs_a_test_and_may_stay_undecided():
    base, noise = map(pd.Series, np.random.default_rng(0).normal(size=(2, 100)))
    noise -= noise.mean()
    higher, lower, unclear = (base + 0.1, base), (base - 0.1, base), (base + 0.05 + noise, base)
    assert verdict_on([higher]) == "holds"
    assert verdict_on([higher, unclear]) == verdict_on([higher], paired=False) == "cannot tell"
    assert verdict_on([higher, lower]) == verdict_on_level([higher]) == "does not hold"
    assert verdict_on_level([unclear]) == "cannot tell"
    assert verdict_on_level([(base + noise / 100, base)]) == "holds"


def test_a_wide_interval_does_not_count_as_reproducing():
    found = [figure_verdict(0.8, *ours) for ours in [(0.81, 0.02), (0.8, 0.2), (0.9, 0.05)]]
    assert found == ["reproduced", "cannot tell", "ours is higher"]


def test_a_leader_on_five_documents_is_not_called_a_winner():
    rows = pd.DataFrame(
        {"system": system, "id": n, "jaccard": value if n < 5 else np.nan}
        for system, value in [("A", 0.4), ("B", 0.5)]
        for n in range(300)
    )
    found = leader(rows, "jaccard", ["A", "B"])
    assert found.startswith("On 5 test documents, B") and "cannot tell" in found


def test_a_table_states_its_documents_and_that_seeds_share_a_transformer():
    counts = {"n_documents": 300, "n_annotated": 5, SHARED: 1}
    rows = pd.concat(
        tidy({"accuracy": a, "jaccard": a} | counts, "A", s, "test")
        for s, a in enumerate([0.5, 0.6])
    )
    table = beside(rows, ["accuracy", "jaccard"], ())
    assert list(table) == ["accuracy (n=300)", "jaccard (n=5)"] and "transformer" in footnote(table)
    assert footnote(beside(rows[rows.metric != SHARED], ["accuracy"], ())) == ""


def test_classes_that_a_figure_cannot_name_are_numbered():
    assert list(class_labels(["süß", "$5"]).values()) == ["süß", "$5"]
    for odd in "配送", "वापसी", "complaints about the delivery service":
        assert list(class_labels([odd, "fine"]).values()) == ["class 1", "class 2"]
