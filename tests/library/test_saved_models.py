"""A model.json of each released format must keep giving the same probabilities."""

import json
from contextlib import suppress
from copy import deepcopy
from functools import reduce
from operator import getitem

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from helpers import ROOT
from logitflow import InputError, load_model
from modelling import Study

RELEASED = ROOT / "tests/released/0.1.0"
FORMAT_1 = {
    "format_version": 1,
    "lambda": 1.0,
    "solver": "newton",
    "status": "converged",
    "note": None,
    "cost": 0.5,
    "terms": ["intercept", "age", "age^2", "plan=pro"],
    "theta": [0.5, 1.0, -0.25, 2.0],
    "threshold": 0.9,
    "label": {
        "column": "y",
        "positive": "yes",
        "negative": "no",
        "positive_name": "Left",
        "negative_name": "Stayed",
    },
    "id": None,
    "headerless_columns": None,
    "ranges": [[18.0, 80.0]],
    "encoder": {
        "numeric": [{"name": "age", "fill": 50.0, "mean": 40.0, "scale": 10.0}],
        "categorical": [{"name": "plan", "reference": "basic", "levels": ["pro"]}],
        "degree": 2,
    },
}


def test_format_1(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps(FORMAT_1))
    model, rows = load_model(tmp_path / "model.json"), {"plan": ["basic", "pro"], "age": [60, None]}
    assert model.predict_proba(rows) == pytest.approx(expit([0.5 + 2 - 1, 0.5 + 1 - 0.25 + 2]))
    assert model.predict(rows).tolist() == [0, 1]


@pytest.mark.parametrize("name", ["raw", "squares", "filled", "words"])
def test_a_released_model_gives_the_scores_that_it_gave(name, tmp_path):
    model, new = load_model(RELEASED / f"{name}.json"), pd.read_csv(RELEASED / "new.csv")
    expected = pd.read_csv(RELEASED / f"{name}.scores.csv")
    scores = model.score(new)
    np.testing.assert_allclose(scores.probability, expected.probability, rtol=1e-14)
    assert scores["class"].fillna("").tolist() == expected["class"].fillna("").tolist()
    model.save(tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").saved == model.saved


@pytest.fixture(scope="module", params=[1, 2])
def saved(request, tmp_path_factory):
    if request.param == 1:
        return json.loads((RELEASED / "squares.json").read_bytes())
    folder = tmp_path_factory.mktemp("saved")
    table = pd.read_csv(RELEASED / "customers.csv").rename(columns={"left": "y"})
    Study(folder, table, degree=2, id="ref").model().save(folder / "model.json")
    return json.loads((folder / "model.json").read_bytes())


def places(value, path=()):
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from places(part, (*path, key))


def damaged(saved, place, value, folder):
    copy = deepcopy(saved)
    parent = reduce(getitem, place[:-1], copy)
    if value is ...:
        del parent[place[-1]]
    else:
        parent[place[-1]] = value
    (folder / "model.json").write_text(json.dumps(copy))
    return folder / "model.json"


def test_a_value_of_the_wrong_type_is_refused_wherever_it_stands(saved, tmp_path):
    for place in places(saved):
        for value in ([[{}]], float("nan")):
            with pytest.raises(InputError, match="not a model"):
                load_model(damaged(saved, place, value, tmp_path))


def test_no_damage_gives_a_traceback(saved, tmp_path):
    new = pd.read_csv(RELEASED / "new.csv")
    for place in places(saved):
        for value in (..., None, -1, 10**9, "x"):
            with suppress(InputError):
                probability = (
                    load_model(damaged(saved, place, value, tmp_path)).score(new).probability
                )
                assert len(probability) == len(new) and probability.dropna().between(0, 1).all()


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (["threshold"], 1.5),
        (["status"], "fine"),
        (["format_version"], 0),
        (["theta", 1], ...),
        (["terms", 1], "another"),
        (["ranges", 0], ...),
        (["ranges", 0, 0], 1e9),
        (["label", "positive"], "no"),
        (["redundant_terms"], ["another"]),
    ],
)
def test_parts_that_do_not_fit_together_are_refused(saved, tmp_path, place, value):
    with pytest.raises(InputError, match="not a model"):
        load_model(damaged(saved, place, value, tmp_path))


@pytest.mark.parametrize(("key", "value"), [("scale", 0), ("degree", 0), ("reference", "pro")])
def test_an_impossible_encoder_is_refused(saved, tmp_path, key, value):
    place = next(each for each in places(saved) if each[-1] == key)
    with pytest.raises(InputError, match="not a model"):
        load_model(damaged(saved, place, value, tmp_path))
