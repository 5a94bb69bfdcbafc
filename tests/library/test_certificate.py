"""The proof judges any θ, and is never below the true gap."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from helpers import sample
from logitflow import certify, cost_and_gradient
from logitflow.core.certificate import bound
from logitflow.core.curvature import Factored
from logitflow.core.design import as_design
from logitflow.core.objective import Objective, Rows


def peer_theta(X, y, lam, solver="newton-cholesky", **settings):
    peer = LogisticRegression(C=1 / lam if lam else np.inf, solver=solver, **settings).fit(X, y)
    return np.r_[peer.intercept_, peer.coef_[0]]


def true_gap(theta, best, *problem):
    return cost_and_gradient(theta, *problem)[0] - cost_and_gradient(best, *problem)[0]


@given(st.integers(0, 10_000), st.sampled_from([0, 0.01, 30]), st.integers(-6, 1))
def test_any_theta_gets_a_true_and_useful_bound(seed, lam, distance):
    X, y = sample(seed)
    best = peer_theta(X, y, lam, tol=1e-13)
    theta = best + np.random.default_rng(seed).normal(size=4) * 10.0**distance
    truth, found = true_gap(theta, best, X, y, lam), certify(theta, X, y, lam)
    assert truth - 1e-15 <= found.gap <= 3 * truth + 1e-12
    assert found.direction is None


@pytest.mark.parametrize("lam", [0.01, 10])
@pytest.mark.parametrize("tolerance", [1e-3, 1e-6])
def test_a_peers_theta_is_judged_without_a_matrix(lam, tolerance):
    rng = np.random.default_rng(0)
    X = sparse.random_array((2000, 5000), density=0.004, rng=rng, format="csr")
    y = rng.logistic(size=2000) < X @ rng.normal(size=5000)
    theta = peer_theta(X, y, lam, "lbfgs", tol=tolerance, max_iter=999)
    truth = true_gap(theta, peer_theta(X, y, lam, "newton-cg", tol=1e-12), X, y, lam)
    assert truth - 1e-15 <= certify(theta, X, y, lam).gap <= 10 * truth


def test_statsmodels_optimum_is_certified():
    X, y = sample()
    assert certify(sm.Logit(y, sm.add_constant(X)).fit(disp=False).params, X, y).gap < 1e-20


def test_a_separation_is_proved_by_its_direction():
    X, y = np.array([[1.0], [2], [3], [3], [4], [5]]), np.array([0, 0, 0, 1, 1, 1])
    found = certify([-3, 1], X, y)
    rates = (found.direction[0] + X @ found.direction[1:]) * (2 * y - 1)
    assert rates[[0, 1, 4, 5]].min() > 0
    np.testing.assert_allclose(rates[2:4], 0, atol=1e-12 * rates.max())
    assert found.gap == pytest.approx(found.cost - 2 * np.log(2) / 6)


@given(st.integers(0, 10_000), st.sampled_from([0, 1]), st.sampled_from(["rows", "scale", "data"]))
def test_no_curvature_that_a_solver_lends_makes_the_bound_too_low(seed, lam, fault):
    X, y = sample(seed)
    rng, best = np.random.default_rng(seed), peer_theta(X, y, lam, tol=1e-13)
    objective = Objective.of(as_design(X), y == 1, None, lam)
    point = objective.evaluate(best + rng.normal(size=4) * 1e-3)
    rows = objective.hessian_rows(point.margins)
    lent = {
        "rows": lambda: Factored.of(objective, Rows(np.arange(50), rng.uniform(0, 99, 50))),
        "scale": lambda: Factored.of(objective, rows, gram=100 * objective.loss_hessian(rows)),
        "data": lambda: Factored.of(replace(objective, design=as_design(X * 30)), rows),
    }[fault]()
    assert bound(objective, point, 0.0, lent).gap >= true_gap(point.theta, best, X, y, lam)
