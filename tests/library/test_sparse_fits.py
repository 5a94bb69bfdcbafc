"""Fits on categories, sparse matrices and offsets."""

import tracemalloc

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from helpers import sample
from logitflow import InputError, cost_and_gradient, fit, fit_path, predict_proba, running
from logitflow.core.blocks import Coded, Dense
from logitflow.core.design import Design


def coded(codes):
    return Coded(codes, np.arange(codes.max() + 1) - 1, codes.max())


def with_category(rows, levels, seed=0):
    rng = np.random.default_rng(seed)
    X, codes = rng.normal(size=(rows, 2)), rng.permutation(np.arange(rows) % levels)
    y = rng.logistic(size=rows) < X[:, 0] + rng.normal(0, 0.5, levels)[codes]
    return X, codes, y


def scattered(rows, columns, density):
    rng = np.random.default_rng(0)
    X = sparse.random_array((rows, columns), density=density, rng=rng, format="csr")
    return X, rng.logistic(size=rows) < X @ rng.normal(size=columns)


def assert_equals_peer(result, X, y, lam):
    peer = LogisticRegression(C=1 / lam if lam else np.inf, solver="newton-cg", tol=1e-11).fit(X, y)
    lowest = cost_and_gradient(np.r_[peer.intercept_, peer.coef_[0]], X, y, lam)[0]
    assert result.status == "converged"
    assert result.cost - lowest - 1e-15 <= result.gap <= 1e-12 * result.cost
    np.testing.assert_allclose(
        predict_proba(result.theta, X), peer.predict_proba(X)[:, 1], atol=1e-4
    )


@pytest.mark.parametrize(
    ("shape", "lam", "method"),
    [
        ((300, 8, 0.3), 0, "Cholesky"),
        ((8000, 150, 0.02), 0, "Cholesky"),
        ((3000, 30_000, 0.001), 0.1, "diagonal"),
    ],
)
def test_sparse_input_equals_scikit_learn(solver, shape, lam, method):
    X, y = scattered(*shape)
    result = fit(X, y, lam, solver)
    assert method in result.method
    assert_equals_peer(result, X, y, lam)


@pytest.mark.parametrize(("levels", "lam"), [(5, 0), (120, 0), (120, 1), (6000, 1)])
def test_a_category_equals_its_indicators(solver, levels, lam):
    X, codes, y = with_category(12_000, levels)
    result = fit(Design([Dense(X), coded(codes)]), y, lam, solver)
    assert_equals_peer(result, sparse.hstack([X, coded(codes).matrix()], "csr"), y, lam)


def test_every_sparse_format_is_taken_and_left_unchanged():
    X, y = scattered(400, 90, 0.03)
    X.data = np.ceil(X.data * 5)
    expected = [each.cost for each in fit_path(X.toarray(), y, [1, 10])]
    halves = sparse.csr_array((X.data.repeat(2) / 2, X.indices.repeat(2), 2 * X.indptr), X.shape)
    for form in (X.tocsc(), sparse.coo_matrix(X), X.tolil(), X.astype(np.int8), halves):
        stored = form.nnz
        assert [each.cost for each in fit_path(form, y, [1, 10])] == pytest.approx(expected, 1e-12)
        assert (form.nnz, abs(form - X).sum()) == (stored, 0)


def test_bad_sparse_input_is_refused():
    X, y = scattered(30_000, 30_000, 1e-5)
    with pytest.raises(InputError, match="λ = 0 is limited to 20,000 terms"):
        fit_path(X, y, [1, 0])
    X = sparse.csr_array([[1.0, 0], [0, np.nan]])
    with pytest.raises(InputError, match=r"X\[1, 1\] is NaN"):
        fit(X, [0, 1], 1)


@pytest.mark.parametrize("pure", [[7], [7, 30, 31], [0], [0, 99]])
def test_levels_of_one_class_separate(solver, pure):
    X, codes, y = with_category(9000, 100)
    gone = np.isin(codes, pure)
    y[gone] = codes[gone] % 2
    result = fit(Design([Dense(X), coded(codes)]), y, 0, solver)
    others = coded(np.unique(codes[~gone], return_inverse=True)[1]).matrix().toarray()
    peer = sm.Logit(y[~gone], sm.add_constant(np.c_[X[~gone], others])).fit(disp=False)
    assert (result.status, result.separation) == ("separated", "partial")
    assert result.cost == pytest.approx(-peer.llf / len(y), abs=2e-12)
    if 0 not in pure:
        assert result.separating_terms == tuple(level + 2 for level in pure)


