"""Encoding: what becomes of each kind of column, in the full fit and in the folds."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import yaml
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import PolynomialFeatures

from logitflow import InputError, limits
from logitflow.commands.init import init
from logitflow.data.columns import Columns
from logitflow.data.observations import Observations
from logitflow.data.variety import variety_of
from logitflow.evaluation.folds import without
from logitflow.terms.designs import encode, share
from logitflow.terms.polynomial import count_terms, monomials, term_names
from logitflow.terms.recipe import Recipe
from modelling import Study, draw


def observations(numbers, codes, levels, label, count=None):
    columns = Columns(np.array(numbers, float), np.array(codes), levels)
    return Observations(np.arange(len(label)), np.array(label), columns, count)


@given(st.integers(1, 5), st.integers(1, 4), st.sets(st.integers(0, 4)))
def test_the_map_is_scikit_learns_without_the_powers_of_linear_columns(columns, degree, linear):
    linear = {at for at in linear if at < columns}
    raw = np.random.default_rng(0).normal(size=(4, columns))
    peer = PolynomialFeatures(degree, include_bias=False).fit(raw)
    kept = (peer.powers_[:, sorted(linear)] <= 1).all(axis=1)
    np.testing.assert_allclose(monomials(raw, degree, linear), peer.transform(raw)[:, kept])
    assert count_terms(columns, degree, len(linear)) == kept.sum()
    names = term_names([f"x{at}" for at in range(columns)], degree, linear)
    assert names == [name.replace(" ", "*") for name in peer.get_feature_names_out()[kept]]


def test_terms_are_learned_from_counted_rows_alone():
    rows = observations(
        [[1], [np.nan], [4], [2], [100]],
        [[0], [1], [1], [1], [2]],
        [["a", "b", "c"]],
        [0, 1, 0, 1, 1],
        np.array([2, 1, 1, 1, 0]),
    )
    encoder = Recipe(["x"], ["kind"], 2, True, True, {"kind": "B"}).learn(rows)
    filled = pd.Series([1, 1, 2, 4, 2])
    z = (np.array([1, 2, 4, 2, 100]) - filled.mean()) / filled.std(ddof=0)
    assert encoder.names == ["intercept", "x", "x^2", "kind=a"]
    np.testing.assert_allclose(
        encode(encoder, rows.columns).design.dense()[:, 1:], np.c_[z, z**2, [1, 0, 0, 0, 0]]
    )


def mixed_rows(seed, gaps):
    rng = np.random.default_rng(seed)
    size = 60
    numbers = np.c_[
        rng.normal(50, 9, size),
        rng.exponential(size=size),
        rng.choice([3, 7], size),
        np.r_[1, 2, np.zeros(size - 2)],  # some folds see two values, or one
        np.full(size, 0.3),
    ]
    numbers[rng.random(numbers.shape) < gaps] = np.nan
    codes = np.c_[rng.integers(0, 25, size), rng.integers(0, 2, size)]
    levels = [[f"level {at}" for at in range(25)], ["u", "v"]]
    return observations(numbers, codes, levels, rng.integers(0, 2, size)), rng.permutation(size) % 4


@given(st.integers(0, 10_000), st.integers(1, 3), st.booleans(), st.sampled_from([0, 0.02, 0.2]))
def test_a_folds_shared_design_is_the_one_it_would_compute(seed, degree, standardize, gaps):
    rows, fold = mixed_rows(seed, gaps)
    recipe = Recipe(list("abcde"), ["f", "g"], degree, standardize, impute=True)
    full = encode(recipe.learn(rows), rows.columns)
    encoders = [recipe.learn(without(rows, fold == at)) for at in range(4)]
    whole, designs = share(full, encoders, rows.columns)
    np.testing.assert_array_equal(whole.dense(), full.design.dense())
    for encoder, design in zip(encoders, designs, strict=True):
        only_flag_here = (
            encoder.terms[0].columns[3].variety != full.encoder.terms[0].columns[3].variety
        )
        assert design is not None or degree > 1 or (standardize and only_flag_here)
        if design is not None:
            assert design.blocks is whole.blocks
            own = encode(encoder, rows.columns).design.dense()
            np.testing.assert_allclose(design.dense(), own, rtol=1e-11, atol=1e-11)
            flags = np.isin(own, [0, 1]).all(axis=0)  # the proof of a separation needs these exact
            np.testing.assert_array_equal(design.dense()[:, flags], own[:, flags])


@pytest.mark.parametrize("standardize", [True, False])
def test_only_the_fold_that_holds_out_an_outlier_needs_its_own_matrix(standardize):
    x = np.r_[1e12, np.nan, np.random.default_rng(0).normal(size=98)]
    rows = observations(x[:, None], np.empty((100, 0), int), [], np.arange(100) // 4 % 2)
    recipe = Recipe(["x"], [], 1, standardize, impute=True)
    encoders = [recipe.learn(without(rows, np.arange(100) % 4 == at)) for at in range(4)]
    designs = share(encode(recipe.learn(rows), rows.columns), encoders, rows.columns)[1]
    assert [design is None for design in designs] == [True, False, False, False]


def smokers(seed=0, size=400):
    rng = np.random.default_rng(seed)
    smokes, weight = (rng.random(size) < 0.25).astype(int), rng.normal(70, 9, size).round(1)
    return pd.DataFrame({"kg": weight, "smokes": smokes, "y": draw(rng, smokes + weight / 20 - 4)})


@pytest.mark.parametrize("values", [(0, 1), (1, 2), (-1, 1), (0.0, 2.5e-7)])
@pytest.mark.parametrize("gaps", [0, 2, 40])
def test_two_values_give_what_two_words_give(tmp_path, values, gaps):
    table = smokers()

    def study(pair):
        spelled = table.smokes.map(dict(enumerate(pair))).mask(table.index < gaps)
        return Study(tmp_path, table.assign(smokes=spelled))

    numbers, words = study(values), study(("no", "yes"))
    np.testing.assert_allclose(numbers.model(3).theta, words.model(3).theta, atol=1e-6)
    assert numbers.validation(3).metrics.log_loss == pytest.approx(
        words.validation(3).metrics.log_loss, abs=1e-7
    )


def test_a_flags_odds_ratio_is_the_textbooks_and_it_is_not_squared(tmp_path):
    table = smokers()
    peer = sm.Logit(table.y, sm.add_constant(table[["kg", "smokes"]])).fit(disp=False)
    found = Study(tmp_path, table).assessment(0)
    assert found.coefficients.estimates[2] == pytest.approx(peer.params.smokes, rel=1e-5)
    assert found.coefficients.std_errors[2] == pytest.approx(peer.bse.smokes, rel=1e-5)
    assert "`smokes`), they compare high with low" in found.units
    curved = Study(tmp_path, table, degree=2).model(0)
    assert curved.terms == ["intercept", "kg", "smokes", "kg^2", "kg*smokes"]
    assert not curved.saved.redundant_terms


@pytest.mark.parametrize(
    ("values", "variety"),
    [
        ([0.3, 0.1 + 0.2], "constant"),
        ([100, 99.9999999999999, 100.000000000001], "constant"),
        ([-7e20, np.nextafter(-7e20, 0)], "constant"),
        ([0, 0.1 + 0.2 - 0.3, 0.3 - 0.1 - 0.2, -1.11022302462516e-16], "constant"),
        ([np.float32(0.3), np.nextafter(np.float32(0.3), np.float32(1))], "constant"),
        ([0, 5.55112e-17, -2.77556e-17, 1.11022e-16], "constant"),
        ([0.3, 0.1 + 0.2, 0.6], "two_values"),
        ([1e15, 1e15 + 1], "two_values"),
        ([1e15, 1e15 + 1, 1e15 + 2], "many"),
        ([1.6e-19, 3.2e-19, 4.8e-19], "many"),
        ([1e9 + 0.1, 1e9 + 0.2, 1e9 + 0.4], "many"),
        ([0, 0.1 + 0.2 - 0.3, 1, 0.1 * 3 / 0.3], "two_values"),
        ([41.5, 78.2, 60.0, 9e20], "many"),
        ([0] * 200 + [1, 2], "many"),
    ],
)
def test_rounding_is_told_from_small_differences(values, variety):
    assert variety_of(np.array(values, float)) == variety


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("lam", [0, 1])
def test_rounding_that_follows_the_label_is_not_fitted(tmp_path, standardize, lam):
    table = smokers(size=120)
    noisy = table.assign(ratio=np.where(table.y, 0.1 + 0.2, 0.3))
    plain, study = (Study(tmp_path, each, standardize=standardize) for each in (table, noisy))
    np.testing.assert_allclose(study.model(lam).theta, [*plain.model(lam).theta, 0], atol=1e-5)
    assert study.validation(lam).metrics.auc == pytest.approx(plain.validation(lam).metrics.auc)
    assert "`ratio` is constant" in study.assessment(lam).term_notes[0]
    assert not study.data.numeric[-1].gives_away_label


def test_gaps_that_follow_the_label_are_fitted(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 400)
    income = np.where(rng.random(400) < np.where(y, 0.55, 0.05), np.nan, rng.normal(40, 9, 400))
    study = Study(tmp_path, pd.DataFrame({"income": income, "y": y}))
    assert study.validation().metrics.auc > 0.68
    model = study.model(0)
    assert model.terms == ["intercept", "income", "income=(empty)"]
    # A level of its own is fitted with its own share of positives.
    assert model.predict_proba({"income": [None]})[0] == pytest.approx(y[np.isnan(income)].mean())


def test_a_stray_gap_or_a_repeated_pattern_does_not_cost_the_standard_errors(tmp_path):
    table = smokers().assign(
        **{name: np.random.default_rng(ord(name)).normal(size=400) for name in "ab"}
    )
    table.loc[7, "kg"] = table.loc[20:50, ["a", "b"]] = np.nan
    found = Study(tmp_path, table).assessment(0)
    assert [term for term in found.coefficients.terms if "empty" in term] == ["a=(empty)"]
    assert found.coefficients.std_errors


def test_levels_that_differ_in_case_stay_apart_in_a_saved_model(tmp_path):
    rng = np.random.default_rng(0)
    gene = rng.choice(["AA", "Aa", "aa"], 300)
    table = pd.DataFrame({"gene": gene, "y": draw(rng, 2.0 * (gene == "aa") - 2 * (gene == "AA"))})
    shares = table.groupby("gene").y.mean()
    model = Study(tmp_path, table).model(0)
    np.testing.assert_allclose(model.predict_proba({"gene": shares.index}), shares, rtol=1e-5)


def test_a_large_category_takes_no_matrix(tmp_path):
    rng = np.random.default_rng(0)
    size, levels = 30_000, 3_000
    shop = rng.integers(0, levels, size)
    table = pd.DataFrame({"x": rng.normal(size=size), "shop": [f"s{each}" for each in shop]})
    study = Study(
        tmp_path,
        table.assign(y=draw(rng, rng.normal(size=levels)[shop] + table.x)),
        categorical=["shop"],
    )
    tracemalloc.start()
    validation = study.validation()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert validation.status == "converged"
    assert peak < size * levels  # a byte for each indicator


def test_too_many_terms_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "ALL_TERMS", 20)
    with pytest.raises(InputError, match="limit is 20"):
        Recipe(list("abcde"), ["f", "g"]).learn(mixed_rows(0, 0)[0])


@pytest.mark.parametrize(("levels", "columns"), [(51, 50), (52, 1)])
def test_a_large_category_is_exported_as_its_levels(levels, columns):
    names, codes = [f"level {at}" for at in range(levels)], np.arange(2 * levels) % levels
    rows = observations(np.empty((len(codes), 0)), codes[:, None], [names], codes % 2)
    encoder = Recipe([], ["c"]).learn(rows)
    (term,), words = encoder.terms, pd.Series(pd.Categorical.from_codes(codes, names), name="c")
    exported = np.column_stack(term.exported(encoder.inputs(rows.columns)))
    expected = pd.get_dummies(words, "c", "=", drop_first=True) if columns > 1 else words.to_frame()
    assert term.exported_names == list(expected)
    assert exported.tolist() == expected.to_numpy().tolist()


@pytest.mark.parametrize(("levels", "smallest"), [(20, 0), (2_100, 0.01)])
def test_init_leaves_out_a_slow_fit_without_a_penalty(tmp_path, levels, smallest):
    rng = np.random.default_rng(0)
    shops = [f"s{at % levels}" for at in range(4_200)]
    table = pd.DataFrame(
        {"shop": shops, "x": rng.normal(size=4_200), "y": rng.integers(0, 2, 4_200)}
    )
    table.to_csv(tmp_path / "t.csv", index=False)
    init(tmp_path / "t.csv", tmp_path / "project", label="y", categorical=["shop"])
    assert yaml.safe_load((tmp_path / "project/config.yaml").read_bytes())["lambdas"][0] == smallest
