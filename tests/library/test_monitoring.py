"""What `logitflow predict` says of new rows: its threshold, their drift, and its metrics."""

import json
import re
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics

from helpers import ROOT
from logitflow import Classifier, InputError, load_model
from logitflow.commands.main import main
from logitflow.evaluation import running
from logitflow.evaluation.monitor import Monitor
from logitflow.tables.columnar import in_memory
from logitflow.tables.source import ReadOptions
from logitflow.tables.table import Table
from modelling import Study, draw

RELEASED = ROOT / "tests/released/0.1.0"


def people(seed, size):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "x": rng.normal(size=size),
            "income": np.where(rng.random(size) < 0.1, np.nan, rng.lognormal(10, 1, size)),
            "member": (rng.random(size) < 0.95) * 1,
            "plan": rng.choice(["basic", "plus", "pro"], size, p=[0.6, 0.3, 0.1]),
            "town": np.char.add("t", rng.integers(0, 16, size).astype(str)),
        }
    )
    return table.assign(y=draw(rng, table.x + (table.plan == "plus")))


def fitted(table, **keys):
    with warnings.catch_warnings(action="ignore"):
        classifier = Classifier(**{"map": "polynomial"} | keys)
        return classifier.fit(table.drop(columns="y"), table.y).model_


@cache
def trained(size=2000):
    return fitted(people(0, size))


def findings(model, new):
    table = Table(in_memory(new), ReadOptions())
    monitor = Monitor(model.saved, table)
    list(model.score_table(table, watch=monitor.add))
    return monitor.findings()


def drifted(model, new):
    return [change.column for change in findings(model, new).drift]


@pytest.fixture
def predict(tmp_path, capfd):
    """The scores, and what was said on standard error."""

    def run(model, new, *arguments):
        paths = [tmp_path / name for name in ("model.json", "new.csv", "scores.csv")]
        model.save(paths[0])
        new.to_csv(paths[1], index=False)
        assert main(list(map(str, ["predict", *paths[:2], "-o", paths[2], *arguments]))) == 0
        return pd.read_csv(paths[2]), capfd.readouterr().err

    return run


def test_a_threshold_moves_the_classes_and_the_metrics_but_no_probability(predict):
    new = people(1, 300)
    usual, (scores, said) = predict(trained(), new)[0], predict(trained(), new, "--threshold", 0.3)
    assert scores.probability.equals(usual.probability)
    assert scores.predicted.sum() > usual.predicted.sum()
    assert (scores.predicted == scores["class"]).all()
    assert (scores.predicted == (scores.probability >= 0.3)).all()
    shown = dict(re.findall(r"^  (.*?) +(\S+)$", said, re.MULTILINE))
    assert shown["Recall"] == f"{metrics.recall_score(new.y, scores.predicted):.1%}"
    assert shown["Log loss"] == f"{metrics.log_loss(new.y, scores.probability):.4f}"


@pytest.mark.parametrize("text", ["30", "-0.1", "nan", "30%", ""])
def test_a_threshold_must_be_a_probability(text, capfd):
    with pytest.raises(SystemExit):
        main(["predict", "model.json", "new.csv", f"--threshold={text}"])
    assert "from 0 to 1" in capfd.readouterr().err


CHANGES = {
    "a shift": ("x", lambda new: new.x + 0.7),
    "a wider spread": ("x", lambda new: new.x * 2.5),
    "a narrower spread": ("x", lambda new: new.x / 3),
    "another unit": ("income", lambda new: new.income / 1000),
    "more gaps": ("income", lambda new: new.income.where(new.index % 2 == 0)),
    "nothing but gaps": ("x", lambda new: np.nan),
    "a flag": ("member", lambda new: new.member * (new.index % 3 > 0)),
    "other shares": ("plan", lambda new: new.plan.where(new.index % 2 == 0, "pro")),
    "a new level": ("plan", lambda new: new.plan.replace("pro", "premium")),
    "empty words": ("plan", lambda new: new.plan.where(new.index % 4 > 0)),
    "many small changes": ("town", lambda new: new.town.where(new.index % 3 == 0, towns(new))),
}


def towns(new):
    return "t" + (new.index.to_series() % 8).astype(str)


@pytest.mark.parametrize(("column", "change"), CHANGES.values(), ids=CHANGES)
def test_the_column_that_changed_is_named_and_no_other(column, change):
    assert drifted(trained(), people(1, 1000).assign(**{column: change})) == [column]


def test_drift_comes_last_with_both_shares(predict):
    new = people(1, 400).assign(income=lambda new: new.income.where(new.index < 100))
    shares = f"{new.income.isna().mean():.1%}", f"{people(0, 2000).income.isna().mean():.1%}"
    expected = "Drift: `income` is empty in {} of these rows, against {} in training."
    assert predict(trained(), new)[1].splitlines()[-1] == expected.format(*shares)


@pytest.mark.parametrize("size", [40, 2000])
def test_a_fresh_sample_has_not_drifted(size):
    samples = (people(seed, [1, 5, 30, 100, 3000][seed % 5]) for seed in range(1, 51))
    assert not any(drifted(trained(size), new) for new in samples)


def test_a_small_change_or_another_spelling_is_no_drift_however_many_rows_show_it():
    new = people(1, 50_000)
    assert drifted(trained(), new.assign(x=new.x + 0.15, plan=" " + new.plan.str.upper())) == []


def test_the_rows_of_a_subject_are_not_taken_for_independent():
    def visits(seed):
        table = people(seed, 30).loc[np.repeat(range(30), 40)]
        return table.assign(who=table.index, town=table.index.map(f"{seed}-{{}}".format))

    model = fitted(visits(0), group="who", categorical=["town"])
    assert not any(drifted(model, visits(seed)) for seed in range(1, 10))


