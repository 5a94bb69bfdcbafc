import resource
import signal

import pytest

from helpers import differences, points, wait_for


@pytest.fixture
def small(project):
    project.table("t.csv", points())
    project.configure(lambdas=[0, 1], folds=2, datasets={"d": {"path": "t.csv"}})
    return project


def test_the_same_bytes_after_a_kill_a_full_disk_and_deleted_files(small, tmp_path):
    clean = small.fresh_copy(tmp_path / "clean")
    clean.run(cores=1)
    expected = clean.contents()

    def assert_whole():
        assert all(expected[name] == content for name, content in small.contents().items())

    process = small.start()
    wait_for(small.results / "d/lambda_1/newton/model.json")
    process.kill()
    process.communicate()
    assert_whole()
    small.run("--unlock")

    # A limit on file size makes writes fail part-way, as a full disk does.
    output = small.run(
        passes=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000)),
    )
    assert "free space" in output
    assert_whole()
    small.run()
    assert not differences(small.contents(), expected)

    for name in ("d/best/model.json", "d/lambda_0/bfgs/trace.csv", "d/data.png", ".work/d/X.npy"):
        (small.results / name).unlink()
    small.run()
    assert not differences(small.contents(), expected)


def test_ctrl_c_stops_a_long_job_and_a_second_run_is_turned_away(project):
    project.table("t.csv", points(rows=50_000))
    project.configure(
        lambdas=[1],
        folds=0,
        exports=False,
        gradient_descent=True,
        max_iter=1_000_000,
        datasets={"d": {"path": "t.csv"}},
    )
    process = project.start(
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler)
    )
    try:
        wait_for(project.results / "d/lambda_1/boundary.png")
        assert "another run" in project.run("--nolock", "--ignore-incomplete", passes=False)
        process.send_signal(signal.SIGINT)
        output = process.communicate(timeout=30)[0]  # uninterrupted, it runs for many minutes
    finally:
        process.kill()
    assert process.returncode != 0
    assert "Traceback" not in output
    assert "d/lambda_1/gradient_descent/trace.csv" not in project.files()


def test_local_runs_are_not_rate_limited(small):
    """With the limiter on, these three jobs would take twenty minutes."""
    process = small.start(
        "results/d/lambda_1/newton/model.json", "--max-jobs-per-timespan", "1/10m"
    )
    try:
        process.communicate(timeout=120)
    finally:
        process.kill()
    assert process.returncode == 0
