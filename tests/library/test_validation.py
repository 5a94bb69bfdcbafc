"""Folds, their metrics and sampling weights, against scikit-learn and statsmodels."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn import metrics

from logitflow.models.training import train
from modelling import Study, draw


def shops(seed=0, size=200):
    rng = np.random.default_rng(seed)
    x, town = rng.normal(5, 2, size), rng.geometric(0.15, size)
    table = pd.DataFrame({"x": x, "z": rng.normal(size=size), "town": [f"t{n}" for n in town]})
    table.loc[rng.random(size) < 0.1, "z"] = np.nan
    return table.assign(y=draw(rng, x / 2 - 3 + town % 2), w=rng.uniform(50, 900, size))


@pytest.mark.filterwarnings("ignore:.*doubtful probability")
@pytest.mark.parametrize(
    ("degree", "outlier", "weight"), [(1, 5, None), (2, 5, None), (1, 1e4, None), (1, 5, "w")]
)
def test_a_fold_scores_as_a_model_trained_without_its_rows(tmp_path, degree, outlier, weight):
    table = shops()
    table.loc[0, "x"] = outlier
    study = Study(tmp_path, table, degree, features=["x", "z", "town"], weight=weight)
    validation, weights = study.validation(2), table.w if weight else pd.Series(1, table.index)
    probability, wins, pairs, precisions = np.empty(len(table)), 0, 0, 0
    for held, fold in zip(study.held_out > 0, validation.folds, strict=True):
        model = train(study.spec(2), study.rows[~held])
        assert model.encoder.unseen(study.rows.columns[held]).any() or fold.fold > 1
        probability[held] = p = model.predict_proba(table[held])
        y, w = table.y[held], weights[held]
        assert fold.auc == pytest.approx(metrics.roc_auc_score(y, p, sample_weight=w))
        wins += fold.auc * (w @ y) * (w @ (1 - y))
        pairs += (w @ y) * (w @ (1 - y))
        precisions += metrics.average_precision_score(y, p, sample_weight=w) * (w @ y)
    found = validation.metrics
    assert found.brier == pytest.approx(
        metrics.brier_score_loss(table.y, probability, sample_weight=weights), abs=1e-6
    )
    assert found.auc == pytest.approx(wins / pairs)
    assert found.average_precision == pytest.approx(precisions / (weights @ table.y))

    curves = validation.curves
    area = metrics.auc([0, *curves.false_positive_rate], [0, *curves.recall])
    assert area == pytest.approx(found.auc, abs=0.005)
    assert np.mean(curves.precision[:-1]) == pytest.approx(found.average_precision, abs=0.005)


def test_a_penalty_that_changes_no_ranking_changes_no_ranking_metric(tmp_path):
    y = np.r_[np.ones(7, int), np.zeros(45, int)]
    study = Study(
        tmp_path, pd.DataFrame({"marker": np.random.default_rng(0).normal(1.5 * y), "y": y})
    )
    found = [study.validation(lam).metrics for lam in (0.01, 1, 100, 10_000)]
    assert len({(each.auc, each.average_precision) for each in found}) == 1
    assert found[0].auc > 0.75


def test_sampling_weights_are_fitted_in_any_unit_and_give_no_likelihood_ratio(tmp_path):
    table = shops()
    study = Study(tmp_path, table, standardize=False, features=["x"], weight="w")
    peer = sm.GLM(table.y, sm.add_constant(table.x), sm.families.Binomial(), var_weights=table.w)
    found = study.assessment(0)
    np.testing.assert_allclose(found.coefficients.estimates, peer.fit().params, rtol=1e-5)
    assert found.inference.aic is None
    assert "sampling weights" in found.inference.note
    probability = study.model(0).predict_proba(table)
    assert found.train.accuracy == pytest.approx(
        metrics.accuracy_score(table.y, probability >= 0.5, sample_weight=table.w)
    )
    rescaled = replace(study.rows, weight=study.rows.weight / 1000)
    np.testing.assert_allclose(train(study.spec(5), rescaled).theta, study.model(5).theta)