def test_rows_that_training_would_have_dropped_are_no_drift():
    assert drifted(fitted(people(0, 2000), missing="drop"), people(1, 2000)) == []


def test_counts_are_the_rows_that_they_stand_for():
    def tabled(seed):
        rows = people(seed, 5000)[["member", "plan", "town", "y"]]
        return rows, rows.value_counts().rename("n").reset_index()

    model, (rows, table) = fitted(tabled(0)[1], count="n"), tabled(1)
    assert drifted(model, rows) == drifted(model, table) == []
    assert "plan" in drifted(model, table.drop(columns="n"))
    one_by_one, counted = (findings(model, each).metrics for each in (rows, table))
    assert counted.confusion == one_by_one.confusion
    assert counted.auc == pytest.approx(one_by_one.auc)


def test_the_profile_holds_no_value_of_a_row_and_no_rare_level():
    table = people(0, 60)
    table.loc[0, "plan"] = "Ann's own"
    profile = fitted(table, features=["x", "income", "plan"]).saved.profile
    cuts = [cut for spread in profile.numbers for cut in spread.cuts]
    assert len(cuts) > 6 and not set(cuts) & {*table.x, *table.income}
    assert all(float(f"{cut:.3g}") == cut for cut in cuts)
    assert "Ann's own" not in profile.categories[0].common


def test_a_model_without_a_profile_still_scores_and_has_metrics(predict):
    new = pd.read_csv(RELEASED / "customers.csv")
    scores, said = predict(load_model(RELEASED / "filled.json"), new)
    assert f"{metrics.roc_auc_score(new.left == 'yes', scores.probability):.3f}" in said


def assert_metrics(found, y, probability, weights, threshold=0.5, tolerance=1e-12):
    expected = {
        "log_loss": metrics.log_loss(y, probability, sample_weight=weights),
        "auc": metrics.roc_auc_score(y, probability, sample_weight=weights),
        "brier": metrics.brier_score_loss(y, probability, sample_weight=weights),
        "average_precision": metrics.average_precision_score(y, probability, sample_weight=weights),
    }
    assert {name: getattr(found, name) for name in expected} == pytest.approx(
        expected, abs=tolerance
    )
    assert found.f1 == pytest.approx(
        metrics.f1_score(y, probability >= threshold, sample_weight=weights), abs=1e-10
    )


def test_metrics_have_the_weights_and_leave_out_rows_without_a_label_or_a_score():
    table = people(0, 400).assign(w=np.random.default_rng(0).lognormal(size=400))
    model = fitted(table, weight="w", missing="drop")
    new = table.assign(y=table.y.where(table.index % 7 > 0))
    kept, found = new.dropna(), findings(model, new)
    assert (found.rows, found.weighted_by) == (len(kept), ["w"])
    assert_metrics(found.metrics, kept.y, model.predict_proba(kept), kept.w)


def test_metrics_count_each_trial_and_have_the_offset():
    rng = np.random.default_rng(0)
    table = people(0, 100)[["x"]].assign(n=rng.integers(1, 9, 100), base=rng.normal(size=100))
    table["y"] = rng.binomial(table.n, expit(table.x + table.base))
    model = fitted(table, trials="n", offset="base")
    probability, weights = model.predict_proba(table), np.r_[table.y, table.n - table.y]
    found = findings(model, table).metrics
    assert_metrics(found, np.repeat([1, 0], 100), np.tile(probability, 2), weights)
    assert "no column `n`" in findings(model, table.drop(columns="n")).fault


def test_some_labels_against_the_rest(tmp_path):
    table = people(0, 300).assign(y=np.resize(["none", "mild", "bad", "worst"], 300))
    model = Study(tmp_path, table, positive=["bad", "worst"]).model()
    found = findings(model, table.replace("mild", "slight")).metrics
    assert_metrics(found, table.y.isin(["bad", "worst"]), model.predict_proba(table), None)


def test_a_wrong_label_costs_the_metrics_and_not_the_scores(predict):
    new = people(1, 50).assign(y=["maybe", *[1, 0] * 24, 1])
    scores, said = predict(trained(), new)
    assert scores.probability.count() == 50
    assert "`maybe`" in said and "Log loss" not in said
    assert "etrics" not in predict(trained(), new.assign(y=np.nan))[1]


def test_one_class_has_no_auc(predict):
    assert re.search("ROC AUC +–", predict(trained(), people(1, 5).assign(y=1))[1])


@pytest.mark.parametrize(("scale", "digits"), [(1e-3, 12), (2, 1), (5, 12)])
def test_many_rows_take_bounded_memory_and_lose_no_printed_digit(scale, digits):
    rng, tally = np.random.default_rng(0), running.RunningMetrics(0.4)
    z = (scale * rng.normal(size=450_000)).round(digits)
    y, weights = draw(rng, 2 * z / scale), rng.random(len(z))
    for rows in np.array_split(np.arange(len(z)), 9):
        tally.add(z[rows], (y * weights)[rows], ((1 - y) * weights)[rows])
        assert sum(part.shape[1] for part in tally._parts) <= running.MOST_HELD
    assert_metrics(tally.metrics(), y, expit(z), weights, 0.4, 5e-5)


@given(st.text(max_size=3).filter(lambda unit: unit not in ["", *"%$€£¥"]))
def test_a_unit_that_no_table_has_is_refused(tmp_path, unit):
    trained().save(path := tmp_path / "model.json")
    saved = json.loads(path.read_bytes())
    saved["units"][0] = unit
    path.write_text(json.dumps(saved))
    with pytest.raises(InputError, match="units"):
        load_model(path)
