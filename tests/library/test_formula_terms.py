"""A formula's columns and fits. Figures marked as R's are from R 4.5's ns, model.matrix and glm."""

import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.interpolate import CubicSpline
from sklearn.linear_model import LogisticRegression

from helpers import ROOT, command
from logitflow import Classifier, InputError, load_model
from logitflow.figures import boundary
from logitflow.figures.points import Points
from logitflow.terms.splines import learn_spline
from modelling import Study, arithmetic_table


def fitted(formula, frame=None, lam=0, **keys):
    frame = arithmetic_table() if frame is None else frame
    return Classifier(formula=formula, lam=lam, **keys).fit(frame.drop(columns="y"), frame.y).model_


def test_splines_are_rs_within_and_beyond_the_data():
    spline = learn_spline(np.arange(1.0, 31) ** 2 % 47, None, 4)
    assert spline.knots == [1, 8.25, 17.5, 27.75, 42]
    rs = [
        [0, 0.215155829034368, -0.58507286842679, 0.36991703939242],
        [0.0048828601841815, -0.086700813238497, 0.23576536933275, -0.14906455609426],
        [0.6576837168737482, 0.034422205934869, 0.20564349655935, -0.13001975911495],
        [0, -1.633331525570801, 0.65204186778025, 1.98128965779055],
    ]
    np.testing.assert_allclose(spline.values(np.array([-5, 3.5, 17, 60])), rs, atol=1e-13)


def test_a_knot_that_ties_put_at_an_end_moves_as_in_r():
    assert learn_spline(np.r_[np.zeros(12), 1:19], None, 4).knots == [0, 0.4375, 3.5, 10.75, 18]


def test_a_column_of_mostly_zeros_gets_knots_among_its_other_values():
    assert learn_spline(np.r_[np.zeros(99), 1:7], None, 3).knots == pytest.approx([0, 2, 4, 6])


@given(st.integers(0, 999), st.integers(1, 9), st.sampled_from([1e-6, 1, 1e9]))
def test_splines_span_the_natural_ones_and_counts_are_repeats(seed, df, unit):
    rng = np.random.default_rng(seed)
    x, counts = (rng.gamma(2, size=60) + 100) * unit, rng.integers(1, 4, 60)
    spline = learn_spline(x, counts, df)
    knots = np.quantile(np.repeat(x, counts), np.linspace(0, 1, df + 1))
    np.testing.assert_allclose(spline.knots, knots, rtol=1e-13)
    natural = CubicSpline(knots, rng.normal(size=df + 1), bc_type="natural")(x)
    columns = np.column_stack([np.ones(60), spline.values(x)])
    np.testing.assert_allclose(columns @ np.linalg.lstsq(columns, natural)[0], natural, atol=1e-8)


@pytest.mark.parametrize(
    ("formula", "rs"),
    [
        ("a:g", "a:g=p a:g=q a:g=r"),
        ("a + a:g", "a a:g=q a:g=r"),
        ("g + a:g", "g=q g=r g=p:a g=q:a g=r:a"),
        ("g:h", "g=p:h=u g=q:h=u g=r:h=u g=p:h=v g=q:h=v g=r:h=v"),
        ("g + g:h", "g=q g=r g=p:h=v g=q:h=v g=r:h=v"),
        ("a:h + g:h", "a:h=u a:h=v h=u:g=q h=v:g=q h=u:g=r h=v:g=r"),
        ("(a + g + h)^2 - g:h", "a g=q g=r h=v a:g=q a:g=r a:h=v"),
    ],
)
def test_categories_are_coded_as_in_r(tmp_path, formula, rs):
    frame = arithmetic_table()
    encoded = Study(tmp_path, frame, standardize=False, formula=formula).encoded
    assert encoded.encoder.names[1:] == rs.split()
    parts = frame[["a"]].join(pd.get_dummies(frame[["g", "h"]], prefix_sep="=", dtype=float))
    by_name = np.transpose([parts[name.split(":")].prod(axis=1) for name in rs.split()])
    np.testing.assert_array_equal(encoded.design.dense()[:, 1:], by_name)
    inputs = encoded.encoder.inputs(Study(tmp_path, frame, formula=formula).rows.columns)
    exported = [column for term in encoded.encoder.terms for column in term.exported(inputs)]
    np.testing.assert_array_equal(np.transpose(exported), by_name)


def test_a_fit_is_rs():
    rs = [0.305149729415356, 0.866884941041125, 0.4323684431466, 1.539543653488942]
    rs += [-0.075529000928425, -0.556084934414875, -0.219354940812967]
    rs += [1.206519656354424, 0.963398078042088]
    np.testing.assert_allclose(fitted("y ~ ns(A, 3) + g * H").theta, rs, atol=1e-6)


FACTORS = st.sampled_from(["a", "log(b)", "poly(a, 2)", "spline(b, 2)", "g", "h"])
FORMULAS = st.lists(st.lists(FACTORS, min_size=1, max_size=3).map(":".join), min_size=1, max_size=4)


