"""The pipeline inside a user's own workflow. The examples are those of the manual."""

import os
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from helpers import ROOT, Project, customers, points
from logitflow import load_model

CONFIG, BEFORE_AND_AFTER, MODULE = re.findall(
    r"```\w+\n(.*?)```", (ROOT / "docs/your-own-workflow.md").read_text("utf-8"), re.DOTALL
)
RELEASED = ROOT / "tests/released/project"


@pytest.fixture
def own(tmp_path, monkeypatch):
    """A project that is run from its own folder, with its own Snakefile."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "lib"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    folder = tmp_path / "own"
    shutil.copytree(ROOT / "profiles", folder / "profiles")
    (folder / "data").mkdir()
    return Project(folder, folder)


def write(project, name, text):
    (project.folder / name).parent.mkdir(exist_ok=True)
    (project.folder / name).write_text(text, "utf-8")


def test_rules_before_and_after_with_their_own_packages_and_handlers(own):
    for package in ("scripts", "support"):
        write(own, f"{package}/__init__.py", f"NAME = 'my {package}'\n")
    handlers = "".join(
        f"\n{handler}:\n    print('{handler}', scripts.NAME, support.NAME)\n"
        for handler in ("onstart", "onsuccess")
    )
    write(own, "Snakefile", f"import scripts, support\n{BEFORE_AND_AFTER}{handlers}")
    write(own, "config.yaml", CONFIG.replace("[1]", "[1, 5]\nfolds: 2\nsolvers: [newton]"))
    own.table("data/export.csv", customers(1))
    own.table("data/new.csv", customers(2))
    output = own.run()
    assert "onstart my scripts my support" in output and "onsuccess my" in output
    assert "rule score:" in output and "rule load:" not in output
    assert "checks passed" in output
    assert "Nothing to be done" in own.run()
    before = pd.read_csv(own.folder / "scores.csv").probability

    own.table("data/export.csv", customers(3, rows=200))
    write(own, "config.yaml", CONFIG.replace("[1]", "[1]\nfolds: 2\nsolvers: [newton]"))
    own.run()
    assert own.csv("summary.csv").rows.tolist() == [(customers(3, rows=200).age >= 21).sum()]
    assert not (own.results / "churn/lambda_5").exists()

    # Only the cleaning rule's input changes, and only the scores are asked for.
    own.table("data/export.csv", customers(4))
    own.run("scores.csv")
    after = pd.read_csv(own.folder / "scores.csv").probability
    model = load_model(own.results / "churn/lambda_1/newton/model.json")
    assert after.tolist() == pytest.approx(model.predict_proba(customers(2)))
    assert own.json("churn/features.json")["rows"] == (customers(4).age >= 21).sum()
    assert (after != before).all()
    assert "report.html" not in own.files()


def test_a_temporary_data_file_and_a_rule_of_the_users_that_fails(own):
    snakefile = BEFORE_AND_AFTER.replace('"data/clean.csv"', 'temp("data/clean.csv")')
    write(own, "Snakefile", snakefile.replace('        "scores.csv",\n', "", 1))
    write(own, "config.yaml", CONFIG.replace("[1]", "[1]\nfolds: 0\nsolvers: [newton]"))
    own.table("data/export.csv", customers())
    own.run()
    assert "Nothing to be done" in own.run()

    own.table("data/export.csv", points())
    process = own.start()
    assert "Error in rule clean" in process.communicate(timeout=120)[0]
    assert not own.files()


def test_the_pipeline_joins_a_run_after_a_checkpoint_of_the_users(own):
    rules = """
def summary(_):
    checkpoints.clean.get()
    return "results/churn/data.json"

rule late:
    input: summary
"""
    write(own, "Snakefile", BEFORE_AND_AFTER.replace("rule clean", "checkpoint clean") + rules)
    write(own, "config.yaml", CONFIG)
    own.table("data/export.csv", customers())
    own.run("late")
    assert "churn/data.json" in own.files()


def test_two_modules_with_their_own_config_names_and_folders(own):
    second = """
module other:
    snakefile: WORKFLOW
    config: config["model"]

use rule * from other as other_*
use rule load from other as other_load with:
    threads: 1
"""
    write(own, "Snakefile", f'configfile: "config.yaml"\n{MODULE}{second}')
    model = {"results": "out", "lambdas": [2], "folds": 0, "datasets": {"p": {"path": "p.csv"}}}
    own.configure(samples=["not", "ours"], model=model)
    (own.folder / "study").mkdir()
    own.table("study/clean.csv", customers())
    own.table("p.csv", points())
    assert "study/results/report.html" in own.run("all", "other_everything")
    assert pd.read_csv(own.folder / "study/results/summary.csv").dataset.tolist() == ["churn"] * 2
    assert pd.read_csv(own.folder / "out/summary.csv")["lambda"].tolist() == [2, 2]
    assert (own.folder / "study/results/churn/best/model.json").exists()
    assert not own.results.exists()
    assert "Nothing to be done" in own.run("all", "other_everything")

    own.table("study/clean.csv", customers(rows=100))
    os.utime(own.folder / "study/clean.csv", (1e9, 1e9))
    own.run("study/results/churn/features.json")
    assert Project(own.folder / "study").json("churn/features.json")["rows"] == 100
    assert not (own.folder / "study/results/summary.csv").exists()

    own.configure(model=model | {"fold": 0})
    assert "the module's config: `fold` is not a known key" in own.run("-n", passes=False)


def test_a_project_and_results_of_the_first_release_are_taken_over(own):
    shutil.copytree(RELEASED, own.folder, dirs_exist_ok=True)
    (own.folder / "data/raw").mkdir()
    own.table("data/raw/churn.csv", customers())
    # That release's list of the files that it wrote for λ = 1 and 10.
    ledger = (RELEASED / "ledger.json").read_text()
    for name in [*re.findall(r'"(results/[^"]*)"', ledger), "results/notes.txt"]:
        (own.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (own.folder / name).write_text("old")
    (own.results / ".work/.ledger").write_text(ledger)

    assert "checks passed" in own.run("--config", "lambdas=[1]", "folds=2")
    assert [name for name, content in own.contents().items() if content == b"old"] == ["notes.txt"]
    assert "churn/best/model.json" in own.files()
    assert not (own.results / ".work/.ledger").exists()


def test_a_space_in_the_interpreters_path_without_the_profile(project, tmp_path, monkeypatch):
    (tmp_path / "my env").symlink_to(sys.prefix)
    python = tmp_path / "my env" / Path(sys.executable).relative_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", str(python))
    project.table("t.csv", points())
    project.configure(datasets={"d": {"path": "t.csv"}})
    project.run("results/d/lambda_1/newton/model.json", "--workflow-profile", "none")
    assert project.json("d/lambda_1/newton/model.json")["status"] == "converged"
