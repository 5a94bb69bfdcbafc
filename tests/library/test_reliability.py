"""Intervals, calibration and thresholds, on given held-out scores."""

from dataclasses import astuple, replace

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, log_expit, logit
from scipy.stats import sem

from logitflow.evaluation.held_out import Scored
from logitflow.evaluation.reliability import reliability
from logitflow.evaluation.thresholds import cuts, round_thresholds


def scored(log_odds, positive, **more):
    rows = np.arange(len(log_odds))
    return Scored(rows, 0 * rows, np.asarray(positive, bool), log_odds, log_odds >= 0, **more)


def drawn(seed, rows=80):
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-1, 1.5, rows).round(1)  # with ties
    return scored(log_odds, rng.random(rows) < expit(0.7 * log_odds + 0.3))


def flat(found):
    return np.hstack(astuple(found))


def test_the_aucs_error_is_that_of_proc():
    """sqrt(var(roc(y, z, direction = "<"))), in R's pROC."""
    steps = np.arange(60)
    z = (steps * 7 % 23) / 5 - 2
    found = reliability(scored(z, z + (steps * 11 % 17) / 4 > 3))
    assert found.auc.std_error == pytest.approx(0.044649415492, rel=1e-9)


@given(st.integers(0, 1000))
def test_calibration_and_the_error_of_the_loss_are_those_of_other_libraries(seed):
    lines = drawn(seed)
    found, y, z = reliability(lines), 1 * lines.positive, lines.log_odds
    slope = sm.GLM(y, sm.add_constant(z), sm.families.Binomial()).fit().params[1]
    (shift,) = sm.GLM(y, np.ones(len(y)), sm.families.Binomial(), offset=z).fit().params
    assert found.calibration_slope == pytest.approx(slope, abs=1e-5)
    assert found.calibration_intercept == pytest.approx(shift, abs=1e-5)
    losses = -log_expit(np.where(y, z, -z))
    assert found.log_loss.std_error == pytest.approx(sem(losses))
    assert found.log_loss.low < losses.mean() < found.log_loss.high


@given(st.integers(0, 1000))
def test_counts_are_repeats_and_copies_in_a_group_are_a_weight(seed):
    lines, counts = drawn(seed), np.random.default_rng(seed).integers(1, 5, 80)
    copies = np.repeat(np.arange(80), counts)
    for first, second in (
        (replace(lines, count=counts), lines[copies]),
        (replace(lines, weight=7.0 * counts), replace(lines[copies], group=copies)),
    ):
        assert flat(reliability(first)) == pytest.approx(flat(reliability(second)), abs=1e-5)


def test_nothing_is_claimed_where_the_rows_cannot_say():
    z = np.linspace(-2, 2, 40)
    faultless = reliability(scored(z, z > 0))
    assert faultless.auc is None and faultless.calibration_slope is None and faultless.log_loss
    one_class = reliability(scored(z, z > 9))
    assert one_class.auc is None and one_class.calibration_intercept is None
    few = reliability(replace(drawn(0), group=np.arange(80) % 9))
    assert (few.auc, few.log_loss, few.units) == (None, None, 9)
    absurd = reliability(replace(drawn(0), log_odds=np.r_[1e200, drawn(0).log_odds[1:]]))
    assert absurd.auc and absurd.log_loss is None and absurd.calibration_intercept is None
    fold = np.arange(80) // 20
    by_fold_alone = replace(drawn(0), fold=fold, log_odds=fold / 100)
    assert reliability(by_fold_alone).calibration_slope is None


@given(st.floats(1e-6, 1 - 1e-6))
def test_thresholds_are_round_and_surround_the_positive_share(share):
    found = round_thresholds(share)
    assert 0 < found[0] < share < found[-1] < 1 and 0.5 in found
    assert all(float(f"{each:.8f}") == each for each in found)
    assert np.diff(logit(found))[np.searchsorted(found, share) - 1] < 0.25


def test_a_probability_that_equals_the_threshold_is_flagged():
    lines = scored(np.array([-1.0, 0, 0, 1]), [0, 0, 1, 1], count=np.array([1, 2, 4, 8]))
    half, high = cuts("fold", lines, [0.9], 0.5)
    assert (half.flagged, half.true_positive, half.true_negative, half.is_models) == (14, 12, 1, 1)
    assert (high.flagged, high.precision, high.lift, high.specificity) == (0, None, None, 1)
