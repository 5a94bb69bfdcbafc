from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics as peer

from logitflow.evaluation.metrics import Predictions


@given(st.integers(0, 10_000), st.sampled_from([None, 1, 0.37]), st.integers(0, 3))
def test_metrics_match_scikit_learn_under_ties_and_counts(seed, unit, digits):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=60).round(digits)
    y, p, counts = rng.random(60) < expit(z), expit(z), unit and unit * rng.integers(1, 9, 60)
    predicted = p >= 0.4
    assume(0 < y.sum() < 60)
    predictions = Predictions(z, y, predicted, counts)
    found = predictions.metrics()
    by_class = {
        "accuracy": peer.accuracy_score,
        "balanced_accuracy": peer.balanced_accuracy_score,
        "precision": peer.precision_score,
        "recall": peer.recall_score,
        "f1": peer.f1_score,
    }
    by_probability = {
        "log_loss": peer.log_loss,
        "brier": peer.brier_score_loss,
        "auc": peer.roc_auc_score,
        "average_precision": peer.average_precision_score,
    }
    for scorers, values in ((by_class, predicted), (by_probability, p)):
        for name, scorer in scorers.items():
            assert getattr(found, name) == pytest.approx(
                scorer(y, values, sample_weight=counts), abs=1e-12
            ), name
    (tn, fp), (fn, tp) = peer.confusion_matrix(y, predicted, sample_weight=counts)
    assert list(astuple(found.confusion)) == pytest.approx([tp, fp, fn, tn])
    assert found.majority_accuracy == pytest.approx(max(tp + fn, tn + fp) / (tp + fn + tn + fp))

    curves = predictions.curves()
    false, true, _ = peer.roc_curve(y, p, sample_weight=counts, drop_intermediate=False)
    np.testing.assert_allclose(
        [curves.false_positive_rate, curves.recall], [false[1:], true[1:]], atol=1e-5
    )


def test_calibration_of_two_tied_groups():
    z, y = np.log([1 / 4] * 10 + [3] * 10), np.array([1] + [0] * 9 + [1] * 6 + [0] * 4) == 1
    curves = Predictions(z, y, z > 0, None).curves()
    assert (curves.predicted_share, curves.observed_share) == ([0.2, 0.75], [0.1, 0.6])


def test_undefined_metrics_are_empty():
    found = Predictions(
        np.array([-1.0, -2.0]), np.zeros(2, bool), np.zeros(2, bool), None
    ).metrics()
    assert (found.accuracy, found.precision, found.auc) == (1, None, None)
