import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from PIL import Image

from helpers import COURSE, ROOT, points


def test_the_course_project_gives_the_courses_numbers(course, project):
    shutil.copytree(COURSE, project.folder / "data/raw", copy_function=shutil.copyfile)
    shutil.copy(ROOT / "examples/course/config.yaml", project.folder)
    output = project.run()
    assert len([line for line in output.splitlines() if "done" not in line]) < 25

    summary = project.csv("summary.csv").set_index(["dataset", "lambda", "solver"]).sort_index()
    assert len(summary) == 24
    assert summary.loc[("microchips", 1), "cost"].tolist() == pytest.approx(
        [0.529002729713] * 2, abs=1e-9
    )
    assert summary.loc[("microchips", 0, "newton"), ["train_accuracy", "chosen"]].tolist() == [
        105 / 118,
        False,
    ]
    assert project.json("admissions/lambda_0/bfgs/metrics.json")["queries"][
        "applicant"
    ] == pytest.approx(0.776291, abs=2e-6)
    assert project.csv("newton_exercise/lambda_0/newton/trace.csv").cost[1] == pytest.approx(
        0.440941, abs=1e-6
    )
    assert project.csv("microchips/features.csv").shape == (118, 28)
    predictions = project.csv("admissions/lambda_0/newton/predictions.csv")
    assert (predictions.label == predictions.predicted).sum() == 89

    figures = [path for name, path in project.files().items() if name.endswith(".png")]
    assert len(figures) == 3 * (4 + 4 * 3)
    for path in figures:  # axes and text are grey, so colour is data
        saturation = np.asarray(Image.open(path).convert("RGB").convert("HSV"))[..., 1]
        assert (saturation > 150).sum() > 500, path


@pytest.fixture
def server(tmp_path):
    (tmp_path / "served").mkdir()
    points().to_csv(tmp_path / "served/t.csv", index=False)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with HTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        digest = hashlib.sha256((tmp_path / "served/t.csv").read_bytes()).hexdigest()
        yield (
            httpd,
            {
                "path": "raw/t.csv",
                "url": f"http://127.0.0.1:{httpd.server_port}/t.csv",
                "sha256": digest,
            },
        )
        httpd.shutdown()


def test_a_download_is_checked_and_made_once(project, server):
    httpd, file = server
    project.configure(lambdas=[1], folds=0, datasets={"d": file | {"sha256": "0" * 64}})
    assert "SHA-256" in project.run(passes=False)
    assert not (project.folder / "raw/t.csv").exists()

    project.configure(lambdas=[1], folds=0, datasets={"d": file})
    project.run()
    assert "Nothing to be done" in project.run()

    project.table("raw/t.csv", points(1))
    assert "not the file that `sha256` describes" in project.run(passes=False)

    (project.folder / "raw/t.csv").unlink()
    httpd.shutdown()
    httpd.server_close()
    output = project.run(passes=False)
    assert f"Get it from {file['url']} and save it as {project.folder}/raw/t.csv" in output
