"""A baseline that covers the chosen model alone."""

import pandas as pd
import pytest
from msgspec.structs import replace

from helpers import points
from logitflow.checks.baseline import Baseline, compare
from logitflow.errors import InputError
from logitflow.evaluation.results import Cell, Sweep
from logitflow.pipeline.config import load_config
from logitflow.reports.text import summary_markdown
from logitflow.tables.writing import write_table
from modelling import Study


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("study"), points(seed=1, rows=300))
    fits = {lam: (study.assessment(lam), study.validation(lam)) for lam in (0.5, 1, 10, 1e4)}

    def of(lams, chosen, name="d"):
        cells = [
            Cell(replace(fits[lam][0], dataset=name), fits[lam][1], lam == chosen) for lam in lams
        ]
        return Sweep(name, study.data, cells)

    return of


@pytest.fixture
def accepted(sweep, tmp_path):
    write_table(tmp_path / "b.csv", [cell.summary() for cell in sweep([1, 10], 1).cells])
    return tmp_path / "b.csv"


def failed(accepted, *sweeps, lam="best", metrics=()):
    baseline = Baseline(str(accepted), 0.005, lam, metrics)
    checks = compare(sweeps, baseline, accepted.with_name("summary.csv"))[0]
    assert checks
    return {check.check: check.actual for check in checks if not check.passed}


def test_another_grid_passes_and_a_worse_model_fails(sweep, accepted):
    assert not failed(accepted, sweep([0.5, 1e4], 0.5))
    assert "baseline" in failed(accepted, sweep([0.5, 1e4], 0.5), lam="all")
    assert list(failed(accepted, sweep([1e4], 1e4))) == ["baseline cv_log_loss"]


@pytest.mark.parametrize("lam", ["best", "all"])
def test_only_the_named_metrics_count(sweep, accepted, lam):
    table = pd.read_csv(accepted)
    table.assign(cv_auc=table.cv_auc + 0.1).to_csv(accepted, index=False, sep=";", decimal=",")
    same = sweep([1, 10], 1)
    assert not failed(accepted, same, lam=lam, metrics=("cv_log_loss",))
    assert list(failed(accepted, same, lam=lam, metrics=("cv_auc",))) == ["baseline cv_auc"]


def test_a_lost_model_fails_and_a_new_one_does_not(sweep, accepted):
    assert not failed(accepted, sweep([1], 1), sweep([1], 1, "new"))
    assert "has none" in failed(accepted, sweep([1], 1, "renamed"))["baseline"]
    assert "chose no model" in failed(accepted, sweep([1], None))["baseline"]


def test_a_run_that_chose_nothing_is_not_offered_for_acceptance(sweep, accepted):
    sweeps = [sweep([1], None)]
    checks, found = compare(sweeps, Baseline(str(accepted), 0.005, "best"), accepted)
    summary = summary_markdown(sweeps, checks, found, [])
    assert "No model could be compared" in summary and "`folds`" in summary
    assert "cp " not in summary and "No metric changed" not in summary


def test_a_chosen_model_whose_folds_separate_is_still_compared(sweep, accepted):
    poor = sweep([1e4], 1e4)
    cell = poor.cells[0]
    poor.cells[0] = Cell(cell.fit, replace(cell.validation, status="separated"), True)
    assert "baseline cv_log_loss" in failed(accepted, poor)


def test_comparing_nothing_does_not_pass(sweep, accepted):
    same, table = sweep([1, 10], 1), pd.read_csv(accepted)
    assert "`test_auc`" in failed(accepted, same, metrics=("cv_auc", "test_auc"))["baseline"]
    table.assign(chosen=False).to_csv(accepted, index=False)
    assert "`chosen`" in failed(accepted, same)["baseline"]
    table[["dataset", "lambda", "solver", "chosen"]].to_csv(accepted, index=False)
    assert "none of the scores" in failed(accepted, same)["baseline"]


def test_a_misspelt_metric_is_refused():
    baseline = {"path": "b.csv", "metrics": ["cv_acu"]}
    with pytest.raises(InputError, match="Did you mean `cv_auc`"):
        load_config(module={"baseline": baseline, "datasets": {"d": {"path": "t.csv"}}})


def test_a_dataset_without_the_metric_is_listed_as_not_compared(sweep, accepted):
    table = pd.read_csv(accepted)
    pd.concat([table, table.assign(dataset="e", cv_auc=None)]).to_csv(accepted, index=False)
    baseline = Baseline(str(accepted), 0.005, "best", ("cv_auc",))
    checks, found = compare([sweep([1], 1), sweep([1], 1, "e")], baseline, accepted)
    assert [each.dataset for each in [*checks, *found.new_cells]] == ["d", "e"]
    assert len(checks) == 1
