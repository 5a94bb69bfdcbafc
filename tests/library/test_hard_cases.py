import json

import numpy as np
import pytest
from scipy.special import expit

from helpers import COURSE, sample
from logitflow import cost_and_gradient, fit, fit_path, map_features, predict, predict_proba

EX4_COST = 0.405447424928


def correct(result, X, y):
    return int((predict(result.theta, X) == y).sum())


def column(*values):
    return np.array(values, float)[:, None]


def test_every_published_optimum(course, solver):
    if not (COURSE / "optima.json").exists():
        pytest.skip(f"{COURSE} has no optima.json")
    for name, entry in json.loads((COURSE / "optima.json").read_bytes()).items():
        raw, y = course[name]
        X = map_features(raw, entry["degree"])
        for lam, optimum in entry["fits"].items():
            result = fit(X, y, float(lam), solver)
            assert result.status == "converged"
            assert result.cost == pytest.approx(optimum["cost"], abs=1e-12)
            assert correct(result, X, y) == optimum["correct"]
            np.testing.assert_allclose(result.theta, optimum["theta"], rtol=1e-4, atol=1e-5)


def test_newton_prints_the_courses_trace(course):
    costs = fit(*course["ex4"]).trace["cost"]
    assert costs[:5].round(6).tolist() == [0.693147, 0.440941, 0.408892, 0.405511, 0.405447]


@pytest.mark.parametrize(
    ("degree", "cost", "right"), [(4, 0.270557707186, 71), (6, 0.190125960075, 76)]
)
def test_raw_polynomials(course, solver, degree, cost, right):
    raw, y = course["ex4"]
    X = map_features(raw, degree)
    result = fit(X, y, 1, solver)
    assert (result.status, correct(result, X, y)) == ("converged", right)
    assert result.cost == pytest.approx(cost, abs=1e-11)
    assert cost_and_gradient(result.theta, X, y, 1)[0] == pytest.approx(result.cost, rel=1e-12)


def test_a_tiny_optimum_is_found_to_relative_tolerance(course, solver):
    raw, y = course["ex2data1"]
    result = fit(map_features(raw, 6), y, 1, solver)
    assert result.status == "converged"
    assert result.cost == pytest.approx(6.6286e-19, rel=1e-4, abs=0)
    assert result.theta[0] == pytest.approx(-678.404, abs=0.01)


@pytest.mark.parametrize("typo", [9999, 1e6, 1e12, 1e30])
def test_a_far_outlier_does_not_end_on_the_plateau(course, solver, typo):
    raw, y = course["ex4"]
    raw = raw.copy()
    raw[40, 0] = typo
    X = map_features(raw, 4)
    result = fit(X, y, 1, solver)
    assert (result.status, correct(result, X, y)) == ("converged", 71)
    assert result.cost == pytest.approx(0.270538734598, abs=1e-11)


@pytest.mark.parametrize("typo", [1e15, 1e30])
def test_an_outlier_on_the_wrong_side_pins_its_coefficient_to_zero(solver, typo):
    X, y = sample(1, 100, 2)
    row = np.flatnonzero(y == (fit(X, y).theta[1] < 0))[0]
    X[row, 0] = typo
    without = fit(np.delete(X[:, 1:], row, 0), np.delete(y, row))
    result = fit(X, y, solver=solver)
    assert result.status == "converged"
    assert result.cost == pytest.approx(without.cost * 0.99, abs=1e-11)


def test_complete_separation(course, solver):
    raw, y = course["ex2data1"]
    X = map_features(raw, 2)
    result = fit(X, y, 0, solver)
    assert (result.status, result.separation, correct(result, X, y)) == (
        "separated",
        "complete",
        100,
    )
    assert cost_and_gradient(result.theta, X, y)[0] <= 1e-12


@pytest.mark.parametrize(
    ("lam", "status"),
    [(0, "separated"), (1e-100, "converged"), (1e-8, "converged"), (1, "converged")],
)
def test_any_penalty_cures_separation(solver, lam, status):
    assert fit(column(1, 2, 3, 4), [0, 0, 1, 1], lam, solver).status == status


def test_a_tie_on_the_boundary(solver):
    result = fit(column(1, 2, 3, 3, 4, 5), [0, 0, 0, 1, 1, 1], 0, solver)
    assert (result.status, result.separation, result.separating_terms) == (
        "separated",
        "partial",
        (1,),
    )
    assert result.cost == pytest.approx(2 * np.log(2) / 6, abs=1e-12)


@pytest.mark.parametrize("rows", [200, 60_000])
def test_a_flag_on_a_few_positives_is_named(solver, rows):
    X, y = sample(0, rows)
    flag = np.zeros(rows)
    flag[np.flatnonzero(y)[:3]] = 1
    result = fit(np.c_[X[:, 0], flag, X[:, 1:]], y, 0, solver)
    assert (result.status, result.separating_terms) == ("separated", (2,))
    assert result.cost == pytest.approx(
        fit(X[flag == 0], y[flag == 0]).cost * (rows - 3) / rows, abs=2e-12
    )


