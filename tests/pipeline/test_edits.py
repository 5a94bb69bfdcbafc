import os
import shutil

import pytest

from helpers import ROOT, Project, differences, points
from logitflow.pipeline import config

AGGREGATES = set(config.AGGREGATES) - {
    "comparison.csv",
    "nested.csv",
}  # no two entries here share a table


def configure(project, lambdas=(1,), first=None, **settings):
    datasets = {
        "one": {"path": "one.csv"} | (first or {}),
        "two": {"path": "two.csv", "lambdas": [1], "folds": 0, "solvers": ["newton"]},
    }
    project.configure(lambdas=list(lambdas), folds=2, datasets=datasets, **settings)


@pytest.fixture
def finished(project):
    project.table("one.csv", points(1))
    project.table("two.csv", points(2))
    configure(project)
    project.run()
    return project


def test_adding_and_removing_a_lambda(finished):
    original = finished.contents()
    os.utime(finished.folder / "one.csv")
    assert "Nothing to be done" in finished.run()

    configure(finished, [1, 5])
    written = {name for name in finished.rewritten_by() if not name.startswith("one/lambda_5/")}
    of_dataset = {
        "selection.json",
        "best/model.json",
        "best/held_out.csv",
        "best/thresholds.csv",
        "lambda_curve.png",
        "coefficient_path.png",
        "lambda_panel.png",
        "importance.csv",
        "importance.png",
    }
    assert written == {*AGGREGATES, *(f"one/{name}" for name in of_dataset)}
    assert finished.csv("summary.csv")["lambda"].tolist() == [1, 1, 5, 5, 1]

    (finished.results / "one/lambda_5/notes.txt").write_text("mine")
    configure(finished)
    finished.run()
    assert differences(finished.contents(), original) == ["one/lambda_5/notes.txt"]


def test_a_change_reruns_what_depends_on_it(finished):
    configure(finished, first={"degree": 2})
    written = finished.rewritten_by()
    assert {"one/features.csv", "one/lambda_1/bfgs/model.json", "summary.csv"} <= written
    assert not {name for name in written if name.startswith(("two/", "one/data."))}

    configure(finished, first={"degree": 2, "expect": [{"status": "converged"}]})
    assert finished.rewritten_by() <= AGGREGATES


def test_older_data_and_lost_records_still_rerun(finished, tmp_path):
    finished.table("one.csv", points(3))
    os.utime(finished.folder / "one.csv", (1e9, 1e9))
    shutil.rmtree(finished.folder / ".snakemake")
    assert not {name for name in finished.rewritten_by() if name.startswith("two/")}
    clean = finished.fresh_copy(tmp_path / "别的 folder")
    clean.run(cores=1)
    assert not differences(finished.contents(), clean.contents())


def test_a_code_change_reruns_the_steps_that_use_it(tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("lib", "workflow", "profiles"):
        shutil.copytree(ROOT / name, checkout / name)
    shutil.copy(ROOT / "Snakefile", checkout)
    project = Project(tmp_path / "project", checkout)
    project.table("t.csv", points())
    project.configure(lambdas=[1], folds=0, datasets={"d": {"path": "t.csv"}})
    project.run()

    def rerun_after_editing(module):
        with (checkout / "lib/logitflow" / module).open("a") as file:
            file.write("\n")
        return project.rewritten_by()

    assert rerun_after_editing("figures/convergence.py") == {
        "d/lambda_1/convergence.png",
        "report.html",
        "provenance.json",
    }
    written = rerun_after_editing("solvers/line_search.py")
    assert "d/lambda_1/newton/model.json" in written
    assert "d/features.json" not in written


def test_a_failed_run_leaves_nothing_stale(finished):
    original, good = finished.contents(), (finished.folder / "one.csv").read_text()
    (finished.folder / "one.csv").write_text(good + "0.5,oops,1\n")
    finished.table("two.csv", points(4))
    output = finished.run("--keep-going", passes=False)
    assert "one.csv, line 62, column `b`: `oops` is not a number" in output
    assert len(output.splitlines()) < 8
    left = finished.contents()
    assert all(name.startswith("two/") for name in left)
    assert left["two/lambda_1/newton/model.json"] != original["two/lambda_1/newton/model.json"]


def test_keep_going_gives_the_good_dataset_its_best_model(project):
    project.table("one.csv", points(1))
    configure(project, solvers=["newton"])
    assert "two.csv" in project.run("--keep-going", passes=False)
    assert "one/best/model.json" in project.files()


def test_a_bad_config_runs_no_job_and_withdraws_the_verdict(finished):
    original = finished.contents()
    configure(finished, [-1])
    assert "`lambdas[1]`" in finished.run(passes=False)
    assert set(differences(finished.contents(), original)) == AGGREGATES - {"provenance.json"}


def test_a_dry_run_changes_nothing_and_one_target_leaves_nothing_stale(finished):
    configure(finished, first={"degree": 2})
    assert not finished.rewritten_by("--dry-run")
    assert "summary.csv" in finished.files()
    finished.run("results/one/features.json")
    assert not {"summary.csv", "one/lambda_1/newton/model.json"} & finished.files().keys()
    assert "does not declare" in finished.run(
        "results/one/lambda_7/newton/model.json", passes=False
    )
