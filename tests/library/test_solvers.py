import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.optimize import linprog
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info, threadpool_limits

from helpers import sample
from logitflow import InputError, cost_and_gradient, fit, fit_path, map_features, running, runtime
from logitflow.core.design import as_design
from logitflow.core.objective import Objective
from logitflow.solvers.fitting import Settings, minimise
from logitflow.solvers.starts import for_folds

seeds = st.integers(0, 10_000)
solvers = st.sampled_from(["newton", "bfgs"])
penalties = st.sampled_from([0, 1e-3, 1, 100])


def test_agrees_with_statsmodels(solver):
    X, y = sample()
    peer = sm.Logit(y, sm.add_constant(X)).fit(disp=False)
    np.testing.assert_allclose(fit(X, y, 0, solver).theta, peer.params, atol=1e-5)


@pytest.mark.parametrize("shape", [(200, 3), (5000, 50), (120_000, 10), (40, 300)])
def test_agrees_with_scikit_learn(solver, shape):
    X, y = sample(1, *shape)
    weights = np.random.default_rng(0).uniform(0, 2, len(y))
    peer = LogisticRegression(C=1 / 3, solver="newton-cholesky", tol=1e-12).fit(X, y, weights)
    result = fit(X, y, 3, solver, weights)
    assert result.status == "converged"
    np.testing.assert_allclose(result.theta, np.r_[peer.intercept_, peer.coef_[0]], atol=1e-5)


@given(seeds, solvers, penalties)
def test_row_order_does_not_matter(seed, solver, lam):
    X, y = sample(seed)
    order = np.random.default_rng(seed).permutation(len(y))
    assert fit(X[order], y[order], lam, solver).cost == pytest.approx(
        fit(X, y, lam, solver).cost, abs=1e-12
    )


@given(seeds, solvers, penalties)
def test_flipped_labels_negate_theta(seed, solver, lam):
    X, y = sample(seed)
    np.testing.assert_allclose(
        fit(X, 1 - y, lam, solver).theta, -fit(X, y, lam, solver).theta, atol=1e-5
    )


@given(seeds, solvers, st.lists(st.integers(-12, 12), min_size=3, max_size=3))
def test_units_do_not_matter_without_a_penalty(seed, solver, exponents):
    X, y = sample(seed)
    scaled = (X + 50) * 10.0 ** np.array(exponents)
    assert fit(scaled, y, 0, solver).cost == pytest.approx(fit(X, y).cost, abs=1e-12)


@given(seeds, solvers, penalties)
def test_weights_are_repeats(seed, solver, lam):
    X, y = sample(seed, 60)
    counts = np.random.default_rng(seed).integers(0, 4, 60)
    weighted, repeated = (
        fit(X, y, lam, solver, counts),
        fit(X.repeat(counts, 0), y.repeat(counts), lam, solver),
    )
    assert weighted.status == repeated.status
    assert weighted.cost == pytest.approx(repeated.cost, abs=1e-12)


@given(seeds, st.integers(6, 40))
def test_separation_agrees_with_a_linear_program(seed, rows):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 3, (rows, 3))
    y = X @ [2, -1, 1] + rng.normal(size=rows) > 2
    assume(0 < y.sum() < rows)
    # Maximise the number of rows whose margin is at least 1, with no margin below 0.
    margins = np.c_[np.ones(rows), X] * np.where(y, 1, -1)[:, None]
    bounds = [(None, None)] * 4 + [(0, 1)] * rows
    separable = round(
        -linprog(
            np.r_[np.zeros(4), -np.ones(rows)],
            np.c_[-margins, np.eye(rows)],
            np.zeros(rows),
            bounds=bounds,
        ).fun
    )
    newton, bfgs = fit(X, y), fit(X, y, solver="bfgs")
    assert (
        newton.separation
        == bfgs.separation
        == {0: None, rows: "complete"}.get(separable, "partial")
    )
    assert newton.status == bfgs.status == ("separated" if separable else "converged")
    assert newton.separating_terms == bfgs.separating_terms


