import shutil
from xml.etree import ElementTree

import pandas as pd
from msgspec.structs import replace

from helpers import ROOT, points
from logitflow.checks.sweep import check_sweep
from logitflow.evaluation.results import Cell, Sweep
from modelling import Study

REPORTS = {"summary.csv", "summary.md", "checks.json", "checks.xml", "report.html"}


def failures(project):
    return [each for each in project.json("checks.json")["checks"] if not each["passed"]]


def test_a_failed_expectation_fails_every_run_and_leaves_the_reports(project):
    project.table("t.csv", points())
    expect = [
        {"lambda": 1, "solver": "bfgs", "metric": "train_accuracy", "min": 0.999},
        {"term": "c", "min": 0, "solver": "newton"},
        {"lambda": "best", "metric": "cv_auc", "max": 1},
    ]
    project.configure(lambdas=[1], datasets={"d": {"path": "t.csv", "expect": expect}})
    for _ in range(2):
        output = project.run(passes=False)
        actual = project.csv("summary.csv").train_accuracy[1]
        assert f"d, λ = 1, bfgs, train_accuracy: expected ≥ 0.999, actual {actual:.12g}" in output
        assert "no such term" in output
        assert project.files().keys() >= REPORTS
    assert (
        len(failures(project))
        == len(ElementTree.parse(project.results / "checks.xml").findall(".//failure"))
        == 2
    )


def test_an_unfinished_fit_fails_and_is_never_chosen(project):
    project.table("t.csv", points())
    project.configure(lambdas=[1], max_iter=1, datasets={"d": {"path": "t.csv"}})
    assert "actual max_iter" in project.run(passes=False)
    assert project.json("d/lambda_1/newton/model.json")["status"] == "max_iter"
    assert project.json("d/selection.json")["lambda"] is None
    assert "d/best/model.json" not in project.files()
    assert "selection" in {each["check"] for each in failures(project)}


def test_solvers_that_disagree_fail(tmp_path):
    study = Study(tmp_path, points())
    newton = replace(study.assessment(), cost=0.5)

    def failed(cost, difference):
        differences = {"newton": difference}
        bfgs = replace(newton, solver="bfgs", cost=cost, probability_rms_difference=differences)
        sweep = Sweep("d", study.data, [Cell(newton, None), Cell(bfgs, None)])
        return [each.check for each in check_sweep(sweep, [], 1e-12) if not each.passed]

    assert failed(0.5 + 1e-13, 1e-7) == []
    assert failed(0.5 + 1e-10, 1e-7) == ["costs agree"]
    assert failed(0.5, 1e-4) == ["probabilities agree"]


def test_powers_that_rounding_makes_redundant_are_not_called_converged(project):
    frame = points(rows=300)
    project.table("t.csv", pd.DataFrame({"year": frame.index % 30 + 1990, "y": frame.y}))
    project.configure(lambdas=[0], folds=0, datasets={"d": {"path": "t.csv", "degree": 7}})
    assert "`standardize: true`" in project.run(passes=False)


def test_a_baseline(project):
    def configure(lambdas):
        project.configure(
            lambdas=lambdas,
            folds=2,
            solvers=["newton"],
            baseline={"path": "baseline.csv"},
            datasets={"d": {"path": "t.csv"}},
        )

    project.table("t.csv", points())
    configure([1, 10])
    assert "cp results/summary.csv baseline.csv" in project.run(passes=False)
    shutil.copy(project.results / "summary.csv", project.folder / "baseline.csv")
    project.run()

    accepted = project.csv("summary.csv")
    accepted.loc[0, ["cv_auc", "train_accuracy", "cv_log_loss"]] += [0.02, 0.004, 0.3]
    accepted.to_csv(project.folder / "baseline.csv", index=False, sep=";", decimal=",")
    configure([1, 3])
    project.run(passes=False)
    assert [(each["lambda"], each["check"]) for each in failures(project)] == [
        (1, "baseline cv_auc"),
        (10, "baseline"),
    ]
    markdown = (project.results / "summary.md").read_text("utf-8")
    row = next(line for line in markdown.splitlines() if "WORSE" in line)
    old = accepted.cv_auc[0]
    assert [cell.strip() for cell in row.split("|")[4:8]] == [
        "cv_auc",
        f"{old:.6g}",
        f"{old - 0.02:.6g}",
        "-0.02",
    ]
    assert "New cells" in markdown


def test_a_released_config_and_baseline_open(project):
    for name in ("config.yaml", "baseline.csv", "customers.csv"):
        shutil.copy(ROOT / "tests/released/0.1.0" / name, project.folder)
    project.run("results/checks.json")
    checks = project.json("checks.json")
    compared = {
        (each["dataset"], each["lambda"])
        for each in checks["checks"]
        if each["check"].startswith("baseline") and each["actual"] != "this run has none"
    }
    assert len(compared) == len(pd.read_csv(project.folder / "baseline.csv"))
    # These two have no gaps to flag and nothing to scale, so only the ranking within folds is new.
    changes = [
        each for each in checks["baseline"]["changes"] if each["dataset"] in ("raw", "words")
    ]
    assert {each["metric"] for each in changes} == {"cv_auc", "cv_average_precision"}