def test_noise_columns_are_not_blamed_for_a_separation(solver):
    X = sample(0, 500, 6)[0]
    assert fit(X, X[:, 1] + X[:, 4] > 0, 0, solver).separating_terms == (2, 5)


@pytest.mark.parametrize(
    "extra",
    [
        lambda X: X[:, 0],
        lambda X: np.full(80, 7.0),
        lambda X: np.zeros(80),
        lambda X: X @ [0.1, -3] + 2,
    ],
)
def test_a_redundant_column_is_named(course, solver, extra):
    X, y = course["ex4"]
    wider = np.c_[X, extra(X)]
    result = fit(wider, y, 0, solver)
    assert (result.status, result.redundant_terms) == ("converged", (3,))
    assert result.cost == pytest.approx(EX4_COST, abs=1e-11)
    np.testing.assert_allclose(
        predict_proba(result.theta, wider), predict_proba(fit(X, y).theta, X), atol=1e-5
    )


def test_a_full_set_of_indicators_on_many_rows(solver):
    X, y = sample(0, 300_000, 2)
    indicators = np.eye(4)[np.random.default_rng(0).integers(0, 4, len(y))]
    result = fit(np.c_[X, indicators], y, 0, solver)
    assert (result.status, result.redundant_terms) == ("converged", (6,))


@pytest.mark.parametrize(
    "change",
    [lambda X: X * [1e8, 1e-8], lambda X: X + 1e6, lambda X: X * 1e-100, lambda X: X * 1e100],
)
def test_units_and_offsets(course, solver, change):
    X, y = course["ex4"]
    result = fit(change(X), y, 0, solver)
    assert (result.status, correct(result, change(X), y)) == ("converged", 65)
    assert result.cost == pytest.approx(EX4_COST, abs=1e-11)


@pytest.mark.parametrize("span", [5, 30])
def test_a_calendar_year_at_degree_three(solver, span):
    rng = np.random.default_rng(0)
    year = rng.integers(2020 - span, 2020, (500, 1))
    y = rng.random(500) < expit((year[:, 0] - year.mean()) / span * 3)
    result = fit(map_features(year, 3), y, 0, solver)
    assert result.status == "converged"
    assert result.cost == pytest.approx(fit(map_features(year - 2018, 3), y).cost, abs=2e-12)


def test_a_huge_penalty_leaves_the_base_rate(solver):
    result = fit(sample(0, 10)[0], [1] * 7 + [0] * 3, 1e12, solver)
    assert result.theta[0] == pytest.approx(np.log(7 / 3), abs=1e-5)


def test_more_columns_than_rows(solver):
    X, y = sample(0, 30, 200)
    result = fit(X - X.mean(axis=0), y, 1, solver)
    assert result.status == "converged"
    assert np.abs(cost_and_gradient(result.theta, X - X.mean(axis=0), y, 1)[1]).max() < 1e-7
    unpenalised = fit(X, y, 0, solver)
    assert (unpenalised.status, len(unpenalised.redundant_terms)) == ("separated", 171)


@pytest.mark.parametrize("lam", [0, 1])
@pytest.mark.parametrize("kind", ["rare class", "rare column", "large rare column", "sorted"])
def test_a_subsample_does_not_mislead(solver, kind, lam):
    X, y = sample(0, 200_000, 8)
    if kind == "rare class":
        y = (np.arange(len(y)) < 20).astype(int)
    elif kind == "sorted":
        X, y = X[np.argsort(y)], np.sort(y)
    else:
        X[:, 7] = 0
        X[[5, 77, 9000], 7], y[[5, 77, 9000]] = (
            np.array([1, 2, 3]) * (1e4 if "large" in kind else 1),
            [1, 0, 1],
        )
    result = fit(X, y, lam, solver)
    design = np.c_[np.ones(len(y)), X]
    p, penalty = expit(design @ result.theta), np.diag([0] + [lam] * 8)
    gradient = design.T @ (p - y) + penalty @ result.theta
    decrement = gradient @ np.linalg.solve(design.T * (p * (1 - p)) @ design + penalty, gradient)
    assert result.status == "converged"
    assert decrement / 2 / len(y) <= 1e-12 * result.cost


@pytest.mark.parametrize("rows", [30_000, 100_000])
def test_a_lone_row_in_the_reference_group_separates(solver, rows):
    y = np.sort(np.random.default_rng(1).random(rows) < 0.3)
    X = np.ones((rows, 1))
    X[y.argmax()] = 0
    result = fit(X, y, 0, solver)
    assert (result.status, result.separating_terms) == ("separated", (1,))


@pytest.mark.parametrize("weights", [[1, 61308510, 46409665], [1e-6, 1e9, 2e9]])
def test_weights_do_not_hide_a_separation(solver, weights):
    assert fit(column(0, 1, 1), [1, 0, 1], 0, solver, weights).status == "separated"


