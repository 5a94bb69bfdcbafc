"""The table of effects, against statsmodels and against the definitions."""

import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from logitflow import limits
from logitflow.errors import InputError
from logitflow.evaluation.coefficients import coefficient_rows
from logitflow.explaining.effect_curves import effect_curves
from logitflow.inference import analysis, ratios
from logitflow.inference.files import effect_rows
from logitflow.inference.table import find_effects
from logitflow.runtime import running
from modelling import Study, draw

CHI = stats.chi2.ppf(0.95, 1)


def patients(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"age": rng.normal(50, 12, rows), "smokes": rng.integers(2, size=rows)})
    table["ward"] = rng.choice(list("abc"), rows)
    return table.assign(y=draw(rng, table.age / 20 - 3 + table.smokes + (table.ward == "b") / 2))


def effects(folder, frame, choice="auto", per=None, **keys):
    study = Study(folder, frame, **keys)
    table = find_effects(study.recipe, study.rows, choice, per).table
    return table, {row.term: row for row in table.estimates}


def column(table, field):
    return np.array([getattr(row, field) for row in table.estimates], float)


def matrix(frame, *more):
    flags = [frame.ward == level for level in "bc"]
    return np.column_stack([np.ones(len(frame)), frame.age, frame.smokes, *more, *flags])


def glm(y, X, **options):
    return sm.GLM(np.asarray(y), X, sm.families.Binomial(), **options)


def deviance_at(X, y, at, value, offset=0):
    others = np.delete(X, at, axis=1)
    return glm(y, others, offset=offset + X[:, at] @ np.atleast_1d(value)).fit().deviance


def firth_loss(theta, X, y):
    z = X @ theta
    information = X.T @ (X * (special.expit(z) * special.expit(-z))[:, None])
    return (np.logaddexp(0, z) - y * z).sum() - np.linalg.slogdet(information)[1] / 2


def firth_profile(X, y, at, value, start):
    def loss(others):
        return firth_loss(np.insert(others, at, value), X, y)

    return optimize.minimize(loss, np.delete(start, at), method="BFGS", jac="3-point").fun


@pytest.mark.parametrize("keys", [{}, {"offset": "known"}])
def test_bounds_and_tests_are_likelihood_ratios_in_the_datas_units(tmp_path, keys):
    frame = patients(80)
    offset = np.linspace(-1, 1, 80) * len(keys)
    table, rows = effects(tmp_path, frame.assign(known=offset) if keys else frame, **keys)
    X = matrix(frame)
    peer = glm(frame.y, X, offset=offset).fit(tol=1e-14)
    assert list(rows) == ["intercept", "age", "smokes", "ward=b", "ward=c"]
    np.testing.assert_allclose(column(table, "estimate"), peer.params, rtol=1e-8)
    np.testing.assert_allclose(column(table, "std_error"), peer.bse, rtol=1e-6)
    for at, row in enumerate(table.estimates):
        low, high, null = (
            deviance_at(X, frame.y, [at], value, offset) - peer.deviance
            for value in (row.low, row.high, 0)
        )
        assert (low, high) == pytest.approx((CHI, CHI), rel=1e-4)
        assert row.p_value == pytest.approx(stats.chi2.sf(null, 1), rel=1e-6)
    ward, without = table.tests[-1], deviance_at(X, frame.y, [3, 4], [0, 0], offset)
    assert (ward.term, ward.df, ward.statistic) == (
        "ward",
        2,
        pytest.approx(without - peer.deviance),
    )
    assert (rows["ward=c"].level, rows["ward=c"].reference) == ("c", "a")
    assert table.method == "profile"