def test_a_category_inside_another_is_redundant(solver):
    X, codes, y = with_category(9000, 100)
    alone = fit(Design([Dense(X), coded(codes)]), y)
    nested = fit(Design([Dense(X), coded(codes), coded(codes // 25)]), y, 0, solver)
    assert (nested.status, nested.redundant_terms) == ("converged", (102, 103, 104))
    assert nested.cost == pytest.approx(alone.cost, abs=1e-12)


def test_a_level_whose_rows_all_lie_far_out_converges(solver):
    X, y = sample(0, 300, 1)
    slope = np.sign(fit(X, y).theta[1])
    wider = np.block([[X, np.zeros((300, 1))], [np.array([[300 * slope, 1], [-4000 * slope, 1]])]])
    result = fit(wider, np.r_[y, 1, 0], 0, solver)
    assert result.status == "converged"
    assert result.cost == pytest.approx(fit(X, y).cost * 300 / 302, abs=1e-12)


def test_a_large_category_takes_no_dense_matrix_and_the_same_bits_on_any_threads(solver):
    X, codes, y = with_category(150_000, 20_000)
    design, found = Design([Dense(X), coded(codes)]), set()
    tracemalloc.start()
    for threads in (1, 2):
        with running(threads):
            found.add(fit(design, y, 1, solver).theta.tobytes())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(found), peak < 300 * len(y)) == (1, True)


@pytest.mark.parametrize("shape", [(200, 3), (130_000, 8)])
def test_an_offset_equals_statsmodels(solver, shape):
    X, y = sample(0, *shape)
    offset = np.random.default_rng(1).normal(1, 2, len(y))
    peer = sm.GLM(y, sm.add_constant(X), sm.families.Binomial(), offset=offset).fit(tol=1e-13)
    result = fit(X, y, 0, solver, offset=offset)
    assert result.cost == pytest.approx(-peer.llf / len(y), abs=1e-12)
    np.testing.assert_allclose(predict_proba(result.theta, X, offset), peer.mu, atol=1e-5)


def test_an_offset_that_classifies_every_row_is_no_separation(solver):
    X, y = sample()
    assert fit(X, y, 0, solver, offset=6.0 * y - 3).status == "converged"
    assert fit(X, X[:, 0] > 0, 0, solver, offset=-5 * X[:, 0]).status == "separated"


@given(st.integers(0, 10_000), st.sampled_from([(60, 3), (20, 50)]))
def test_a_constant_offset_only_moves_the_intercept(seed, shape):
    X, y = sample(seed, *shape)
    shifted = fit(X, y, 1, offset=np.full(len(y), 2.0)).theta
    np.testing.assert_allclose(
        expit(shifted[0] + 2 + X @ shifted[1:]), predict_proba(fit(X, y, 1).theta, X), atol=1e-5
    )


@pytest.mark.parametrize("levels", [1500, 6000])
def test_a_long_tailed_category_inside_another_under_a_weak_penalty(solver, levels):
    rng = np.random.default_rng(0)
    codes = np.unique(rng.zipf(1.3, 20_000) % levels, return_inverse=True)[1]
    X = rng.normal(size=(20_000, 1))
    y = rng.logistic(size=20_000) < X[:, 0] - 2 + rng.normal(size=levels)[codes]
    design = Design([Dense(X), coded(codes), coded(codes % 12), coded(codes[::-1] % 40)])
    assert fit(design, y, 0.01, solver).status == "converged"


def test_many_sparse_columns_take_no_matrix_of_all_terms(solver):
    X, y = scattered(2000, 19_000, 0.001)
    dates = 20240600 + np.arange(2000)[:, None] % 30
    few_in_use = sparse.hstack([X[:100, :3000] > 0.99, sparse.csr_array((100, 16_000))])
    tracemalloc.start()
    statuses = fit(sparse.hstack([X, dates]), y, 1, solver), fit(few_in_use, y[:100], 0, solver)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [each.status for each in statuses] == ["converged", "separated"]
    assert peak < 8 * 19_000**2 / 10
