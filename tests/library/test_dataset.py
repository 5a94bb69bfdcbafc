import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import customers, points
from logitflow import InputError
from logitflow.data.columns import Columns
from logitflow.data.dataset import load_dataset
from logitflow.data.description import Dropped
from logitflow.data.observations import Observations
from logitflow.data.spec import DataSpec
from logitflow.evaluation.folds import make_folds

POINTS = points(rows=200)


@pytest.fixture
def load(tmp_path):
    def load(frame, **settings):
        frame.to_csv(tmp_path / "t.csv", index=False)
        return load_dataset(DataSpec(str(tmp_path / "t.csv"), **settings))

    return load


def labelled(negative, positive):
    return POINTS.assign(y=np.where(POINTS.y, positive, negative))


@pytest.mark.parametrize(
    "pair", [("0", "1"), ("-1", "+1"), ("FALSE", "True"), ("no", "YES"), ("0.0e0", "1.000")]
)
def test_labels_that_explain_themselves(load, pair):
    assert load(labelled(*pair)).train.label.tolist() == POINTS.y.tolist()


@pytest.mark.parametrize("pair", [("1", "2"), ("dog", "cat"), ("None", "Severe")])
def test_other_labels_need_positive(load, pair):
    with pytest.raises(InputError, match="Set `positive`") as error:
        load(labelled(*pair))
    assert all(f"`{value}`" in str(error.value) for value in pair)
    assert load(labelled(*pair), positive=pair[1].upper()).train.label.tolist() == POINTS.y.tolist()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([1] * 200, r"has 1: `1` \(200\)"),
        ([0, 1, 1, 2] * 50, r"has 3: `1` \(100\), `0` \(50\), `2` \(50\)"),
    ],
)
def test_one_class_or_three(load, labels, message):
    with pytest.raises(InputError, match=message):
        load(POINTS.assign(y=labels))


def test_labels_in_a_second_file(tmp_path, load):
    np.savetxt(tmp_path / "y.dat", POINTS.y, "   %.7e")
    assert (
        load(POINTS[["a", "b"]], label_file=str(tmp_path / "y.dat")).train.label.tolist()
        == POINTS.y.tolist()
    )
    with pytest.raises(InputError, match=r"200 labels.*199 rows"):
        load(POINTS[["a", "b"]][1:], label_file=str(tmp_path / "y.dat"))


def test_a_few_gaps_are_dropped_and_reported(load):
    frame = POINTS.astype(float)
    frame.loc[[3, 4], "a"], frame.loc[9, "y"] = np.nan, np.nan
    dataset = load(frame)
    assert list(dataset.description.dropped) == [
        Dropped("no label", 1, [10]),
        Dropped("no number in `a`", 2, [4, 5]),
    ]
    assert set(range(1, 201)) - set(dataset.train.row) == {4, 5, 10}


def test_many_gaps_need_a_decision(load):
    frame = POINTS.assign(a=POINTS.a.where(POINTS.index % 5 > 0))
    with pytest.raises(InputError, match="`missing: impute` or `missing: drop`"):
        load(frame)
    assert (len(load(frame, missing="drop").train), len(load(frame, missing="impute").train)) == (
        160,
        200,
    )


def test_a_column_that_is_empty_for_one_class(load):
    frame = POINTS.assign(a=POINTS.a.where(POINTS.y == 1))
    for policy, message in ((None, "could bias"), ("drop", "one class only")):
        with pytest.raises(InputError, match=message):
            load(frame, missing=policy)
    assert [
        each.gives_away_label for each in load(frame, missing="impute").description.features
    ] == [True, False]


def test_gaps_bunched_in_a_rare_class_are_not_dropped_unasked(load):
    frame = POINTS.assign(y=(POINTS.index < 10).astype(int), a=POINTS.a.where(POINTS.index > 3))
    with pytest.raises(InputError, match="4 of 10"):
        load(frame)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("name", [f"person {n}" for n in range(200)], "identifier"),
        ("customer_id", np.arange(200) * 7 + 1000, "identifier"),
        ("n", np.arange(200), "identifier"),
        ("when", ["2024-03-01", "2024-04-01"] * 100, "dates"),
        ("when", ["1 Mar 2024", "April 2, 2024"] * 100, "dates"),
        ("when", ["01/02/2024", "13.02.2024"] * 100, "dates"),
        ("created", np.arange(200) ** 2 + 1_700_000_001, "identifier"),
        ("weight", [f"{n % 30 + 60} kg" for n in range(200)], "unit"),
        ("when", [20240301, 20240401] * 100, "dates"),
    ],
)
def test_dates_and_identifiers_are_not_fitted_by_accident(load, name, values, reason):
    frame = POINTS.assign(**{name: values})
    with pytest.raises(InputError, match=f"`{name}`.*{reason}.*`exclude`"):
        load(frame, label="y")
    assert len(load(frame, label="y", exclude=[name]).description.features) == 2
    assert len(load(frame, label="y", categorical=[name]).description.features) == 3


