"""What Snakemake's own options, and other hands, do to a folder of results."""

import os
import shutil
import time

import pytest

from helpers import Project, differences, points
from logitflow.pipeline.config import load_config

MODEL = "d/lambda_1/newton/model.json"


def configure(project, **settings):
    settings = {"lambdas": [1], "folds": 2, "solvers": ["newton"], "exports": False} | settings
    project.configure(datasets={"d": {"path": "t.csv"}}, **settings)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("original"))
    project.table("t.csv", points())
    configure(project)
    project.run()
    return project


@pytest.fixture
def finished(original, tmp_path):
    return Project(shutil.copytree(original.folder, tmp_path / "copy"))


def test_touch_keeps_the_results_and_declares_them_current(finished, original):
    configure(finished, max_iter=99)
    finished.run("--touch")
    assert not differences(finished.contents(), original.contents())
    assert "Nothing to be done" in finished.run()


def test_a_dry_run_gives_the_true_reason(finished):
    configure(finished, max_iter=99)
    output = finished.run("--dry-run")
    (reason,) = [line for line in output.splitlines() if "'max_iter': 99" in line][:1]
    assert "Params have changed" in reason and "'max_iter': 400" in reason
    assert "rule load" not in output and "Forced" not in output


@pytest.mark.parametrize("name", [MODEL, "d/best/model.json"])
def test_a_truncated_model_is_named_and_then_rebuilt(finished, original, name):
    path = finished.results / name
    dates = path.stat()
    os.truncate(path, 100)
    os.utime(path, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    assert f"damaged or edited since logitflow wrote it: results/{name}" in finished.run(
        passes=False
    )
    assert path.stat().st_size == 100
    if name == MODEL:
        path.unlink()
        os.truncate(finished.results / ".work/d/X.npy", 100)  # nobody's but ours, so just rebuilt
        finished.run()
        assert not differences(finished.contents(), original.contents())


def test_a_summary_of_the_users_own_is_kept_and_results_picks_another_folder(finished):
    shutil.rmtree(finished.results)  # Snakemake still has its record of ours
    finished.results.mkdir()
    (finished.results / "summary.csv").write_text("mine")
    output = finished.run(passes=False)
    assert "would overwrite: results/summary.csv" in output and "`results`" in output

    configure(finished, results="fits/logit")
    assert f"See {finished.folder}/fits/logit/report.html" in finished.run()
    (finished.folder / "config.yaml").write_text("datasets: [")
    finished.run(passes=False)
    assert not (finished.folder / "fits/logit/summary.csv").exists()
    assert finished.contents() == {"summary.csv": b"mine"}


@pytest.mark.parametrize("option", ["--delete-all-output", "--touch"])
def test_no_option_deletes_or_adopts_a_file_of_the_users(project, option):
    project.table("t.csv", points())
    configure(project)
    project.results.mkdir()
    (project.results / "summary.csv").write_text("mine")
    assert "results/summary.csv. Move it away" in project.run(option, passes=False)
    assert project.contents() == {"summary.csv": b"mine"}


def test_a_run_with_nothing_to_do_leaves_nothing_stale(finished):
    configure(finished, lambdas=[2])
    assert "Nothing to be done" in finished.run("results/d/features.json")
    kept = "data.json", "data.png", "features.json", "effects.csv", "effects.png", "tests.csv"
    assert set(finished.files()) == {f"d/{name}" for name in kept}


def test_new_data_is_noticed_by_its_date_where_params_do_not_count(finished):
    finished.table("t.csv", points(rows=40))
    finished.run("results/d/features.json", "--rerun-triggers", "mtime")
    assert finished.json("d/features.json")["rows"] == 40


def test_results_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    config = load_config(module={"results": "~/fits", "datasets": {"d": {"path": "t.csv"}}})
    assert config.results == str(tmp_path / "fits")


def test_results_whose_receipts_are_lost_are_still_ours(finished, original):
    shutil.rmtree(finished.results / ".work")
    finished.run()
    assert not differences(finished.contents(), original.contents())


def test_results_restored_from_a_backup_do_not_pass_for_current(finished, original):
    finished.table("t.csv", points(5))
    finished.run("results/" + MODEL)
    expected = finished.contents()[MODEL]
    shutil.rmtree(finished.results)
    shutil.copytree(original.results, finished.results)
    finished.run("results/" + MODEL)
    assert finished.contents()[MODEL] == expected != original.contents()[MODEL]


def test_data_replaced_during_a_run(project, original):
    """A rule of the user's replaces it at a known moment: after the fit, before the verdict."""
    (project.folder / "Snakefile").write_text(f"""
include: "{project.checkout}/Snakefile"

rule replace:
    input: "results/{MODEL}"
    output: touch("replaced")
    priority: 9
    shell: "cp -p new.csv t.csv"
""")
    configure(project)
    project.table("t.csv", points(5))
    shutil.copy2(original.folder / "t.csv", project.folder / "new.csv")
    own = ("--snakefile", project.folder / "Snakefile", "--workflow-profile", "profiles/default")
    output = project.run("all", "replace", *own, passes=False, cores=1)
    assert "the data of d changed during the run" in output and "checks passed" not in output
    assert not project.files()
    project.run()
    assert not differences(project.contents(), original.contents())


def test_data_replaced_while_it_is_read(project):
    (project.folder / "Snakefile").write_text(f"""
include: "{project.checkout}/Snakefile"

import shutil
from logitflow.steps import load

read = load.load_dataset
load.load_dataset = lambda spec: (read(spec), shutil.copy2("new.csv", "t.csv"))[0]
""")
    configure(project)
    project.table("t.csv", points())
    project.table("new.csv", points(5))
    own = ("--snakefile", project.folder / "Snakefile", "--workflow-profile", "profiles/default")
    output = project.run("results/d/data.json", *own, passes=False)
    assert "its data changed while it was being read" in output
    assert not project.files()


def test_data_files_that_snakemake_cannot_take_as_inputs(finished):
    os.utime(finished.folder / "t.csv", (time.time() + 1e5,) * 2)
    finished.table("{1}.csv", points(rows=40))
    datasets = {"d": {"path": "t.csv"}, "e": {"path": "./{1}.csv"}, "f": {"path": "gone.csv"}}
    finished.configure(seed=1, datasets=datasets)
    targets = [f"results/{name}/features.json" for name in datasets]
    output = finished.run(*targets, "--keep-going", "--forceall", passes=False)
    assert "Error in dataset f: gone.csv" in output
    assert [finished.json(f"{name}/features.json")["rows"] for name in "de"] == [60, 40]