@given(FORMULAS.map(" + ".join))
def test_standardize_does_not_change_what_can_be_fitted(tmp_path_factory, formula):
    study = Study(tmp_path_factory.getbasetemp(), arithmetic_table(), formula=formula)
    raw = Study(
        tmp_path_factory.getbasetemp(), arithmetic_table(), standardize=False, formula=formula
    )
    ours, theirs = study.encoded.design.dense(), raw.encoded.design.dense()
    theirs /= np.abs(theirs).max(axis=0)
    for one, other in ((ours, theirs), (theirs, ours)):
        np.testing.assert_allclose(one @ np.linalg.lstsq(one, other)[0], other, atol=1e-6)
    theta = np.cos(np.arange(ours.shape[1]))
    scores = study.encoded.encoder.log_odds(theta, study.rows.columns)
    np.testing.assert_allclose(scores, ours @ theta, atol=1e-9)


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_a_penalty_acts_on_products_of_standardised_columns(l1_ratio):
    frame = arithmetic_table()
    a, b = ((x - x.mean()) / x.std(ddof=0) for x in (frame.a, np.log(frame.b)))
    v = frame.h == "v"
    peer = LogisticRegression(C=1 / 2, l1_ratio=l1_ratio, solver="saga", tol=1e-10, max_iter=9999)
    peer.fit(np.column_stack([a, b, v, a * b, a * v]), frame.y)
    model = fitted("a * (log(b) + h)", lam=2, l1_ratio=l1_ratio, standardize=True)
    np.testing.assert_allclose(model.theta[1:], peer.coef_[0], atol=1e-5)


def test_each_fold_learns_its_own_knots_fills_and_levels(tmp_path):
    frame = arithmetic_table()
    frame.loc[::9, "b"], frame.loc[5, "g"] = np.nan, "rare"
    formula = "spline(a, 3) + log(b) * g"
    study = Study(tmp_path, frame, formula=formula)
    folds = zip(study.held_out > 0, study.fold_encoders(), study.validation().folds, strict=True)
    for held, encoder, scores in folds:
        knots = frame.a[~held].quantile([0, 1 / 3, 2 / 3, 1])
        np.testing.assert_allclose(encoder.terms[0].factors[0].spline.knots, knots)
        alone = (
            fitted(formula, frame[~held], lam=1, standardize=True).score(frame[held]).probability
        )
        loss = -np.log(np.where(frame.y[held], alone, 1 - alone)).mean()
        assert scores.log_loss == pytest.approx(loss, rel=1e-6)


def test_rows_unlike_the_training_rows():
    frame = arithmetic_table().query("not (g == 'r' and h == 'v')")
    model = fitted("log(a) * g + g * h", frame, lam=1)
    new = pd.DataFrame(
        {"a": [2, 2, 2, 2, 0, np.nan, 2], "g": [*"pqrspp", "r"], "h": [*"uuuuuu", "v"]}
    )
    scored = model.score(new, explain=True)
    shares = frame.g.value_counts(normalize=True).sort_index()
    assert scored.log_odds[3] == pytest.approx(scored.log_odds[:3] @ shares.to_numpy())
    assert scored.probability.isna().tolist() == [False] * 4 + [True, False, False]
    assert scored.note[3:].tolist() == [
        "g is `s`, unseen in training: given the column's average effect",
        "log(a) needs a value above 0: not scored",
        f"a is empty: filled with {np.exp(np.log(frame.a).mean()):.6g}",
        "no training row has this combination of g and h",
    ]


def test_explaining_a_product_without_its_parts():
    scored = fitted("a:b:g").score(arithmetic_table(), explain=True)
    assert set(scored.term_1) | set(scored.term_2) | set(scored.term_3) == {"a", "b", "g"}
    np.testing.assert_allclose(scored.baseline + 3 * scored.contribution_1, scored.log_odds)


def test_only_the_named_columns_are_read(tmp_path):
    frame = arithmetic_table().assign(b=np.nan, k=np.arange(240) % 4)
    for formula in ("a + factor(k)", ". - b - g - h - k + factor(k)"):
        study = Study(tmp_path, frame, missing=None, formula=formula)
        assert len(study.rows) == 240
        assert study.encoded.encoder.names[1:] == ["a", "k=1", "k=2", "k=3"]


def test_a_dot_leaves_out_the_label_and_identifiers():
    frame = arithmetic_table().assign(customer_id=np.arange(240))
    with pytest.warns(UserWarning, match="Left out `customer_id`"):
        model = Classifier(formula="y ~ . * h").fit(frame, frame.y).model_
    assert model.features == ["a", "b", "g", "h"]


@pytest.mark.parametrize(
    ("formula", "level", "reference"),
    [("g * h", "r:v", None), ("g + g:h", "r:v", "r:u"), ("a * g", "r", "p")],
)
def test_a_ratio_of_odds_ratios_has_no_reference(formula, level, reference):
    meaning = fitted(formula).encoder.terms[-1].meanings()[-1]
    assert (meaning.level, meaning.reference) == (level, reference)


