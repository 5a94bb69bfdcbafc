"""Counts, weights, codes, totals and labels: each gets its role or a question, never a guess."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.linear_model import LogisticRegression

from helpers import points
from logitflow import InputError
from logitflow.commands.main import main
from logitflow.data.dataset import load_dataset
from logitflow.data.spec import DataSpec
from modelling import Study

POINTS = points(rows=200)
WEIGHTS = np.random.default_rng(0).integers(1000, 4000, 200)
GRADES = np.arange(200) * 7 % 5


@pytest.fixture
def load(tmp_path):
    def load(frame, **keys):
        frame.to_csv(tmp_path / "t.csv", index=False)
        return load_dataset(DataSpec(str(tmp_path / "t.csv"), label="y", **keys))

    return load


@pytest.fixture
def init(tmp_path, capsys):
    """The dataset's entry in the config that `init` writes, or else its error."""

    def init(frame, *flags):
        frame.to_csv(tmp_path / "t.csv", index=False)
        folder = tmp_path / f"project{len(list(tmp_path.iterdir()))}"
        if main(["init", str(tmp_path / "t.csv"), "--label", "y", "--dir", str(folder), *flags]):
            return capsys.readouterr().err
        return yaml.safe_load((folder / "config.yaml").read_text())["datasets"]["t"]

    return init


def test_init_exports_each_row_of_a_short_table_only(init, tmp_path):
    init(POINTS)
    init(pd.DataFrame({"x": np.random.default_rng(0).random(50_002), "y": [0, 1] * 25_001}))
    configs = [yaml.safe_load(path.read_text()) for path in sorted(tmp_path.glob("*/config.yaml"))]
    assert [config.get("exports", "auto") for config in configs] == ["auto", False]


def frequencies(name, wards=4):
    cells = product([f"w{n}" for n in range(wards)], "fm", (0, 1))
    frame = pd.DataFrame(cells, columns=["ward", "sex", "y"])
    return frame.assign(**{name: np.random.default_rng(0).integers(20, 300, len(frame))})


@pytest.mark.parametrize(("name", "wards"), [("Freq", 4), ("n", 2), ("seen", 4), ("antal", 300)])
def test_frequencies_raise_a_question(load, name, wards):
    frame = frequencies(name, wards)
    with pytest.raises(InputError, match=f"`count: {name}`.*`features`"):
        load(frame)
    counted = load(frame, count=name).description
    assert (counted.rows, counted.groups) == (frame[name].sum(), None)
    assert load(frame, features=["sex", name]).description.rows == len(frame)


def test_shares_beside_frequencies_do_not_hide_them(load):
    frame = frequencies("Count")
    with pytest.raises(InputError, match="`count: Count`"):
        load(frame.assign(percent=frame.Count / frame.Count.sum()))


@pytest.mark.parametrize(
    "name", ["sample_weight", "SurveyWt", "pweight", "final_weight", "WTMEC2YR"]
)
def test_sampling_weights_raise_a_question(load, name):
    frame = POINTS.assign(**{name: WEIGHTS})
    for keys in ({}, {"count": name}):
        with pytest.raises(InputError, match=f"`weight: {name}`"):
            load(frame, **keys)
    assert len(load(frame, features=["a", name]).description.features) == 2
    assert load(frame, count=name, weight="false").description.rows == WEIGHTS.sum()


def test_weights_with_a_plain_name(load):
    with pytest.raises(InputError, match="`weight: weight`"):
        load(POINTS.assign(weight=WEIGHTS / WEIGHTS.mean()))
    with pytest.raises(InputError, match="`weight: z`"):
        load(POINTS.assign(z=WEIGHTS), count="z")


