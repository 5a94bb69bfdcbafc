"""The ranking of whole columns."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from logitflow.evaluation.folds import without
from logitflow.explaining import importance
from logitflow.explaining.importance import Holdout, rank_columns
from logitflow.models.training import train
from logitflow.terms.recipe import Recipe
from modelling import Study, draw


def table(size, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(size, 4)), columns=["up", "down", "bowl", "noise"])
    frame["town"] = rng.choice(["a", "b", "c"], size)
    z = 2 * frame.up - frame.down + frame.bowl**2 + 2 * (frame.town == "b") - 1.5
    return frame.assign(y=draw(rng, z))


def on_own_rows(study, model, seed=0):
    trial = Holdout(model.encoder, model.theta, study.rows, study.rows.count)
    return {each.term: each for each in rank_columns([trial], seed)}


def folds(study, lam=1.0):
    models = [train(study.spec(lam), without(study.rows, counts)) for counts in study.held_out]
    return [
        Holdout(model.encoder, model.theta, study.rows, counts)
        for model, counts in zip(models, study.held_out, strict=True)
    ]


@pytest.mark.parametrize("key", ["count", "weight"])
def test_it_is_the_mean_rise_over_every_swap_of_a_columns_values(tmp_path, key):
    frame = table(150).assign(n=np.arange(150) % 5 * 10 + 1)
    frame.loc[::9, "down"] = np.nan
    study = Study(tmp_path, frame, degree=2, **{key: "n"})
    model = study.model()
    found = on_own_rows(study, model)
    own, other = (frame.iloc[at.ravel()].reset_index() for at in np.indices((150, 150)))
    before = log_loss(frame.y, model.predict_proba(frame), sample_weight=frame.n)
    for name in ("up", "down", "town"):
        swapped = model.predict_proba(own.assign(**{name: other[name]}))
        rise = log_loss(own.y, swapped, sample_weight=own.n * other.n) - before
        assert found[name].importance == pytest.approx(rise, rel=0.15)
    assert found == on_own_rows(study, model) != on_own_rows(study, model, seed=1)


@pytest.mark.parametrize("settings", [{"degree": 2}, {"map": "learned"}])
def test_order_and_directions_are_those_of_the_truth(tmp_path, settings):
    study = Study(tmp_path, table(1500))
    study.recipe = Recipe.of(study.data, **settings)
    first, *_, last = ranked = rank_columns(folds(study), 0)
    assert (first.term, last.term) == ("up", "noise") and last.importance < 0.005
    assert {each.term: (each.direction, each.highest_level) for each in ranked[:-1]} == {
        "up": ("up", None),
        "down": ("down", None),
        "bowl": ("mixed", None),
        "town": ("by level", "b"),
    }


def test_a_column_that_a_model_has_learned_by_heart_does_not_matter(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"shop": rng.integers(0, 200, 800), "y": rng.integers(0, 2, 800)})
    study = Study(tmp_path, frame, categorical=["shop"], features=["shop"], group="false")
    assert on_own_rows(study, study.model())["shop"].importance > 0.1
    assert abs(rank_columns(folds(study), 0)[0].importance) < 0.03


def test_a_sample_of_a_tall_table_keeps_its_rare_class(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": (x := rng.normal(size=20_000)), "y": draw(rng, 2 * x - 8.5)})
    study = Study(tmp_path, frame)
    model = study.model()
    whole = on_own_rows(study, model)["x"].importance
    monkeypatch.setattr(importance, "MOST_DRAWS", 2000)
    assert on_own_rows(study, model)["x"].importance == pytest.approx(whole, rel=0.25)
