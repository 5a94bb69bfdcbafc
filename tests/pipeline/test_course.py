import re
import shutil

import numpy as np
import pytest
from PIL import Image

from helpers import COURSE, ROOT


def test_the_course_project_gives_the_courses_numbers(course, project):
    shutil.copytree(COURSE, project.folder / "data/raw", copy_function=shutil.copyfile)
    shutil.copy(ROOT / "examples/course/config.yaml", project.folder)
    output = project.run()
    assert f"See {project.folder}/results/report.html" in output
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
    selection = project.json("admissions/selection.json")
    assert (selection["lambda"], selection["lambda_cv"]) == (0, 100)
    assert project.csv("microchips/features.csv").shape == (118, 28)
    predictions = project.csv("admissions/lambda_0/newton/predictions.csv")
    assert (predictions.label == predictions.predicted).sum() == 89

    at_zero = project.json("admissions/lambda_0/bfgs/metrics.json")["at_zero"]
    assert at_zero["gradient"] == pytest.approx([-0.1, -12.0092, -11.2628], abs=5e-5)
    named = re.findall(r"`(\w+/[\w/]+\.\w+)`", (ROOT / "docs/course.md").read_text("utf-8"))
    assert set(named) - project.files().keys() == {"examples/course/results/report.html"}

    figures = [path for name, path in project.files().items() if name.endswith(".png")]
    assert len(figures) == 3 * (6 + 4 * 3) + 1  # and the curves of the degree-6 model
    for path in figures:  # axes and text are grey, so colour is data
        saturation = np.asarray(Image.open(path).convert("RGB").convert("HSV"))[..., 1]
        is_a_note = path.match("microchips/effects.png")  # powers have no odds ratios
        assert ((saturation > 150).sum() > 500) != is_a_note, path