def test_a_tie_far_from_zero_is_still_a_separation(solver):
    result = fit(1.7e9 + column(1, 2, 3, 3, 5, 6), [0, 0, 0, 1, 1, 1], 0, solver)
    assert result.status == "separated"
    assert result.cost == pytest.approx(2 * np.log(2) / 6, abs=1e-9)


@pytest.mark.parametrize(("centre", "reach", "degree"), [(1.7e9, 43_200, 3), (2015, 5, 5)])
def test_a_power_lost_to_rounding_is_not_called_converged(solver, centre, reach, degree):
    rng = np.random.default_rng(0)
    u = rng.uniform(-1, 1, 200)
    X = map_features(centre + np.round(reach * u)[:, None], degree)
    assert fit(X, rng.random(200) < expit(6 * u**3 - 4 * u), 0, solver).status == "stalled"


def test_large_twin_columns_share_their_coefficient(solver):
    rng = np.random.default_rng(0)
    income = np.round(np.exp(rng.normal(11, 1, (500, 1))))
    y = rng.random(500) < expit(np.log(income[:, 0]) - 11)
    X = map_features(np.c_[income, income], 3)
    result = fit(X, y, 1, solver)
    assert result.status == "converged"
    # At these sizes the penalty is negligible.
    assert result.cost == pytest.approx(fit(map_features(income / 1e5, 3), y).cost, abs=1e-9)


@pytest.mark.parametrize(
    ("raw", "y", "lam"),
    [
        (
            [[999999, 2001]] * 2
            + [[-1, 2000], [1, 2000], [0, 2002], [-1, 2002], [1, 2002], [0, 2002]],
            [0, 1, 0, 1, 1, 1, 0, 0],
            1,
        ),
        (
            [
                [0, 2003],
                [0, 2003],
                [0, 2001],
                [0, 2002],
                [0, 2003],
                [1, 2002],
                [1, 2001],
                [0, 2003],
            ],
            [0, 1, 1, 1, 0, 0, 1, 1],
            1e-6,
        ),
    ],
)
def test_wide_data_with_repeated_rows_equals_its_tall_double(solver, raw, y, lam):
    X = map_features(raw, 3)
    wide, tall = fit(X, y, lam, solver), fit(np.r_[X, X], y * 2, 2 * lam)
    assert wide.status == tall.status == "converged"
    assert wide.cost == pytest.approx(tall.cost, rel=2e-12)


def test_a_path_explains_a_separation_like_a_lone_fit(course):
    raw, y = course["ex2data1"]
    X = np.c_[map_features(raw, 2), raw[:, 0]]
    alone, last = fit(X, y), fit_path(X, y, [1, 0])[1]
    assert (last.separating_terms, last.redundant_terms) == (alone.separating_terms, (6,))


def test_columns_too_small_to_square_are_not_called_redundant():
    X, y = sample()
    result = fit(X * 1e-200, y)
    assert not result.redundant_terms
    assert result.status != "converged" or result.cost == pytest.approx(fit(X, y).cost)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("digits", range(6, 17))
def test_a_total_saved_with_few_digits_never_stalls(digits, standardize):
    """Its rounding is either fitted, with a proof, or the column is named; both solvers alike."""
    X, y = sample(digits, 600)
    X = np.exp(X / 3) * 40
    X = np.c_[X, [float(f"{total:.{digits}g}") for total in 2 * X[:, 0] + 2 * X[:, 1]]]
    X = (X - X.mean(axis=0)) / X.std(axis=0) if standardize else X
    newton, bfgs = fit(X, y), fit(X, y, solver="bfgs")
    assert newton.status == bfgs.status == "converged"
    assert newton.cost == pytest.approx(bfgs.cost, rel=2e-12)
    assert newton.redundant_terms == ((4,) if digits > 11 else ())


def test_a_column_that_only_far_rows_set_apart_is_not_redundant(solver):
    """The zeros of a flag are rounding noise, so its ones look like far rows."""
    X, y = sample(0, 400, 2)
    noise = np.random.default_rng(0).choice([-1e-17, 1e-17], 400)
    flag, other = np.where(np.arange(400) < 30, 1, noise), X[:, 0].copy()
    other[:15] += 1
    result = fit(np.c_[X, flag, other], y, 0, solver)
    assert not result.redundant_terms
    assert result.status == "converged"
    assert result.cost == pytest.approx(fit(np.c_[X, flag.round(), other], y).cost, abs=1e-12)
    twins = fit(np.c_[X, flag, other, X[:, 1]], y, 0, solver)
    assert (twins.redundant_terms, twins.cost) == ((5,), pytest.approx(result.cost, abs=1e-12))


def test_a_fine_difference_that_predicts_the_label_is_not_called_redundant(solver):
    rng = np.random.default_rng(0)
    sent, delay = np.round(1.4e15 + rng.random(500) * 3e14), rng.integers(0, 2000, 500)
    y = rng.random(500) < expit((delay - 1000) / 200)
    result = fit(np.c_[sent, sent + delay], y, 0, solver)
    assert not result.redundant_terms
    assert result.cost == pytest.approx(fit(np.c_[sent, delay], y).cost, abs=1e-4)