def test_references():
    model = fitted("a * g", reference={"g": "q", "h": "v"})  # as `like` may pass one on
    assert model.terms[1:] == ["a", "g=p", "g=r", "a:g=p", "a:g=r"]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("log(zero)", r"data row 8: `zero` is 0, but log\(zero\) needs a value above 0"),
        ("sqrt(minus)", r"data row 8: `minus` is -1, but sqrt\(minus\) needs a value of 0 or"),
        ("a + zeor", r"no column `zeor` \(`formula`\). Did you mean `zero`"),
        (". - zeor", "no column `zeor`"),
        ("a + y", "`y` is under both `formula` and `label`"),
        ("log(g)", "needs numbers, but `g` is a category"),
        ("zero + factor(zero):a", "Write it one way"),
        ("factor(a):factor(b):g", "`a:b:g` alone 26,967"),
        ("poly(b, 90)", r"`poly\(b, 90\)` exceeds"),
    ],
)
def test_refusals(tmp_path, formula, message):
    frame = arithmetic_table().assign(
        zero=1.0 * (np.arange(240) != 7), minus=lambda made: 2 * made.zero - 1
    )
    with pytest.raises(InputError, match=message):
        Study(tmp_path, frame, standardize=False, formula=formula)


def test_a_test_row_without_a_log_is_refused(tmp_path):
    arithmetic_table()[:9].assign(a=[1.5, 2.5, -3, *range(4, 10)]).to_csv(
        tmp_path / "test.csv", index=False
    )
    with pytest.raises(InputError, match=r"test\.csv, data row 3: `a` is -3"):
        Study(tmp_path, arithmetic_table(), formula="log(a)", test_file=str(tmp_path / "test.csv"))


def test_a_saved_model_is_data_and_needs_no_parser(tmp_path):
    model, path = fitted("spline(log(a), 3) * h + g:sqrt(b)"), tmp_path / "model.json"
    model.save(path)
    arithmetic_table().to_csv(tmp_path / "new.csv", index=False)
    np.testing.assert_array_equal(
        load_model(path).predict_proba(arithmetic_table()), model.predict_proba(arithmetic_table())
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT / "lib"), "PYTHONPROFILEIMPORTTIME": "1"}
    run = command("logitflow", "predict", path, tmp_path / "new.csv", env=environment)
    assert run.returncode == 0 and "logitflow.terms.products" in run.stderr
    assert "formulaic" not in run.stderr and "scipy.interpolate" not in run.stderr
    path.write_text(path.read_text().replace('"sqrt"', '"exec"'))
    with pytest.raises(InputError, match="Invalid enum value 'exec'"):
        load_model(path)


def test_no_boundary_is_drawn_where_a_log_ends(tmp_path):
    frame = arithmetic_table().assign(a=lambda made: made.a - 0.9, y=lambda made: 1 - made.y)
    study = Study(tmp_path, frame, formula="log(a) + log(b)")
    model, axes = study.model(), Figure().subplots()
    legend = boundary._plane(axes, Points("d", study.rows, study.data), [model], 1.0)
    line = pd.DataFrame(np.vstack(legend[-1][0].get_segments()), columns=["a", "b"])
    assert axes.get_xlim()[0] < 0
    np.testing.assert_allclose(model.predict_proba(line), 0.5, atol=0.01)


def test_standardised_coefficients_say_their_unit(tmp_path):
    study = Study(tmp_path, arithmetic_table(), formula="log(a):g")
    assert "per standard deviation" in study.assessment().units


@pytest.mark.parametrize(("g", "h"), ["pu", "pv", "qu", "rv"])
def test_the_combination_that_separates_is_named(tmp_path, g, h):
    frame = arithmetic_table()
    frame.loc[(frame.g == g) & (frame.h == h), "y"] = 1
    model = Study(tmp_path, frame, formula="a + g * h").model(0.0)
    assert model.saved.separating_terms == (f"g={g}:h={h}",)


def test_a_constant_has_no_curve_and_a_single_level_no_column():
    frame = arithmetic_table().assign(same=3.0, one="x")
    model = fitted("a * one + spline(same, 2)", frame, lam=1)
    np.testing.assert_allclose(model.theta, [*fitted("a", lam=1).theta, 0, 0], atol=1e-6)


def test_a_thinly_filled_interaction_is_found_to_separate_or_refused_at_once(tmp_path):
    def study(levels, rows):
        rng = np.random.default_rng(2)
        frame = pd.DataFrame({name: rng.integers(0, levels, rows) for name in "gh"})
        frame["y"] = rng.integers(0, 2, rows)
        return Study(tmp_path, frame, formula="factor(g) * factor(h)", group="false")

    assert study(30, 4500).model(0.0).status == "separated"
    wide = study(60, 9000)
    assert wide.model(1.0).status == "converged"
    with pytest.raises(InputError, match=r"`g:h` has 3,481 columns.*take 0 out of `lambdas`"):
        wide.model(0.0)