def true_gap(X, y, lam, theta):
    """(J(θ) - min J) / J(θ), by damped Newton steps in 100-digit arithmetic."""
    with mpmath.workdps(100):
        A = mpmath.matrix((np.c_[np.ones(len(y)), X] * np.where(y, 1, -1)[:, None]).tolist())
        penalty = mpmath.diag([0] + [lam] * X.shape[1])

        def cost(at):
            return sum(mpmath.log1p(mpmath.exp(-t)) for t in A * at) + (at.T * penalty * at)[0] / 2

        at = mpmath.matrix(theta.tolist())
        first = cost(at)
        for _ in range(60):
            misses = [1 / (1 + mpmath.exp(t)) for t in A * at]
            gradient = penalty * at - A.T * mpmath.matrix(misses)
            scaled = mpmath.matrix(
                [[q * (1 - q) * a for a in row] for q, row in zip(misses, A.tolist(), strict=True)]
            )
            step = mpmath.lu_solve(A.T * scaled + penalty, gradient)
            if (gradient.T * step)[0] < first * 1e-40:
                return float(1 - cost(at) / first), float(first / len(y))
            while cost(at - step) > cost(at):
                step /= 2
            at -= step
    raise AssertionError("the reference did not converge")


STRESS = {
    "raw powers": lambda X: map_features(X[:, :1] * 10 + 60, 6),
    "large offsets": lambda X: map_features(X[:, :2] + 1e3, 2),
    "near twins": lambda X: np.c_[X, X[:, 0] + 1e-8 * np.sin(np.arange(len(X)))],
    "mixed units": lambda X: map_features(X[:, :2] * [1e6, 1e-5], 2),
    "heavy tails": lambda X: map_features(np.exp(3 * X[:, :2]), 2),
    "a typo": lambda X: map_features(np.r_[[[3e4, 1]], X[1:, :2]], 2),
}


@pytest.mark.parametrize("lam", [0, 1])
@pytest.mark.parametrize("kind", STRESS)
def test_ill_conditioned_problems_against_extended_precision(solver, kind, lam):
    raw, y = sample(3, 60)
    X = STRESS[kind](raw)
    result = fit(X, y, lam, solver)
    gap, cost = true_gap(X, y, lam, result.theta)
    assert result.status == "converged"
    assert gap <= result.gap / result.cost + 1e-18 <= 1.001e-12
    assert result.cost == pytest.approx(cost, rel=1e-12)


@pytest.mark.parametrize("tolerance", [1e-2, 1e-4, 1e-7])
@pytest.mark.parametrize("shape", [(100, 5), (4000, 40), (150_000, 8)])
def test_the_gap_bounds_the_error_at_loose_tolerances(solver, shape, tolerance):
    X, y = sample(2, *shape)
    peer = LogisticRegression(solver="newton-cholesky", tol=1e-13).fit(X, y)
    optimum = cost_and_gradient(np.r_[peer.intercept_, peer.coef_[0]], X, y, 1)[0]
    result = fit(X, y, 1, solver, tolerance=tolerance)
    assert result.cost - optimum - 1e-15 <= result.gap <= tolerance * result.cost


@pytest.mark.parametrize(
    ("load", "degree"), [(load_breast_cancer, 1), (load_wine, 2), (load_wine, 3)]
)
def test_public_tables_with_raw_columns(load, degree):
    raw, target = load(return_X_y=True)
    X, y = map_features(raw, degree), target == 1
    newton, bfgs = fit(X, y, 1), fit(X, y, 1, "bfgs")
    assert newton.status == bfgs.status == "converged"
    assert newton.cost == pytest.approx(bfgs.cost, rel=2e-12, abs=0)
    assert fit(X, y).status == "separated"


def test_stopping_early_is_not_called_converged(solver):
    result = fit(*sample(), solver=solver, max_iter=2)
    assert (result.status, result.iterations, result.trace["iteration"].tolist()) == (
        "max_iter",
        2,
        [0, 1, 2],
    )
    assert result.trace["cost"][[0, -1]].tolist() == [pytest.approx(np.log(2)), result.cost]


@pytest.mark.parametrize("shape", [(100, 4), (3000, 40), (130_000, 8), (30, 100)])
def test_a_path_equals_lone_fits_in_the_order_given(solver, shape):
    X, y = sample(0, *shape)
    lams = [1, 100, 0, 0.01, 1, *np.logspace(-1, 3, 7)]
    for lam, result in zip(lams, fit_path(X, y, lams, solver), strict=True):
        alone = fit(X, y, lam)
        assert (result.lam, result.status) == (lam, alone.status)
        assert result.cost == pytest.approx(alone.cost, abs=1e-12)


