"""Counts and trials in folds, and nested tests under sampling weights."""

import numpy as np
import pandas as pd
import pytest

from logitflow.errors import InputError
from logitflow.evaluation.records import Difference, Pairing
from logitflow.inference.nested import Candidate, nested_tests
from logitflow.inference.records import NestedTest
from logitflow.reports.comparing import verdicts
from modelling import Study, arithmetic_table


def noise(seed=0, rows=120):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)).round(3), columns=list("abcd"))
    return frame.assign(y=rng.integers(2, size=rows), n=rng.integers(1, 20, rows))


def test_a_count_on_measurements_cross_validates_like_its_expanded_rows(tmp_path):
    frame = noise()
    counted = Study(tmp_path, frame, degree=3, count="n")
    expanded = Study(tmp_path, frame.loc[frame.index.repeat(frame.n)].drop(columns="n"), degree=3)
    ours, theirs = counted.validation(), expanded.validation()
    assert ours.metrics.auc < 0.65  # of noise
    assert ours.metrics.log_loss == pytest.approx(theirs.metrics.log_loss, rel=1e-5)
    assert ours.reliability.auc.low == pytest.approx(theirs.reliability.auc.low, rel=1e-5)
    assert counted.rows.as_binomial().group is None


def test_a_table_of_frequencies_is_still_shared_out(tmp_path):
    cells = pd.MultiIndex.from_product([[*"pqrs"], [*"uvw"], [1, 2, 3], [0, 1]], names=[*"ghay"])
    frame = cells.to_frame(index=False).assign(n=np.random.default_rng(0).integers(1, 90, 72))
    assert Study(tmp_path, frame, count="n").rows.group is None


@pytest.mark.parametrize("key", ["count", "trials"])
def test_counted_rows_that_were_pasted_twice_stay_together_and_out_of_the_test(tmp_path, key):
    frame = noise()
    pd.concat([frame[:30], noise(1, 50)]).to_csv(tmp_path / "test.csv", index=False)
    keys = {key: "n", "test_file": str(tmp_path / "test.csv")}
    study = Study(tmp_path, pd.concat([frame, frame]), **keys)
    folds = pd.Series(study.held_out.argmax(axis=0)).groupby((study.rows.row - 1) % 120)
    assert (folds.nunique() == 1).all()
    assert set(study.dataset.test.row) == set(range(31, 81))


# R: regTermTest(svyglm(y ~ a + g, design, family = quasibinomial), ~g, df = Inf), with the
# jackknife from as.svrepdesign(type = "JK1"). That refits in full, where ours takes one step.
@pytest.mark.parametrize(
    ("keys", "method", "statistic", "within"),
    [
        ({}, "robust", 3.0435607, 1e-5),
        ({"trials": "n"}, "robust", 42.929354, 1e-5),
        ({"group": "site"}, "jackknife", 1.68631, 0.02),
    ],
)
def test_the_nested_test_with_sampling_weights_is_rs(tmp_path, keys, method, statistic, within):
    i = np.arange(1, 241)
    frame = arithmetic_table().assign(w=1 + i % 4 / 4, site=i % 19, n=i % 5 + 2)
    if "trials" in keys:
        frame["y"] = np.minimum(frame.n, frame.y * (i % 3 + 1) + (i % 7 == 0))
    studies = [Study(tmp_path, frame, formula=each, weight="w", **keys) for each in ("a", "a + g")]
    (test,) = nested_tests(
        [Candidate("", ("y", "1"), each.recipe, each.rows, "auto") for each in studies]
    )
    assert (test.method, test.statistic) == (method, pytest.approx(statistic, rel=within))


def test_a_pair_gets_one_paragraph_and_findings_come_before_reasons_for_none():
    maps = dict.fromkeys("abcd", "polynomial")
    scores = Difference(
        dataset="a",
        versus="b",
        metric="cv_log_loss",
        value=0.5,
        versus_value=0.6,
        difference=-0.1,
        std_error=0.01,
        units=100,
    )
    tests = [
        NestedTest("d", "b", note="No test."),
        NestedTest("c", "b", df=1, statistic=9.0, p_value=0.003, method="robust"),
        NestedTest("b", "a", df=1, statistic=1.0, p_value=0.3, method="robust"),
    ]
    first, second, third = verdicts(Pairing([scores], [("b", "d")], maps), tests)
    assert "predicts better" in first and "may be chance" in first
    assert second.startswith("`c` fits better")
    assert "No test." in third and "not compared" in third


def test_a_proportion_in_place_of_successes_is_named(tmp_path):
    with pytest.raises(InputError, match="If it is a proportion, multiply it by `n`"):
        Study(tmp_path, noise().assign(y=0.25), trials="n")


def test_an_experiment_that_is_run_again_can_be_the_test_file(tmp_path):
    levels = [[0.5, 1.0, 2.0, 4.0], [60.0, 65.8, 70.5], [10, 15, 20]]
    design = pd.MultiIndex.from_product(levels, names=[*"abc"]).to_frame(index=False).assign(n=20)
    first, second = np.random.default_rng(0).binomial(20, 0.3, (2, len(design)))
    design.assign(y=second).to_csv(tmp_path / "test.csv", index=False)
    study = Study(
        tmp_path, design.assign(y=first), trials="n", test_file=str(tmp_path / "test.csv")
    )
    assert study.dataset.test.total() == 20 * len(design)