@pytest.mark.parametrize("choice", ["ml", "firth"])
def test_counts_and_trials_equal_their_expanded_rows(tmp_path, choice):
    frame = patients().assign(age=lambda table: (table.age // 15).clip(2, 4))
    cells = frame.groupby(["age", "smokes", "ward"], as_index=False).y
    counted = frame.groupby(list(frame), as_index=False).size()
    expected = effects(tmp_path, frame, choice)[0]
    for found, _ in (
        effects(tmp_path, counted, choice, count="size"),
        effects(tmp_path, cells.agg(y="sum", n="size"), choice, trials="n"),
    ):
        for field in ("estimate", "std_error", "low", "high", "p_value"):
            np.testing.assert_allclose(column(found, field), column(expected, field), rtol=1e-5)


@given(st.lists(st.integers(0, 30), min_size=4, max_size=4).filter(lambda n: min(n[1:]) > 0))
def test_firth_adds_a_half_to_each_cell_of_a_two_by_two_table(tmp_path, cells):
    frame = pd.DataFrame({"x": [1, 1, 0, 0], "y": [0, 1, 0, 1], "n": cells})
    a, b, c, d = np.add(cells, 0.5)
    found = effects(tmp_path, frame, "firth", count="n")[1]["x"]
    assert found.estimate == pytest.approx(math.log(b * c / (a * d)), abs=1e-6)
    assert found.low < found.estimate < found.high


def test_a_separating_flag_gets_firths_profile(tmp_path):
    frame = patients(60).assign(age=lambda table: table.age / 10 - 5)
    frame.insert(2, "rare", frame.y * (frame.index < 12))
    table, rows = effects(tmp_path, frame)
    assert table.method == "firth" and table.notes[0].startswith("`rare` can separate")
    X, y, theta = matrix(frame, frame.rare), frame.y.to_numpy(), column(table, "estimate")
    best = optimize.minimize(firth_loss, 0 * theta, (X, y), "BFGS", "3-point")
    np.testing.assert_allclose(theta, best.x, atol=1e-4)
    for at, row in ((1, rows["age"]), (3, rows["rare"])):
        low, high, null = (
            2 * (firth_profile(X, y, at, value, theta) - best.fun)
            for value in (row.low, row.high, 0)
        )
        assert (low, high) == pytest.approx((CHI, CHI), rel=1e-4)
        assert row.p_value == pytest.approx(stats.chi2.sf(null, 1), rel=1e-4)


def test_firths_interval_takes_in_a_steeper_valley(tmp_path):
    """Each θ that loses under 1.92 must lie within the bounds, wherever a search finds it."""
    x = np.random.default_rng(25).lognormal(size=(20, 2))
    X, y = np.column_stack([np.ones(20), x]), (x[:, 0] > x[:, 1]) * 1
    table, _ = effects(tmp_path, pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": y}))
    theta, high = column(table, "estimate"), table.estimates[1].high
    starts = theta * np.c_[1:9]
    inside, outside = (
        2 * (min(firth_profile(X, y, 1, at, each) for each in starts) - firth_loss(theta, X, y))
        for at in (high * 0.99, high * 1.01)
    )
    assert inside < CHI < outside


def test_an_outlier_does_not_hold_firths_fit_at_zero(tmp_path):
    x = np.r_[np.linspace(-2, 2, 40), 9999]
    X, y = np.column_stack([np.ones(41), x]), (x > 0) * 1
    theta = column(effects(tmp_path, pd.DataFrame({"x": x, "y": y}))[0], "estimate")
    lowest = min(firth_loss(np.array([0, slope]), X, y) for slope in np.geomspace(1e-5, 50, 200))
    assert firth_loss(theta, X, y) <= lowest


def test_without_firth_the_other_terms_keep_their_limits(tmp_path):
    frame = patients()
    frame.loc[frame.ward == "c", "y"] = 0
    table, rows = effects(tmp_path, frame, "ml")
    rest = frame[frame.ward != "c"]
    peer = glm(rest.y, matrix(rest)[:, :4]).fit(tol=1e-14)
    np.testing.assert_allclose(column(table, "std_error")[:4], peer.bse, rtol=1e-6)
    assert rows["ward=c"].odds_ratios() == (None, None, None) and rows["age"].low is not None
    gain = deviance_at(matrix(frame), frame.y, [3, 4], [0, 0]) - peer.deviance
    assert table.tests[-1].statistic == pytest.approx(gain)


@pytest.mark.parametrize(
    ("word", "reference"), [("", "x"), ("NA", "x"), ("?", "x"), ("null", "x"), ("None", "None")]
)
def test_a_gap_is_not_the_reference(tmp_path, word, reference):
    frame = patients()
    frame["ward"] = frame.ward.map({"a": word, "b": "x", "c": "y"})
    assert effects(tmp_path, frame)[1]["ward=y"].reference == reference


def test_a_reference_level_that_separates_is_named(tmp_path):
    frame = patients()
    frame.loc[frame.ward == "a", "y"] = 0
    table, _ = effects(tmp_path, frame, "ml")
    assert table.notes[0].startswith("`ward=a` can separate")
    assert [row.term for row in table.estimates if row.estimate] == ["age", "smokes"]
    assert "Set `reference`" in table.notes[1] and len(effects(tmp_path, frame)[0].notes) == 1


def sandwich(X, y, weights, units, jackknife=False):
    """By the definitions, one unit at a time."""
    fit = glm(y, X, var_weights=weights).fit(tol=1e-14)
    scores = X * (weights * (y - fit.mu))[:, None]
    roots = X * np.sqrt(weights * fit.mu * (1 - fit.mu))[:, None]
    steps = []
    for unit in np.unique(units):
        rest = roots[units != unit] if jackknife else roots
        steps.append(np.linalg.solve(rest.T @ rest, scores[units == unit].sum(axis=0)))
    factor = (1 - 1 / len(steps)) ** (1 if jackknife else -1)
    return fit.params, factor * np.array(steps).T @ steps


@pytest.mark.parametrize(
    ("groups", "spread", "method"),
    [
        (50, 0, "robust"),
        (49, 0, "jackknife"),
        (0, 0.3, "robust"),
        (0, 1.2, "jackknife"),
        (60, 1.2, "jackknife"),
    ],
)
def test_groups_and_weights_get_robust_errors_in_both_tables(tmp_path, groups, spread, method):
    frame = patients()
    units = np.arange(300) % (groups or 300)
    weights = np.random.default_rng(1).lognormal(0, spread, 300)
    extra = {"group": units} if groups else {}
    extra |= {"weight": weights * 1000} if spread else {}
    study = Study(tmp_path, frame.assign(**extra), standardize=False, **{x: x for x in extra})
    table = find_effects(study.recipe, study.rows).table
    is_few = method == "jackknife"
    theta, covariance = sandwich(matrix(frame), frame.y.to_numpy(), weights, units, is_few)
    df = min(groups or 300, weights.sum() ** 2 / (weights**2).sum()) - 1
    law, errors = stats.t(df) if is_few else stats.norm(), np.sqrt(covariance.diagonal())
    expected = errors, theta + law.ppf(0.975) * errors, 2 * law.sf(abs(theta / errors))
    assert table.method == method
    found = [column(table, field) for field in ("std_error", "high", "p_value")]
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    coefficients = [
        (x.std_error, x.ci_high, x.p_value) for x in coefficient_rows(study.assessment(0))
    ]
    np.testing.assert_allclose(np.transpose(coefficients), expected, rtol=1e-3)
    wald = theta[3:] @ np.linalg.solve(covariance[3:, 3:], theta[3:])
    p_value = (
        stats.f.sf(wald * (df - 1) / (2 * df), 2, df - 1) if is_few else stats.chi2.sf(wald, 2)
    )
    assert (table.tests[-1].statistic, table.tests[-1].p_value) == pytest.approx((wald, p_value))


def test_rows_pasted_five_times_are_no_surer(tmp_path):
    frame = patients()
    table, _ = effects(tmp_path, pd.concat([frame] * 5))
    peer = glm(frame.y, matrix(frame)).fit(cov_type="HC0", tol=1e-14)
    np.testing.assert_allclose(column(table, "std_error"), peer.bse * (300 / 299) ** 0.5, rtol=1e-6)


def test_noise_in_many_terms_and_few_groups_is_not_found_significant(tmp_path):
    rng, group = np.random.default_rng(0), np.repeat(np.arange(60), 5)
    noise = pd.DataFrame(rng.normal(size=(60, 25))[group] + rng.normal(0, 0.3, (300, 25)))
    table, _ = effects(tmp_path, noise.add_prefix("x").assign(g=group, y=group % 2), group="g")
    assert table.method == "jackknife" and (column(table, "p_value") < 0.05).sum() <= 3


@pytest.mark.parametrize(
    ("terms", "within", "method"), [(7, 0.1, "jackknife"), (6, 0, "robust"), (7, 2, "robust")]
)
def test_a_term_that_is_constant_in_groups_needs_ten_of_them(tmp_path, terms, within, method):
    rng, group = np.random.default_rng(0), np.repeat(np.arange(60), 4)
    X = rng.normal(size=(60, terms))[group] + within * rng.normal(size=(240, terms))
    frame = pd.DataFrame(X).add_prefix("x").assign(g=group, y=rng.integers(2, size=240))
    assert effects(tmp_path, frame, group="g")[0].method == method


def test_under_ten_groups_give_estimates_alone(tmp_path):
    table, _ = effects(tmp_path, patients().assign(g=np.arange(300) % 9), group="g")
    assert np.isfinite(column(table, "estimate")).all() and "9 groups" in table.description
    assert np.isnan([column(table, each) for each in ("std_error", "low", "p_value")]).all()
    assert {test.p_value for test in table.tests} == {None}


@pytest.mark.parametrize("groups", [20, 60])
def test_a_term_that_rests_on_one_group_has_no_interval(tmp_path, groups):
    frame = patients(900).assign(g=np.arange(900) % groups, own=lambda table: (table.g == 3) * 1)
    table, rows = effects(tmp_path, frame, group="g")
    assert [row.term for row in table.estimates if row.low is None] == ["own"]
    assert "single group" in rows["own"].note


def test_separation_among_groups_leaves_the_others_their_robust_errors(tmp_path):
    frame, units = patients(), np.arange(300) % 60
    frame.insert(2, "rare", frame.y * (frame.index < 12))
    study = Study(tmp_path, frame.assign(g=units), standardize=False, group="g")
    rest = frame[frame.rare == 0]
    covariance = sandwich(matrix(rest), rest.y.to_numpy(), np.ones(len(rest)), units[rest.index])[1]
    expected = np.insert(np.sqrt(covariance.diagonal()), 3, np.nan)
    table = find_effects(study.recipe, study.rows).table
    np.testing.assert_allclose(column(table, "std_error"), expected, rtol=1e-6)
    in_coefficients = np.array(study.assessment(0).coefficients.std_errors, float)
    np.testing.assert_allclose(in_coefficients, expected, rtol=1e-5)
    firth = find_effects(study.recipe, study.rows, "firth").table.estimates[3]
    assert firth.estimate > 0 and firth.low is None


def test_a_redundant_term_is_named_and_the_rest_keep_their_errors(tmp_path):
    frame = patients()
    study = Study(tmp_path, frame.assign(months=frame.age * 12, one=1), standardize=False)
    table = find_effects(study.recipe, study.rows).table
    expected = np.insert(glm(frame.y, matrix(frame)).fit(tol=1e-14).bse, [3, 3], np.nan)
    np.testing.assert_allclose(column(table, "std_error"), expected, rtol=1e-6)
    in_coefficients = np.array(study.assessment(0).coefficients.std_errors, float)
    np.testing.assert_allclose(in_coefficients, expected, rtol=1e-5)
    assert "`months`, `one`" in table.notes[0]
    assert [test.term for test in table.tests] == ["age", "smokes", "ward"]


def test_a_category_has_no_test_beside_a_finer_one(tmp_path):
    frame = patients()
    table, _ = effects(tmp_path, frame.assign(room=frame.ward + np.resize(["x", "y"], 300)))
    assert [(test.term, test.df) for test in table.tests[2:]] == [("room", 3)]


def test_per_scales_a_row_and_a_tiny_unit_is_shown_for_a_round_multiple(tmp_path):
    frame = patients()
    plain = effects(tmp_path, frame)[1]["age"]
    scaled = effects(tmp_path, frame, per={"AGE": 10})[1]["age"]
    assert scaled.odds_ratios() == pytest.approx(np.power(plain.odds_ratios(), 10))
    assert (plain.multiple, scaled.per, scaled.p_value) == (1, 10, plain.p_value)
    for factor, multiple in ((1e3, 1e4), (1e-3, 0.01)):
        rows = effects(tmp_path, frame.assign(age=frame.age * factor))[1]
        assert (rows["age"].per, rows["age"].multiple, rows["smokes"].multiple) == (1, multiple, 1)
        assert rows["age"].odds_ratios(multiple) == pytest.approx(scaled.odds_ratios(), rel=1e-5)
    with pytest.raises(InputError, match="`per`: `aeg` is not a numeric feature"):
        effects(tmp_path, frame, per={"aeg": 10})
    table, _ = effects(tmp_path, frame, per={"age": 10}, formula="log(age)")
    assert table.estimates[1].per == 1 and "`per` is not used for `age`" in table.notes[0]


def test_a_term_inside_an_interaction_has_no_test(tmp_path):
    table, rows = effects(tmp_path, patients(), formula="age * smokes + ward")
    assert sorted(test.term for test in table.tests) == ["age:smokes", "ward"]
    assert "interacts" in rows["age"].note and rows["age"].p_value is not None


def test_powers_have_a_joint_test_and_a_curve_but_no_odds_ratio(tmp_path):
    frame = patients()
    study = Study(tmp_path, frame[["age", "ward", "y"]], degree=2)
    found = find_effects(study.recipe, study.rows)
    assert [row.odds_ratio is None for row in effect_rows(found.table)] == [0, 1, 1, 0, 0]
    full, null = (smf.logit(f"y ~ {x}ward", frame).fit(disp=0) for x in ("age + I(age**2) + ", ""))
    test = found.table.tests[0]
    assert (test.term, test.df, test.statistic) == (
        "age",
        2,
        pytest.approx(2 * (full.llf - null.llf)),
    )
    (curve,) = effect_curves(found, study.rows).shapes
    basis = np.power.outer(curve.sides[0].values, [1, 2])
    basis -= np.average(basis, 0, curve.rows)
    np.testing.assert_allclose(curve.log_odds, basis @ full.params[-2:], atol=1e-6)
    variances = (basis @ full.cov_params().to_numpy()[-2:, -2:] * basis).sum(axis=1)
    np.testing.assert_allclose(curve.margins, np.sqrt(CHI * variances), rtol=1e-5)


def test_fewer_rare_cases_than_terms_give_no_p_values(tmp_path):
    table, _ = effects(tmp_path, patients().assign(y=np.arange(300) < 3))
    assert "3 cases, fewer than the 4 terms" in table.notes[-1]
    assert {each.p_value for each in table.estimates + table.tests} == {None}


@pytest.mark.parametrize("choice", ["ml", "firth"])
def test_shortcuts_for_large_tables_are_taken_only_within_one_percent(
    tmp_path, monkeypatch, choice
):
    frame = patients(12_000).assign(rare=(np.arange(12_000) < 30) * 1)
    study = Study(tmp_path, frame)
    exact = find_effects(study.recipe, study.rows, choice).table
    monkeypatch.setattr(ratios, "LARGE", 0)
    quick = find_effects(study.recipe, study.rows, choice).table
    methods = {row.term: row.method for row in quick.estimates}
    assert (methods["smokes"], methods["rare"]) == ("wald", exact.method)
    for field in ("low", "high"):
        reaches = [column(table, field) - column(table, "estimate") for table in (quick, exact)]
        np.testing.assert_allclose(*reaches, rtol=0.01)
    statistics = [[test.statistic for test in table.tests] for table in (quick, exact)]
    np.testing.assert_allclose(*statistics, rtol=0.01)
    with running(1):
        assert find_effects(study.recipe, study.rows, choice).table == quick


def test_firths_costly_refits_stop_early_but_close(tmp_path, monkeypatch):
    frame = patients(100).assign(rare=lambda table: table.y * (table.index < 12))
    exact, _ = effects(tmp_path, frame)
    monkeypatch.setattr(ratios, "COSTLY", 0)
    quick, _ = effects(tmp_path, frame)
    widths = column(exact, "high") - column(exact, "low")
    for field in ("low", "high"):
        assert 0 < max(abs(column(quick, field) - column(exact, field)) / widths) < 0.003
    np.testing.assert_allclose(column(quick, "p_value"), column(exact, "p_value"), rtol=0.01)


def test_firths_budget_goes_to_the_numbers_before_the_levels(tmp_path, monkeypatch):
    monkeypatch.setattr(ratios, "FIRTH_WORK", 4 * 5 * (300 * 5 + 5**2))
    table, rows = effects(tmp_path, patients(), "firth")
    assert [row.term for row in table.estimates if row.method == "wald"] == ["ward=b", "ward=c"]
    assert "too many" in rows["ward=b"].note and "2 terms" in table.description
    assert [(test.p_value is None, test.note) for test in table.tests] == [(False, None)] * 3

    monkeypatch.setattr(ratios, "FIRTH_WORK", 0)
    table, _ = effects(tmp_path, patients(), "firth")
    theta, errors = column(table, "estimate"), column(table, "std_error")
    np.testing.assert_allclose(column(table, "high"), theta + CHI**0.5 * errors)
    np.testing.assert_allclose(column(table, "p_value"), 2 * stats.norm.sf(abs(theta / errors)))
    assert [test.note is None for test in table.tests] == [False, False, True]


def test_a_table_that_cannot_be_made_says_why_and_raises_nothing(tmp_path, monkeypatch):
    def only_note(frame):
        (row,) = effect_rows(effects(tmp_path, frame)[0])
        return row.note

    def fail(*_):
        raise np.linalg.LinAlgError

    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 9))).add_prefix("x")
    assert "9 terms, and 8 rows" in only_note(wide.assign(y=[0, 1] * 4))
    monkeypatch.setattr(analysis, "by_ratios", fail)
    assert "rounding" in only_note(patients())
    monkeypatch.setattr(limits, "EFFECT_TERMS", 3)
    assert "the limit is 3" in only_note(patients())
