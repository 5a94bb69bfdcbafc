"""A model.json of each released format must keep giving the same probabilities."""

import json

import pytest
from scipy.special import expit

from logitflow import load_model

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