@pytest.mark.parametrize("rows", [50, 70_000])
def test_every_usual_container_is_taken_and_left_unchanged(tmp_path, rows):
    X, y = sample(0, rows, 16)
    X = (X * 8).round()
    np.save(tmp_path / "X.npy", X)
    expected = fit(X, y, 1).cost
    forms = [
        X.tolist(),
        pd.DataFrame(X),
        X.astype(np.int8),
        X.astype(np.float32),
        np.asfortranarray(X),
        np.load(tmp_path / "X.npy", mmap_mode="r"),
    ]
    labels = [y.tolist(), pd.Series(y), y == 1, 2.0 * y - 1, y[:, None], y.astype(np.uint8)]
    for form, label in zip(forms, labels, strict=True):
        assert fit(form, label, 1).cost == pytest.approx(expected, abs=1e-12)
        np.testing.assert_array_equal(form, np.load(tmp_path / "X.npy"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[1], [np.nan], [3]]}, r"X\[1, 0\] is NaN"),
        ({"X": [[2], [np.inf], [3]]}, r"X\[1, 0\] is inf"),
        ({"X": [[2, 0, 0, 0], [2, 0, None, 0], [3, 0, 0, 0]], "lam": 1}, r"X\[1, 2\] is NaN"),
        ({"X": [2, 2, 3]}, "2 dimensions"),
        ({"X": [["a"], ["b"], ["c"]]}, "numbers"),
        ({"y": [0, 1]}, "3 entries"),
        ({"y": [1, 2, 1]}, "are 1, 2"),
        ({"y": [0, 1, np.nan]}, "nan"),
        ({"y": [1, 1, 1]}, "one class"),
        ({"weights": [1, 0, 1]}, "one class"),
        ({"weights": [1, -1, 1]}, "weights"),
        ({"lam": -1}, "lam"),
        ({"lam": np.nan}, "lam"),
        ({"solver": "sgd"}, "newton, bfgs"),
        ({"tolerance": 0}, "tolerance"),
        ({"tolerance": "1e-8"}, "tolerance"),
        ({"X": [[2], [1e152], [3]]}, "at most 1e"),
    ],
)
def test_bad_input_is_refused_clearly(change, message):
    with pytest.raises(InputError, match=message):
        fit(**{"X": [[5], [2], [3]], "y": [0, 1, 0]} | change)


def test_a_column_of_ones_is_pointed_out():
    X, y = sample()
    with pytest.warns(UserWarning, match="adds the intercept"):
        fit(sm.add_constant(X), y)


def test_the_same_bits_on_any_number_of_threads(solver, monkeypatch):
    X, y = sample(0, 100_000, 40)
    monkeypatch.setattr(runtime, "CORES", 5)
    runtime._pool.cache_clear()
    found = set()
    for threads in (1, 2, 5):
        with running(threads), threadpool_limits(threads):
            found.add(fit(X, y, 1, solver).theta.tobytes())
    assert len(found) == 1


def test_overlapping_fits_restore_the_blas_threads():
    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        assert (
            len(set(pool.map(lambda _: fit(*sample(0, 3000, 30)).theta.tobytes(), range(16)))) == 1
        )
        assert threadpool_info() == before


@pytest.mark.parametrize("dtype", [float, np.float32])
def test_a_tall_matrix_is_not_copied(solver, dtype):
    X, y = sample(0, 200_000, 100)
    X = X.astype(dtype)
    tracemalloc.start()
    with running(2):
        fit(X, y, 1, solver)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.size * 8 / 6


def test_the_callback_can_cancel():
    def cancel(news):
        if news == "iteration 2":
            raise TimeoutError

    with running(callback=cancel), pytest.raises(TimeoutError):
        fit(*sample())


@pytest.mark.parametrize("scale", [1, 1e25])
def test_folds_started_from_the_full_fit_equal_lone_fits(scale):
    X, y = sample(0, 4000, 40)
    X *= scale
    full = Objective.of(as_design(X), y == 1, None, 1.0)
    kept = [np.arange(4000) % 3 != fold for fold in range(3)]
    folds = [Objective.of(full.design, y == 1, rows * 1.0, 1.0) for rows in kept]
    theta = fit(X, y, 1).theta
    for rows, fold, start in zip(
        kept, folds, for_folds(full, theta, folds, [theta] * 3), strict=True
    ):
        result = minimise(fold, Settings(), start)
        assert (result.status, result.factorisations, start.gram.shape) == (
            "converged",
            0,
            (41, 41),
        )
        assert result.cost == pytest.approx(fit(X[rows], y[rows], 1).cost, abs=1e-12)
