"""The learned map's effects, their bands, and their figure."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from PIL import Image
from scipy import sparse
from scipy.special import logit

from logitflow.explaining import uncertainty
from logitflow.explaining.shapes import find_shapes, points
from logitflow.explaining.uncertainty import Uncertainty
from logitflow.figures.curves import draw_curves
from logitflow.inference import robust
from logitflow.models.training import objective_of
from logitflow.terms.designs import encode
from logitflow.terms.recipe import Recipe
from modelling import Study, draw


def table(size=3000):
    rng = np.random.default_rng(0)
    age, dose = rng.uniform(20, 80, size), rng.integers(0, 6, size)
    town, gaps = rng.choice(["a", "b", "c"], size), rng.random(size) < 0.1
    z = np.where(gaps, 1.5, np.sin(age / 8)) + 0.6 * (dose - 2.5) * (town == "c")
    frame = {"age": np.where(gaps, np.nan, age), "dose": dose, "town": town, "y": draw(rng, z)}
    return pd.DataFrame(frame)


def learned(folder, frame, pairs="auto", **keys):
    study = Study(folder, frame, **keys)
    study.recipe = Recipe.of(study.data, map="learned", pairs=pairs)
    model = study.model()
    return model, find_shapes(model, encode(model.encoder, study.rows.columns).design, study.rows)


def test_the_table_adds_up_to_the_model_and_its_band_holds_the_truth(tmp_path):
    frame = table()
    model, shapes = learned(tmp_path, frame, [["dose", "town"]])
    curves = pd.DataFrame(points(shapes))
    age, dose, town, pair = (
        curves[curves.term == name] for name in ("age", "dose", "town", "dose × town")
    )
    assert (curves.groupby("term").rows.sum() == len(frame)).all()
    assert age.iloc[-1][["value", "rows"]].tolist() == ["(empty)", frame.age.isna().sum()]
    years = pd.to_numeric(age.value, errors="coerce").to_numpy()
    new = pd.DataFrame({"dose": pair.value, "town": pair.second_value}).assign(age=years[:18])
    total = age.log_odds[:18].to_numpy() + pair.log_odds + logit(model.predict_proba(frame)).mean()
    total += new.dose.map(dose.set_index("value").log_odds)
    total += new.town.map(town.set_index("value").log_odds)
    assert total.to_numpy() == pytest.approx(logit(model.predict_proba(new)), abs=0.15)
    truth = np.nan_to_num(np.sin(years / 8), nan=1.5) - np.sin(frame.age / 8).fillna(1.5).mean()
    assert ((age.low < truth) & (truth < age.high)).mean() > 0.85
    assert (age.high - age.low).median() < 0.6
    draw_curves(tmp_path / "curves.png", "d", "yes", shapes)
    assert Image.open(tmp_path / "curves.png").height > 700


def test_a_column_that_acts_with_others_has_its_partial_dependence_as_its_curve(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 10, (4000, 3)), columns=list("abc"))
    frame["y"] = draw(rng, 5.0 * (frame > 2).all(axis=1) - 2.5)
    model, shapes = learned(tmp_path, frame, group="false")
    curve = pd.DataFrame(points(shapes)).query("term == 'a'")
    means = np.array([logit(model.predict_proba(frame.assign(a=a))).mean() for a in range(10)])
    assert np.ptp(means) > 2
    expected = means - np.average(means, weights=curve.rows)
    assert curve.log_odds.to_numpy() == pytest.approx(expected, abs=0.15)


@pytest.mark.parametrize("keys", [{}, {"group": "g"}, {"weight": "w"}])
def test_without_a_penalty_the_errors_are_those_of_statsmodels(tmp_path, monkeypatch, keys):
    monkeypatch.setattr(robust, "BLOCK_CELLS", 40)  # so that groups straddle the parts
    frame = table(400).dropna()
    frame = frame.assign(g=np.arange(len(frame)) % 23, w=np.arange(len(frame)) % 7 / 3 + 0.1)
    study = Study(tmp_path, frame, features=["age", "dose", "town"], **keys)
    design, theta = study.encoded.design, study.model(0).theta
    options = {}
    if "group" in keys:
        options = {"cov_type": "cluster", "cov_kwds": {"groups": frame.g, "use_correction": False}}
    elif keys:
        options = {"cov_type": "HC0"}
    weights = frame.w.to_numpy() if "weight" in keys else None
    peer = sm.GLM(frame.y.to_numpy(), design.dense(), sm.families.Binomial(), var_weights=weights)
    at = np.arange(1, len(theta))
    found = Uncertainty(objective_of(study.rows, design, 0), study.rows, theta, [at])
    errors = found.std_errors(at, sparse.eye_array(len(at), format="csr"), np.zeros(len(at)))
    assert errors == pytest.approx(peer.fit(**options).bse[1:], rel=1e-4)


def test_a_wide_category_gets_nearly_the_same_band_by_itself(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    shop = rng.integers(0, 150, 3000)
    frame = pd.DataFrame({"shop": shop, "y": draw(rng, rng.normal(size=150)[shop])})
    keys = {"categorical": ["shop"], "features": ["shop"], "group": "false"}
    (joint,) = learned(tmp_path, frame, **keys)[1].shapes
    monkeypatch.setattr(uncertainty, "MOST_JOINT", 10)
    (alone,) = learned(tmp_path, frame, **keys)[1].shapes
    assert alone.margins != joint.margins == pytest.approx(alone.margins, rel=0.05)


def test_a_sample_of_the_rows_gives_nearly_the_same_bands(tmp_path, monkeypatch):
    whole = learned(tmp_path, table(), 0)[1].shapes[0]
    monkeypatch.setattr(uncertainty, "MOST_ROWS", 1000)
    sampled = learned(tmp_path, table(), 0)[1].shapes[0]
    assert sampled.margins != whole.margins == pytest.approx(sampled.margins, rel=0.2)


@pytest.mark.parametrize(
    "column",
    [
        [7.0] * 200,
        [0, 1] * 100,
        [1.0, np.nan] * 100,
        [0.0] * 197 + [1, 2, 3],
        [1e12, *(np.arange(1, 200) % 2 + np.linspace(0, 0.5, 199))],
        [1e-9 * (n % 2 + n / 400) for n in range(200)],
        ["$x$", "很长的名字" * 9] * 100,
    ],
)
def test_odd_columns_have_a_finite_table_and_a_figure(tmp_path, column):
    y = (np.arange(200) + (np.arange(200) % 9 == 0)) % 2
    frame = pd.DataFrame({"x": column, "y": y})
    shapes = learned(tmp_path, frame, features=["x"], group="false")[1]
    curves = pd.DataFrame(points(shapes))
    assert curves.rows.sum() == 200 and (curves.low <= curves.high).all()
    draw_curves(tmp_path / "curves.png", "d", "yes", shapes)
    assert Image.open(tmp_path / "curves.png").width == 1350
