"""The same bytes, whatever came before and however the jobs run."""

import os
import random
import signal
import time

import pytest

from helpers import Project, customers, differences, points

pytestmark = pytest.mark.slow
REPEATS = int(os.environ.get("REPEATS", "10"))


def two_datasets(project, rows=60):
    project.table("points.csv", points(rows=rows))
    project.table("churn.csv", customers())
    churn = {
        "path": "churn.csv",
        "id": "invoice",
        "exclude": ["joined"],
        "missing": "impute",
        "standardize": True,
    }
    project.configure(
        lambdas=[0, 1],
        folds=3,
        datasets={"points": {"path": "points.csv", "degree": 6}, "churn": churn},
    )


@pytest.mark.parametrize("seed", range(3))
def test_any_history_of_edits_ends_like_a_clean_run(project, tmp_path, seed):
    rng = random.Random(seed)
    choices = {
        "lambdas": [[1], [0, 1], [0.1, 1, 10], [10]],
        "degree": [1, 2, 3],
        "solvers": [["newton"], ["bfgs"], ["bfgs", "newton"], ["newton", "bfgs"]],
        "positive": [0, 1],
        "class_names": [{"positive": "a", "negative": "b"}, {"positive": "b", "negative": "a"}],
        "folds": [0, 2, 3],
        "exports": [True, False],
    }
    dataset = {"path": "t.csv", "lambdas": [1]}
    project.table("t.csv", points())
    for _ in range(8):
        for key in rng.sample([*choices, "data"], 2):
            if key == "data":
                project.table("t.csv", points(rng.randrange(3)))
                os.utime(project.folder / "t.csv", (1e9, 1e9))
            else:
                dataset[key] = rng.choice(choices[key])
        project.configure(datasets={"d": dataset})
        project.run(*rng.choice([[], [], ["results/d/features.json"]]))
    project.run()
    clean = project.fresh_copy(tmp_path / "clean")
    clean.run(cores=1)
    assert not differences(project.contents(), clean.contents())


def test_a_process_for_each_job_writes_the_same_bytes(project, tmp_path):
    two_datasets(project, rows=150_000)  # enough rows for several blocks, and so for threads
    project.run()
    spawned = project.fresh_copy(tmp_path / "spawned here")
    spawned.run("--workflow-profile", "none")
    assert not differences(project.contents(), spawned.contents())
    assert "Nothing to be done" in spawned.run()
    alone = project.fresh_copy(tmp_path / "alone")
    alone.run(cores=1)
    assert not differences(project.contents(), alone.contents())


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("reference"))
    two_datasets(project)
    started = time.monotonic()
    project.run()
    return project, time.monotonic() - started


@pytest.mark.parametrize("repeat", range(REPEATS))
def test_parallel_jobs_do_not_race(reference, tmp_path, repeat):
    again = reference[0].fresh_copy(tmp_path / "again")
    again.run(cores=4 + repeat % 3 * 6)
    assert not differences(again.contents(), reference[0].contents())


@pytest.mark.parametrize("repeat", range(REPEATS))
def test_a_signal_at_any_moment(reference, tmp_path, repeat):
    clean, seconds = reference
    expected, project, rng = (
        clean.contents(),
        clean.fresh_copy(tmp_path / "hit"),
        random.Random(repeat),
    )
    for _ in range(2):
        process = project.start(
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler)
        )
        time.sleep(rng.uniform(0.15, 0.9) * seconds)
        process.send_signal(rng.choice([signal.SIGKILL, signal.SIGINT]))
        process.communicate(timeout=60)
        assert all(expected[name] == content for name, content in project.contents().items())
        project.run("--unlock")
    project.run()
    assert not differences(project.contents(), expected)


def test_two_runs_at_once(reference, tmp_path):
    project = reference[0].fresh_copy(tmp_path / "both")
    for process in [project.start(), project.start()]:
        process.communicate(timeout=120)
    project.run()
    assert not differences(project.contents(), reference[0].contents())
