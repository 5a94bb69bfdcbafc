"""`offset`, `trials` and `weight`, from a table to its fits, folds and predictions."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.metrics import log_loss, roc_auc_score

from logitflow import Classifier, load_model
from logitflow.errors import InputError
from logitflow.inference.table import find_effects
from modelling import Study, draw


def exposed(seed=0, rows=400):
    rng = np.random.default_rng(seed)
    x, known = rng.normal(size=(2, rows))
    known = 1.5 * known + 0.5 * x - 3
    return pd.DataFrame({"x": x, "known": known, "y": draw(rng, 3 + x + known)})


def doses(seed=0, rows=30):
    rng = np.random.default_rng(seed)
    dose, n = rng.normal(size=rows).round(3), rng.integers(1, 12, rows)
    sex = rng.choice(["f", "m"], rows)
    return pd.DataFrame({"dose": dose, "sex": sex, "n": n, "y": rng.binomial(n, expit(2 * dose))})


def glm(y, X, **keys):
    return sm.GLM(y, sm.add_constant(X), sm.families.Binomial(), **keys).fit(tol=1e-13)


def test_an_offset_is_in_the_fit_and_in_every_prediction(tmp_path):
    frame, new = exposed(), exposed(1, 20)
    theirs = glm(frame.y, frame[["x"]], offset=frame.known)
    Study(tmp_path, frame, standardize=False, offset="known").model(0).save(tmp_path / "m.json")
    model = load_model(tmp_path / "m.json")
    assert model.theta == pytest.approx(theirs.params.to_numpy(), rel=1e-5)
    expected = theirs.predict(sm.add_constant(new[["x"]]), offset=new.known).to_numpy()
    assert model.predict_proba(new) == pytest.approx(expected, rel=1e-5)
    parts = model.score(new, explain=True)
    total = parts.baseline + parts.offset + parts.contribution_1 + parts.rest
    assert total.to_numpy() == pytest.approx(logit(expected), abs=1e-5)

    new.loc[2, "known"] = np.nan
    scored = model.score(new)
    assert np.flatnonzero(scored.probability.isna()).tolist() == [2]
    assert scored.note[2] == "known is empty: not scored"
    with pytest.raises(InputError, match="no column `known`"):
        model.score(new[["x"]])


@pytest.mark.parametrize("keys", [{}, {"weight": "w"}])
def test_folds_are_fitted_and_scored_with_the_offset(tmp_path, keys):
    frame = exposed()
    weights = np.random.default_rng(1).uniform(0.2, 3, len(frame)) if keys else np.ones(len(frame))
    study = Study(tmp_path, frame.assign(w=weights) if keys else frame, offset="known", **keys)
    found, probability = study.validation(0), np.empty(len(frame))
    for held, fold in zip(study.held_out > 0, found.folds, strict=True):
        kept = frame[~held]
        a, b = glm(kept.y, kept[["x"]], offset=kept.known, var_weights=weights[~held]).params
        probability[held] = expit(a + b * frame.x + frame.known)[held]
        auc = roc_auc_score(frame.y[held], probability[held], sample_weight=weights[held])
        assert fold.auc == pytest.approx(auc)
    assert found.metrics.log_loss == pytest.approx(
        log_loss(frame.y, probability, sample_weight=weights)
    )


def test_the_learned_map_leaves_to_the_offset_what_the_offset_explains():
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 1500))
    frame = pd.DataFrame({"x": x, "z": z, "known": 2 * np.sin(2 * x) + x * z - 20})
    y = draw(rng, frame.known + 20)
    beside = Classifier(offset="known").fit(frame, y)
    # The features have nothing to add, so the map is empty.
    assert np.ptp(beside.decision_function(frame) - frame.known) < 1e-9
    assert np.ptp(Classifier(exclude="known").fit(frame, y).decision_function(frame)) > 3


def test_trials_give_the_binomial_fit(tmp_path):
    frame = doses()
    X = frame[["dose"]].assign(male=(frame.sex == "m") * 1.0)
    theirs = glm(np.column_stack([frame.y, frame.n - frame.y]), X)
    study = Study(tmp_path, frame, trials="n")
    assert study.data.rows == frame.n.sum()
    assert study.data.class_counts.positive == frame.y.sum()
    effects = find_effects(study.recipe, study.rows).table.estimates
    assert [each.std_error for each in effects] == pytest.approx(theirs.bse.to_numpy(), rel=1e-5)
    expected = theirs.fittedvalues.to_numpy()
    assert study.model(0).predict_proba(frame[["dose", "sex"]]) == pytest.approx(expected, rel=1e-5)
    estimator = Classifier("polynomial", lam=0, trials="n").fit(frame.drop(columns="y"), frame.y)
    assert estimator.predict_proba(frame[["dose", "sex"]])[:, 1] == pytest.approx(expected, 1e-5)


def test_trials_are_the_same_as_counted_rows_in_folds_and_test_files(tmp_path):
    def counted(frame):
        both = pd.concat([frame.assign(n=frame.y, y=1), frame.assign(n=frame.n - frame.y, y=0)])
        return both[both.n > 0].sort_index(kind="stable")

    found = []
    for shape, key in ((pd.DataFrame, "trials"), (counted, "count")):
        shape(doses(1)).to_csv(tmp_path / "test.csv", index=False)
        study = Study(
            tmp_path,
            shape(doses()),
            test_file=str(tmp_path / "test.csv"),
            group="false",
            **{key: "n"},
        )
        found.append((study.validation(), study.assessment().test))
    assert found[0] == found[1]


def test_a_rows_trials_stay_in_one_fold_so_that_no_map_gains_by_remembering_it(tmp_path):
    def schools(seed, rows):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd")).assign(n=200)
        return frame.assign(y=rng.binomial(200, expit(frame.a / 2 + rng.normal(size=rows))))

    frame, new = schools(0, 150), schools(1, 2000)
    study = Study(tmp_path, frame, trials="n")
    folds = pd.Series(study.held_out.argmax(axis=0)).groupby(study.rows.row).nunique()
    assert (np.count_nonzero(study.held_out, axis=0) == 1).all() and (folds == 1).all()
    assert study.rows.as_binomial().group is None
    chance = Classifier(trials="n").fit(frame.drop(columns="y"), frame.y).predict_proba(new)
    losses = -(new.y * np.log(chance[:, 1]) + (200 - new.y) * np.log(chance[:, 0])) / 200
    assert losses.mean() < np.log(2)


def test_rows_without_trials_or_a_label_are_dropped_and_counted_once(tmp_path):
    frame = doses().astype({"n": float, "y": float})
    frame.loc[0, ["n", "y"]] = 0
    frame.loc[1, ["n", "y"]] = np.nan
    frame.loc[2, ["dose", "n", "y"]] = np.nan, 4, 2
    data = Study(tmp_path, frame, missing="drop", trials="n").data
    assert [each.first_rows for each in data.dropped] == [[1], [2], [3]]
    assert data.rows == frame.n[3:].sum()


@pytest.mark.parametrize(
    ("column", "value", "problem"),
    [
        ("y", "99", "is not a number of successes"),
        ("y", "0.5", "is not a number of successes"),
        ("y", "-1", "is not a number of successes"),
        ("n", "2.5", "is not a number of trials"),
        ("n", "", "is not a number of trials"),
        ("known", "", "is not an offset"),
        ("known", "5000", "is not an offset"),
    ],
)
def test_a_bad_value_is_refused_with_its_place(tmp_path, column, value, problem):
    frame = doses().assign(known=0.5).astype(str)
    frame.loc[6, column] = value
    with pytest.raises(InputError, match=f"line 8, column `{column}`: `{value}` {problem}"):
        Study(tmp_path, frame, trials="n", offset="known")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"trials": "y"}, "`y` is both `label` and `trials`"),
        ({"trials": "n", "offset": "n"}, "`n` is both `trials` and `offset`"),
        ({"trials": "n", "positive": 1}, "Remove `positive`"),
        ({"offset": "dose", "features": ["dose"]}, "under both `features` and `offset`"),
    ],
)
def test_roles_that_clash_are_refused(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        Study(tmp_path, doses(), **keys)


@pytest.mark.parametrize(("name", "spare"), [("N_total", 1), ("animals", 0)])
def test_trials_are_offered_for_a_label_that_they_bound(tmp_path, name, spare):
    frame = (
        doses().eval(f"{name} = n + {spare}").drop(columns="n").assign(age=40 + np.arange(30) % 7)
    )
    with pytest.raises(InputError, match=f"count successes.*`trials: {name}`"):
        Study(tmp_path, frame)
    with pytest.raises(InputError, match="must have two values"):  # `age` merely is larger
        Study(tmp_path, frame.drop(columns=name))


@pytest.mark.parametrize(("rows", "columns"), [(15, 1), (25, 6)])
def test_the_learned_map_finds_a_strong_effect_in_a_few_large_groups(rows, columns):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x").assign(n=100)
    model = Classifier(trials="n").fit(frame, rng.binomial(100, chance := expit(1.5 * frame.x0)))
    assert model.predict_proba(frame)[:, 1] == pytest.approx(chance.to_numpy(), abs=0.1)


def test_the_learned_map_follows_the_rows_that_weigh_most():
    rng = np.random.default_rng(0)
    x, heavy = rng.normal(size=2000), np.arange(2000) < 600
    frame = pd.DataFrame({"x": x, "w": np.where(heavy, 20.5, 1.0)})
    y, ends = draw(rng, np.where(heavy, 2 * x, -2 * x)), pd.DataFrame({"x": [-1, 1]})
    assert np.diff(Classifier(weight="w").fit(frame, y).decision_function(ends)) > 2
    assert np.diff(Classifier(exclude="w").fit(frame, y).decision_function(ends)) < 0


@pytest.mark.parametrize(
    "keys", [{"test_fraction": 0.3}, {"test_from": {"column": "day", "value": 20}}]
)
def test_test_rows_take_their_trials_and_offsets_with_them(tmp_path, keys):
    frame = doses().assign(known=np.linspace(-1, 1, 30).round(3), day=np.arange(30) // 2 * 2)
    study = Study(tmp_path, frame, features=["dose"], trials="n", offset="known", **keys)
    test = frame.iloc[np.unique(study.dataset.test.row) - 1]
    assert study.dataset.test.total() == test.n.sum() == frame.n.sum() - study.rows.total()
    chance = study.model().predict_proba(test)
    loss = -(test.y * np.log(chance) + (test.n - test.y) * np.log1p(-chance)).sum() / test.n.sum()
    assert study.assessment().test.log_loss == pytest.approx(loss)