@pytest.mark.parametrize("name", ["weight", "Wt", "birth_weight", "Frequency", "count", "n"])
def test_ordinary_features_with_such_names(load, name):
    assert len(load(POINTS.assign(**{name: WEIGHTS // 40})).description.features) == 3


def test_weights_are_fitted_at_a_mean_of_one(tmp_path):
    study = Study(tmp_path, POINTS.assign(w=WEIGHTS), weight="w", standardize=False)
    peer = LogisticRegression(C=1 / 3, solver="newton-cholesky", tol=1e-12)
    peer.fit(POINTS[["a", "b"]], POINTS.y, sample_weight=WEIGHTS / WEIGHTS.mean())
    np.testing.assert_allclose(study.model(3).theta, [*peer.intercept_, *peer.coef_[0]], rtol=1e-5)
    assert study.data.rows == 200


def test_rows_of_no_weight_are_dropped_without_a_question(load):
    dataset = load(POINTS.assign(w=WEIGHTS * (POINTS.index % 2)), weight="w")
    assert (len(dataset.train), dataset.description.dropped[0].reason) == (100, "a weight of 0")


@pytest.mark.parametrize("weight", [-1, None])
def test_a_weight_that_is_none(load, weight):
    with pytest.raises(InputError, match=r"line 3, column `w`.*not a weight"):
        load(POINTS.assign(w=[1.5, weight] * 100), weight="w")


def test_codes_that_are_mostly_digits_are_left_out(load, init):
    codes = [f"{['AB ', 'C/D '][n % 2] * (n % 5 == 0)}{104_729 + 613 * n}" for n in range(200)]
    about = load(POINTS.assign(booking=codes)).description
    assert len(about.features) == 2
    assert "Left out `booking`" in about.notes[0]
    assert init(POINTS.assign(booking=codes))["id"] == "booking"


def test_a_row_of_totals_is_not_fitted(load):
    frame = POINTS.assign(kind=["u", "v"] * 100)[["kind", "a", "b", "y"]]
    total = pd.DataFrame([{"kind": "Total", **frame[["a", "b", "y"]].sum()}])
    about = load(pd.concat([frame, total])).description
    assert about.rows == 200
    assert "totals: line 202" in about.notes[0]


def test_graded_labels(load):
    frame = POINTS.assign(y=GRADES)
    with pytest.raises(InputError, match=r"`positive: \[1, 2, 3, 4\]`"):
        load(frame)
    dataset = load(frame, positive=["1", "2.0", "3", "4"])
    assert dataset.train.label.tolist() == (GRADES > 0).tolist()
    assert dataset.description.label.positive_name == "y = 1, 2, 3 or 4"
    for positive, message in ((["5"], "do not include `5`"), (list("01234"), "need two classes")):
        with pytest.raises(InputError, match=message):
            load(frame, positive=positive)


def test_graded_words_are_offered_against_the_one_that_means_nothing(load):
    with pytest.raises(InputError, match=r"`positive: \[mild, severe\]`"):
        load(POINTS.assign(y=["mild", "mild", "None", "severe"] * 50))


def test_labels_with_a_full_stop_or_another_case(tmp_path, load):
    test = points(rows=50, seed=5)
    test.assign(y=np.where(test.y, ">50k.", "<=50K.")).to_csv(tmp_path / "u.csv", index=False)
    frame = POINTS.assign(y=np.where(POINTS.y, ">50K", "<=50K"))
    dataset = load(frame, positive=">50K", test_file=str(tmp_path / "u.csv"))
    assert dataset.test.label.tolist() == test.y.tolist()


def test_a_test_file_must_write_numbers_as_training_does(tmp_path, load):
    points(rows=50, seed=5).assign(a="25%").to_csv(tmp_path / "u.csv", index=False)
    with pytest.raises(InputError, match="`25%`"):
        load(POINTS, test_file=str(tmp_path / "u.csv"))


def test_init_asks_in_its_own_flags_and_takes_the_answers(init):
    table, survey = frequencies("Freq"), POINTS.assign(sample_weight=WEIGHTS)
    assert "`--count Freq`" in init(table)
    assert init(table, "--count", "freq")["count"] == "Freq"
    assert init(table, "--features", "Freq")["features"] == ["Freq", "ward", "sex"]
    assert "`--weight sample_weight`" in init(survey)
    assert init(survey, "--weight", "sample_weight")["weight"] == "sample_weight"
    assert "`--no-weight`" in init(survey, "--count", "sample_weight")
    graded = POINTS.assign(y=GRADES)
    assert "`--positive '[1, 2, 3, 4]'`" in init(graded)
    assert init(graded, "--positive", "[3, 4]")["positive"] == [3, 4]
    assert init(graded, "--positive", "3", "--positive", "4")["positive"] == [3, 4]


def test_init_writes_the_roles_that_it_found(init):
    row = np.arange(200)
    frame = POINTS.assign(visit_id=row + 500, patient=row // 4, StoreID=row % 5)
    entry = init(frame)
    assert [entry[key] for key in ("id", "group", "categorical")] == [
        "visit_id",
        "patient",
        ["StoreID"],
    ]
    assert init(frame, "--no-group")["group"] is False


def test_a_value_that_is_spelled_like_a_setting_stays_as_it_is(init):
    assert "`exclude` (100)" in init(POINTS.assign(y=["exclude", "a", "exclude", "b"] * 50))


def test_a_second_weight_beside_a_body_weight_is_asked_about(load):
    body = np.random.default_rng(1).normal(75, 10, 200).round(1)
    with pytest.raises(InputError, match="`weight: wt`"):
        load(POINTS.assign(weight=body, wt=WEIGHTS))
    assert "weight" in load(POINTS.assign(weight=body, wt=WEIGHTS), weight="wt").roles.numeric
    assert "wt" in load(POINTS.assign(weight=body, wt=body * 2.2)).roles.numeric


@pytest.mark.parametrize("name", ["age", "day_of_year"])
def test_a_scale_that_counts_up_is_a_feature(load, name):
    assert name in load(POINTS.assign(**{name: np.arange(200)})).roles.numeric
