"""`predict --explain` and `Model.score(explain=True)`."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import logit

from logitflow import load_model
from logitflow.commands.main import main
from logitflow.models import contributions
from modelling import Study, draw


def table(size=300):
    rng = np.random.default_rng(0)
    age, dose = rng.normal(50, 10, size), rng.normal(size=size)
    town, flag = rng.choice(["a", "b", "c"], size), rng.integers(0, 2, size)
    y = draw(rng, (age - 50) / 8 + dose * flag + (town == "c"))
    dose[rng.random(size) < 0.1] = np.nan
    return pd.DataFrame({"=1+1": age, "dose": dose, "flag": flag, "town": town, "y": y})


def parts(scored):
    return scored.filter(regex=r"^(baseline|contribution_\d|rest)$")


@pytest.mark.parametrize("standardize", [False, True])
def test_a_linear_models_contribution_is_its_slope_times_the_distance_from_the_mean(
    tmp_path, standardize
):
    frame = table()[["=1+1", "town", "y"]].assign(n=np.arange(300) % 3 + 1)
    model = Study(tmp_path, frame, standardize=standardize, count="n").model()
    scored, age = model.score(frame, explain=True), frame["=1+1"]
    log_odds = logit(model.predict_proba(frame))
    slope = logit(model.predict_proba(frame.assign(**{"=1+1": age + 1}))) - log_odds
    found = scored.contribution_1.where(scored.term_1 == "=1+1", scored.contribution_2)
    assert found.to_numpy() == pytest.approx(slope * (age - np.average(age, weights=frame.n)))
    assert scored.baseline.to_numpy() == pytest.approx(np.average(log_odds, weights=frame.n))
    assert parts(scored).sum(axis=1).to_numpy() == pytest.approx(log_odds)


def test_all_effects_add_up_and_the_largest_are_named(tmp_path, monkeypatch):
    frame = table()
    model = Study(tmp_path, frame, degree=3).model()
    new = frame.assign(town=frame.town.replace("a", "unseen"))
    few = model.score(new, explain=True)
    monkeypatch.setattr(contributions, "LARGEST", 99)
    monkeypatch.setattr(contributions, "BLOCK_CELLS", 100)
    every = model.score(new, explain=True)
    assert len(set(every.filter(like="term_").iloc[0])) == 7  # 4 columns and 3 pairs
    assert "dose × flag" in set(every.filter(like="term_").iloc[0])
    assert (np.diff(every.filter(like="contribution_").abs(), axis=1) <= 0).all()
    for scored in (few, every):
        assert parts(scored).sum(axis=1).to_numpy() == pytest.approx(logit(scored.probability))
    pd.testing.assert_frame_equal(few.drop(columns="rest"), every[few.columns[:-1]])


def test_the_command_writes_what_the_library_gives_and_text_stays_text(tmp_path):
    frame = table()
    model = Study(tmp_path, frame, missing="drop").model()
    model.save(tmp_path / "model.json")
    paths = [str(tmp_path / name) for name in ("model.json", "study.csv", "out.csv")]
    assert main(["predict", "--explain", *paths[:2], "-o", paths[2]]) == 0
    written, scored = pd.read_csv(paths[2]), model.score(frame, explain=True)
    assert "'=1+1" in set(written.term_1) and "=1+1" not in set(written.term_1)
    pd.testing.assert_frame_equal(parts(written), parts(scored))
    assert written.loc[frame.dose.isna(), "log_odds":].isna().all(axis=None)
    assert model.score(pl.read_csv(paths[1]), explain=True).columns == list(written)


def test_a_model_without_its_averages_is_measured_from_zero():
    path = min((Path(__file__).parents[1] / "released/0.1.0").rglob("*.json"))
    model = load_model(path)
    row = {
        name: [high]
        for name, (_, high) in zip(model.encoder.numeric, model.saved.ranges, strict=True)
    }
    row |= {term.column: [term.reference] for term in model.encoder.terms if term.categorical}
    scored = model.score(row, explain=True)
    assert scored.baseline[0] == model.theta[0]
    assert parts(scored).sum(axis=1)[0] == pytest.approx(scored.log_odds[0])