def test_ordinary_columns_are_not_taken_for_them(load):
    frame = POINTS.assign(
        year=np.arange(1820, 2020), paid=[0, 1] * 100, band=["decile 1", "market 2"] * 100
    )
    assert len(load(frame, label="y").description.features) == 5


def test_none_and_na_among_words_are_kept_and_reported(load):
    about = load(POINTS.assign(pain=["None", "Mild", "NA", ""] * 50), label="y").description
    assert about.features[2].levels == {"Mild": 50, "NA": 50, "None": 50, "": 50}
    assert sum("category of its own" in note for note in about.notes) == 2


def test_a_wrong_column_name_gets_a_suggestion(load):
    with pytest.raises(InputError, match="Did you mean `churned`"):
        load(customers(), label="churn")


@pytest.mark.parametrize("count", [1.5, -1, None])
def test_counts_must_be_whole(load, count):
    with pytest.raises(InputError, match=r"line 4, column `n`.*not a count"):
        load(POINTS.assign(n=[1, 2, count, 4] * 50), label="y", count="n")


def test_a_test_fraction_is_stratified_and_apart(load):
    dataset = load(POINTS, test_fraction=0.25)
    assert sorted([*dataset.train.row, *dataset.test.row]) == list(range(1, 201))
    assert abs(dataset.test.label.sum() - POINTS.y.sum() / 4) <= 1


def observations(label, count=None, group=None):
    nothing = np.empty((len(label), 0))
    return Observations(
        np.arange(len(label)), np.array(label), Columns(nothing, nothing, []), count, group
    )


@given(st.integers(0, 1000), st.integers(2, 10), st.booleans())
def test_folds_are_stratified_and_hold_everything_once(seed, wanted, counted):
    rng = np.random.default_rng(seed)
    label = rng.permutation([0] * rng.integers(10, 40) + [1] * rng.integers(10, 40))
    count = rng.integers(1, 400, len(label)) if counted else None
    held_out, note = make_folds(observations(label, count), wanted, seed)
    assert note is None
    np.testing.assert_array_equal(held_out.sum(axis=0), count if counted else 1)
    assert all(np.ptp(held_out[:, label == side].sum(axis=1)) <= 1 for side in (0, 1))


@given(st.integers(0, 1000))
def test_groups_stay_in_one_fold(seed):
    rng = np.random.default_rng(seed)
    label, group = rng.integers(0, 2, 300), rng.integers(0, 40, 300)
    fold = make_folds(observations(label, group=group), 5, seed)[0].argmax(axis=0)
    assert pd.Series(fold).groupby(group).nunique().max() == 1
    assert pd.crosstab(fold, label).to_numpy().min() >= 15


@pytest.mark.parametrize(
    ("rare", "folds", "message"), [(3, 3, "uses 3 folds, not 5"), (1, 0, "`folds: 0`")]
)
def test_a_class_too_small_for_the_folds(rare, folds, message):
    held_out, note = make_folds(observations([1] * rare + [0] * 20), 5, 0)
    assert len(held_out) == folds
    assert message in note


@pytest.mark.parametrize("name", ["amount_paid", "uric_acid", "price index"])
def test_a_name_that_only_ends_like_an_identifier(load, name):
    assert (
        len(load(POINTS.assign(**{name: np.arange(200) ** 2}), label="y").description.features) == 3
    )


def test_none_is_a_third_class(load):
    with pytest.raises(InputError, match=r"has 3: `None` \(100\)"):
        load(POINTS.assign(y=["None", "Mild", "None", "Severe"] * 50), missing="impute")


def test_codes_that_differ_stay_apart(load):
    frame = POINTS.assign(plan=["1.1", "1.10", "01", "1", "1.0"] * 40)
    levels = load(frame, label="y", categorical=["plan"]).description.features[2].levels
    assert levels == {"1.1": 40, "1.10": 40, "01": 40, "1": 80}


def test_measurements_below_a_limit_do_not_make_categories(load):
    with pytest.raises(InputError, match=r"`<0\.1` is not a number"):
        load(POINTS.assign(a=POINTS.a.where(POINTS.index % 5 > 2, "<0.1")))


def test_a_label_file_in_another_order_is_refused(tmp_path, load):
    frame = POINTS.assign(key=[f"k{n}" for n in range(200)])
    frame[["key", "y"]][::-1].to_csv(tmp_path / "y.csv", index=False)
    with pytest.raises(InputError, match="differ in `key`"):
        load(frame.drop(columns="y"), id="key", label="y", label_file=str(tmp_path / "y.csv"))
