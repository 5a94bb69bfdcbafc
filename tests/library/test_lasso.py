"""The lasso and the elastic net, against glum, scikit-learn and the conditions for an optimum."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from glum import GeneralizedLinearRegressor
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import logitflow
from logitflow import InputError, certify, cost_and_gradient, fit, fit_path, map_features
from logitflow.core.blocks import Coded, Dense
from logitflow.core.design import Design
from logitflow.core.objective import Objective
from logitflow.evaluation.cross_validation import cross_validate
from logitflow.evaluation.folds import FoldPlan, without
from logitflow.models.training import train
from logitflow.solvers.gradient_descent import gradient_descent
from modelling import Study, draw

both_solvers = pytest.mark.parametrize("solver", ["newton", "bfgs"])


def problem(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
    y = draw(rng, X[:, :4] @ rng.normal(size=min(4, columns)))
    y[:2] = 0, 1
    return X, y


def textbook_cost(theta, X, y, lam, l1_ratio, weights=None, offset=0.0):
    z, slopes = theta[0] + X @ theta[1:] + offset, theta[1:]
    weights = np.ones(len(y)) if weights is None else weights
    penalty = (1 - l1_ratio) * slopes @ slopes / 2 + l1_ratio * np.abs(slopes).sum()
    return (weights @ np.logaddexp(0, np.where(y, -z, z)) + lam * penalty) / weights.sum()


def assert_optimal(result, X, y, l1_ratio):
    """The rows pull by exactly λα on a term that is not 0, and by no more on one that is."""
    theta, l1 = result.theta, result.lam * l1_ratio
    residuals = y - expit(theta[0] + X @ theta[1:])
    pulls, held = X.T @ residuals - (result.lam - l1) * theta[1:], theta[1:] != 0
    assert result.status == "converged"
    assert residuals.sum() == pytest.approx(0, abs=1e-3)
    assert pulls[held] == pytest.approx(l1 * np.sign(theta[1:][held]), abs=1e-3)
    assert np.abs(pulls[~held]).max(initial=0) <= l1 + 1e-3


@both_solvers
@pytest.mark.parametrize("l1_ratio", [1, 0.4])
def test_it_matches_glum_with_weights_and_an_offset(solver, l1_ratio):
    X, y = problem(200, 15)
    rng = np.random.default_rng(1)
    weights, offset = rng.integers(0, 4, 200).astype(float), rng.normal(size=200)
    peer = GeneralizedLinearRegressor(
        family="binomial", alpha=12 / weights.sum(), l1_ratio=l1_ratio, gradient_tol=1e-10
    ).fit(X, y, sample_weight=weights, offset=offset)
    ours = fit(X, y, 12, solver, weights, offset=offset, l1_ratio=l1_ratio)
    assert ours.status == "converged"
    assert ours.theta == pytest.approx(np.r_[peer.intercept_, peer.coef_], abs=1e-5)
    assert np.array_equal(ours.theta[1:] == 0, peer.coef_ == 0)
    assert 0 < np.count_nonzero(peer.coef_) < 15


@pytest.mark.parametrize("l1_ratio", [1, 0.5])
def test_lambda_is_one_over_scikit_learns_c(l1_ratio):
    X, y = problem(100, 8)
    peer = LogisticRegression(
        C=1 / 5, l1_ratio=l1_ratio, solver="saga", tol=1e-12, max_iter=10_000, random_state=0
    ).fit(X, y)
    theirs = np.r_[peer.intercept_, peer.coef_[0]]
    assert fit(X, y, 5, l1_ratio=l1_ratio).theta == pytest.approx(theirs, abs=1e-5)
    assert certify(theirs, X, y, 5, l1_ratio=l1_ratio).gap < 1e-12


def test_the_cost_is_the_textbooks_and_the_gradient_is_the_steepest_slope():
    X, y = problem(40, 6)
    theta = np.array([0.3, 0.0, -0.7, 0.0, 0.2, 0.0, 0.0])
    cost, gradient = cost_and_gradient(theta, X, y, 4, l1_ratio=0.6)
    assert cost == pytest.approx(textbook_cost(theta, X, y, 4, 0.6), rel=1e-14)
    up, down = (
        np.array([textbook_cost(theta + step, X, y, 4, 0.6) - cost for step in steps]) / 1e-7
        for steps in (1e-7 * np.eye(7), -1e-7 * np.eye(7))
    )
    assert gradient == pytest.approx(np.minimum(up, 0) - np.minimum(down, 0), abs=1e-6)
    assert 0 < np.count_nonzero(gradient[theta == 0]) < 4


@both_solvers
def test_every_slope_is_0_from_the_largest_pull_on_and_0_is_no_penalty(solver):
    X, y = problem(80, 5)
    largest = np.abs(X.T @ (y - y.mean())).max()
    none, one, free = fit_path(X, y, [largest * 1.001, largest * 0.999, 0], solver, l1_ratio=1)
    assert [np.count_nonzero(each.theta[1:]) for each in (none, one, free)] == [0, 1, 5]
    assert expit(none.theta[0]) == pytest.approx(y.mean(), abs=1e-6)
    assert free.cost == pytest.approx(fit(X, y).cost, rel=1e-11)


@both_solvers
@pytest.mark.parametrize("l1_ratio", [1, 0.3])
def test_a_path_with_more_columns_than_rows(solver, l1_ratio):
    X, y = problem(30, 400)
    for result in fit_path(X, y, [0.05, 3, 10, 1], solver, l1_ratio=l1_ratio):
        assert_optimal(result, X, y, l1_ratio)
        assert l1_ratio < 1 or np.count_nonzero(result.theta) <= 30


@both_solvers
def test_codes_and_sparse_rows_with_terms_too_many_to_factor(solver):
    rng = np.random.default_rng(2)
    numbers, codes = rng.normal(size=(6_000, 2)), rng.integers(0, 1_500, 6_000)
    y = draw(rng, numbers[:, 0] + rng.normal(0, 2, 1_500)[codes])
    levels = Coded(codes, np.arange(1_500) - 1, 1_499)
    matrix = sparse.hstack([numbers, levels.matrix()], "csr")
    for X in (Design([Dense(numbers), levels]), matrix):
        few, many = fit_path(X, y, [3, 0.5], solver, l1_ratio=1)
        assert_optimal(few, matrix, y, 1)
        assert_optimal(many, matrix, y, 1)
        assert "diagonal" in many.method


ODDITIES = {
    "none": lambda X, rng: X,
    "units": lambda X, rng: X * 10 ** rng.uniform(-7, 7, X.shape[1]),
    "far from 0": lambda X, rng: X + 10 ** rng.uniform(0, 6, X.shape[1]),
    "twins": lambda X, rng: np.c_[X, X, -X[:, :1], X.mean(axis=1)] * 10 ** rng.uniform(0, 8),
    "constants": lambda X, rng: np.c_[X, np.zeros(len(X)), np.full(len(X), 1e5)],
    "raw powers": lambda X, rng: map_features(50 + 10 * X[:, :2], 3),
    "outlier": lambda X, rng: np.r_[X[:-1], X[-1:] * 10 ** rng.uniform(3, 10)],
    "all levels": lambda X, rng: np.c_[X, np.eye(4)[rng.integers(4, size=len(X))]],
}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.integers(0, 10**6),
    st.sampled_from(list(ODDITIES)),
    st.sampled_from([1, 0.999, 0.3]),
    st.floats(-3, 2),
)
def test_both_solvers_reach_one_optimum_and_no_gap_claims_too_much(seed, oddity, l1_ratio, power):
    rng, lam = np.random.default_rng(seed), 10**power
    X, y = problem(rng.choice([8, 60]), rng.integers(1, 7), seed)
    X = ODDITIES[oddity](X, rng)
    keys = {"weights": rng.uniform(0.1, 3, len(y)), "offset": rng.normal(size=len(y))}
    first, second = (fit(X, y, lam, each, l1_ratio=l1_ratio, **keys) for each in ("newton", "bfgs"))
    assert first.status == second.status == "converged"
    assert first.cost == pytest.approx(second.cost, rel=2e-12, abs=0)
    assert first.cost == pytest.approx(textbook_cost(first.theta, X, y, lam, l1_ratio, **keys))

    rough = fit(X, y, lam, tolerance=1e-3, l1_ratio=l1_ratio, **keys)
    assert rough.cost - rough.gap <= second.cost * (1 + 1e-13)
    nearby = first.theta * (1 + rng.normal(size=len(first.theta)) * 10 ** rng.uniform(-9, 0))
    found = certify(nearby, X, y, lam, l1_ratio=l1_ratio, **keys)
    assert found.cost - found.gap <= second.cost * (1 + 1e-13)
    assert found.gap <= max(found.cost - second.cost, 0) + 2e-12 * found.cost


@both_solvers
def test_twins_share_what_one_column_would_have(solver):
    X, y = problem(80, 3)
    one, two = (fit(each, y, 2, solver, l1_ratio=1) for each in (X, np.c_[X, X]))
    assert two.cost == pytest.approx(one.cost, rel=2e-12)
    assert two.theta[1:4] + two.theta[4:] == pytest.approx(one.theta[1:], abs=1e-5)


@both_solvers
def test_a_fit_that_is_cut_short_says_so(solver):
    X, y = problem(30, 400)
    for max_iter in (0, 2):
        result = fit(X, y, 0.1, solver, max_iter=max_iter, l1_ratio=1)
        assert (result.status, result.iterations) == ("max_iter", max_iter)
        assert result.cost == pytest.approx(textbook_cost(result.theta, X, y, 0.1, 1))


def test_the_bits_do_not_depend_on_the_threads():
    X, y = problem(9_000, 120)
    with logitflow.running(threads=1):
        alone = fit(X, y, 20, l1_ratio=1)
    assert np.array_equal(alone.theta, fit(X, y, 20, l1_ratio=1).theta)
    assert_optimal(alone, X, y, 1)


def test_gradient_descent_heads_for_the_same_optimum():
    X, y = problem(60, 3)
    costs = gradient_descent(Objective.of(Design([Dense(X)]), y, lam=6, l1_ratio=1), 300)["cost"]
    assert costs[-1] == pytest.approx(fit(X, y, 6, l1_ratio=1).cost, rel=1e-9)


@pytest.mark.parametrize("l1_ratio", [-0.1, 1.5, float("nan"), [0.5, 1], "lasso", None])
def test_a_bad_ratio_is_refused(l1_ratio):
    with pytest.raises(InputError, match="l1_ratio"):
        fit(*problem(10, 2), 1, l1_ratio=l1_ratio)


def test_each_fold_is_the_lasso_of_its_own_rows(tmp_path):
    X, y = problem(600, 3)
    shops = np.random.default_rng(3).integers(0, 130, 600)
    frame = pd.DataFrame(X, columns=list("abc")).assign(shop=[f"s{n}" for n in shops], y=y)
    study = Study(tmp_path, frame, categorical=["shop"])
    spec = replace(study.spec(1.5), l1_ratio=1.0)
    full, plan = train(spec, study.rows), FoldPlan(None, study.fold_encoders())
    found = cross_validate(spec, study.rows, study.encoded, full, plan, study.held_out).validation
    for scores, counts in zip(found.folds, study.held_out, strict=True):
        model, held = train(spec, without(study.rows, counts)), np.flatnonzero(counts)
        margins = model.log_odds(study.rows.columns[held]) * (2 * y[held] - 1)
        assert scores.log_loss == pytest.approx(np.logaddexp(0, -margins).mean(), abs=1e-5)
        assert 3 < np.count_nonzero(model.theta) < 60
    full.save(tmp_path / "model.json")
    assert logitflow.load_model(tmp_path / "model.json").saved.l1_ratio == 1
