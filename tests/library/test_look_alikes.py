"""Rows, labels and columns that look like something that they are not."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from helpers import points
from logitflow import Classifier
from logitflow.data.dataset import load_dataset
from logitflow.data.spec import DataSpec
from logitflow.tables.table import open_table


@pytest.mark.parametrize(
    ("rows", "totals"),
    [
        ("Poor,1,0 Poor,0,1 Poor,1,1 Total,2,1", []),
        ("Good,2,0 Poor,2,0 Total,4,0 Poor,0,0", []),
        ("Poor,39,1 Good,50,1 Total,79,2 Good,20,2 Poor,39,4", []),
        ("Good,65,491 Poor,20,57 Poor,31,89 Total,51,1711", []),
        ("Average,21,533 Good,56,167 Poor,55, Good,29,176", []),
        ("Poor,46,1 Poor,46,0 Good,55,0 Average,,1 Good,42,1", []),
        ("Poor,41,1 Good,52,0 Good,30,1 Total,123,2", [5]),
        ("Total,123,2 Poor,41,1 Good,52,0 Good,30,1", [2]),
        ("Poor,1,1 Good,2,0 Good,2,1 Average,1.67,0.67", [5]),
        ("Poor,41,1 Good,52,0 Good,30,1 Total,,", [5]),
    ],
)
def test_a_level_named_like_a_total_in_a_short_file(tmp_path, rows, totals):
    (tmp_path / "t.csv").write_text("\n".join(["kind,a,b", *rows.split()]))
    assert open_table(tmp_path / "t.csv").totals == totals


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e-300, 1e-170, 1, 1e90])
def test_subjects_are_found_in_any_units(tmp_path, scale):
    rng = np.random.default_rng(0)
    traits = np.repeat(rng.normal(size=(40, 6)), 5, axis=0) + rng.normal(0, 0.01, (200, 6))
    frame = pd.DataFrame(traits * scale, columns=list("abcdef"))
    frame = frame.assign(w=np.repeat(rng.permutation(40), 5), flat=scale, y=rng.integers(0, 2, 200))
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert load_dataset(DataSpec(str(tmp_path / "t.csv"), label="y")).description.groups == 40


@pytest.mark.parametrize("words", [("EU", "NA"), ("NA", "SA"), ("NA", "null")])
def test_a_classifiers_label_may_read_like_a_gap(words):
    frame = points()
    X, y = frame[["a", "b"]], np.array(words)[frame.y]
    named, plain = (Classifier("polynomial").fit(X, labels) for labels in (y, frame.y))
    np.testing.assert_array_equal(named.predict_proba(X), plain.predict_proba(X))
    assert named.predict(X).tolist() == [words[each] for each in plain.predict(X)]


@pytest.mark.parametrize("first", [0, -5])
@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, dict])
def test_a_duration_is_no_category(kind, first):
    frame = points()
    stay = (np.arange(len(frame)) % 4 + first).astype("timedelta64[D]").astype("timedelta64[ms]")
    with pytest.warns(UserWarning, match="Left out `stay`: it holds dates or times"):
        fitted = Classifier("polynomial").fit(kind({"a": frame.a.values, "stay": stay}), frame.y)
    assert fitted.model_.features == ["a"]
