import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from helpers import points
from logitflow.figures.boundary import draw_boundary
from logitflow.figures.points import Points
from logitflow.figures.sheet import DPI, sheet
from logitflow.models.model import Model
from modelling import Study


@pytest.mark.parametrize(("theta", "axis"), [([-1, 2, 0], 0), ([-1, 0, 2], 1)])
def test_a_vertical_or_level_boundary_is_drawn_where_it_lies(tmp_path, theta, axis):
    study = Study(tmp_path, points(), standardize=False)
    model = Model(replace(study.model().saved, theta=theta))
    drawn = Points("d", study.rows, study.data)
    draw_boundary(tmp_path / "b.png", drawn, [model])

    dark = np.asarray(Image.open(tmp_path / "b.png").convert("RGB")).max(axis=2)[::-1] < 60
    start, length = [(0.85, 4.65), (0.9, 3.2)][axis]
    low, high = drawn.span(axis)
    expected = (start + length * (0.5 - low) / (high - low)) * DPI
    assert dark.sum(axis=axis).argmax() == pytest.approx(expected, abs=3)


def test_the_paper_is_white(tmp_path):
    with sheet(tmp_path / "line.png", 3, 2, []) as page:
        page.axes(0.8, 0.6, 2, 1.2, "x", "y").plot([0, 1, 2], [0, 3, 1])
    assert Image.open(tmp_path / "line.png").convert("RGB").getpixel((0, 0)) == (255, 255, 255)
