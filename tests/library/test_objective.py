from fractions import Fraction
from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.preprocessing import PolynomialFeatures

from helpers import sample
from logitflow import (
    InputError,
    accuracy,
    cost_and_gradient,
    map_features,
    predict,
    predict_proba,
    sigmoid,
)
from logitflow.core.design import as_design
from logitflow.core.objective import Objective
from logitflow.core.prediction import scores
from logitflow.core.products import precise_product
from logitflow.solvers.gradient_descent import gradient_descent
from logitflow.terms.polynomial import term_names

seeds = st.integers(0, 10_000)


def test_sigmoid_is_precise_on_both_tails():
    z = np.array([-1e308, -700, -40, -1, 0, 1, 40, 700, 1e308])
    np.testing.assert_allclose(sigmoid(z), expit(z), rtol=1e-15)


@pytest.mark.parametrize(
    ("name", "degree", "theta", "lam", "cost", "gradient", "digits"),
    [
        ("ex2data1", 1, [0, 0, 0], 0, 0.693, [-0.1, -12.0092, -11.2628], 4),
        ("ex2data1", 1, [-24, 0.2, 0.2], 0, 0.218, [0.043, 2.566, 2.647], 3),
        ("ex2data2", 6, [0] * 28, 1, 0.693, [0.0085, 0.0188, 0.0001, 0.0503, 0.0115], 4),
        ("ex2data2", 6, [1] * 28, 10, 3.16, [0.3460, 0.1614, 0.1948, 0.2269, 0.0922], 4),
    ],
)
def test_the_courses_printed_values(course, name, degree, theta, lam, cost, gradient, digits):
    raw, y = course[name]
    found, slopes = cost_and_gradient(theta, map_features(raw, degree), y, lam)
    assert float(f"{found:.3g}") == cost
    assert slopes[: len(gradient)].round(digits).tolist() == gradient


def test_large_scores_do_not_overflow(course):
    X, y = course["ex2data1"]
    z = 1 + X.sum(axis=1)
    cost, gradient = cost_and_gradient([1, 1, 1], X, y)
    assert cost == pytest.approx(np.mean(np.logaddexp(0, z) - y * z))
    assert np.isfinite(gradient).all()


@given(seeds, st.sampled_from([0, 0.3, 50]))
def test_derivatives_match_differences(seed, lam):
    X, y = sample(seed, 30)
    rng = np.random.default_rng(seed)
    theta, weights = rng.normal(size=4), rng.integers(0, 4, 30).astype(float)
    offset = rng.normal(size=30)

    def part(index):
        return lambda at: cost_and_gradient(at, X, y, lam, weights, offset)[index]

    np.testing.assert_allclose(part(1)(theta), approx_fprime(theta, part(0)), atol=1e-5)
    objective = Objective.of(as_design(X), y == 1, weights, lam, offset)
    rows = objective.hessian_rows(objective.evaluate(theta).margins)
    hessian = (objective.loss_hessian(rows) + np.diag([0, lam, lam, lam])) / weights.sum()
    np.testing.assert_allclose(
        objective.hessian_times(rows, theta) / weights.sum(), hessian @ theta
    )
    np.testing.assert_allclose(hessian, approx_fprime(theta, part(1)), atol=1e-5)


@given(seeds)
def test_precise_product_survives_cancellation(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(5, 6)) * 10.0 ** rng.integers(-5, 12, 6)
    vector = np.linalg.svd(matrix / np.abs(matrix).max(axis=0))[2][-1] / np.abs(matrix).max(axis=0)
    exact = [
        float(sum(Fraction(a) * Fraction(b) for a, b in zip(row, vector, strict=True)))
        for row in matrix
    ]
    np.testing.assert_allclose(precise_product(matrix, vector), exact, rtol=0, atol=1e-21)


@given(st.integers(1, 5), st.integers(1, 5))
def test_feature_map_matches_scikit_learn(columns, degree):
    raw = sample(0, 7, columns)[0]
    peer = PolynomialFeatures(degree, include_bias=False).fit(raw)
    np.testing.assert_allclose(map_features(raw, degree), peer.transform(raw), rtol=1e-14)
    names = list("abcde"[:columns])
    assert term_names(names, degree) == [
        name.replace(" ", "*") for name in peer.get_feature_names_out(names)
    ]


def test_too_many_terms_are_refused_with_their_number_and_size():
    terms = sum(
        1 for total in range(1, 3) for _ in combinations_with_replacement(range(300), total)
    )
    with pytest.raises(InputError, match=f"{terms:,} terms.* GB"):
        map_features(np.zeros((100, 300)), 2)


def test_a_probability_at_the_threshold_is_positive():
    assert predict([0, 1], [[0], [-1e-9], [2]]).tolist() == [1, 0, 1]
    assert predict([0, 1], [[2]], threshold=0.9).tolist() == [0]
    assert accuracy([1, 0, 1, 1], [1, 1, 1, 0]) == 0.5


def test_prediction_refuses_gaps_and_a_column_of_ones():
    with pytest.raises(InputError, match=r"X\[1, 0\] is NaN"):
        predict_proba([0, 1], [[0], [np.nan]])
    with pytest.raises(InputError, match="needs no ones"):
        predict_proba([0, 1], [[1, 5]])


def test_equal_rows_get_equal_scores_wherever_they_stand():
    row, theta = np.random.default_rng(0).normal(size=(2, 38))
    assert len(set(scores(theta, np.tile(row[1:], (1003, 1))))) == 1


def test_gradient_descent_never_climbs_and_nears_the_optimum():
    X, y = sample()
    trace = gradient_descent(Objective.of(as_design(X), y == 1, None, 1.0), 400)
    assert (np.diff(trace["cost"]) <= 1e-15).all()
    assert trace["gradient_norm"][-1] < 1e-8
