import numpy as np
import pytest
from PIL import Image

from helpers import points
from logitflow.data.dataset import load_dataset
from logitflow.data.encoder import Recipe
from logitflow.data.spec import DataSpec
from logitflow.figures.boundary import draw_boundary
from logitflow.figures.points import Points
from logitflow.figures.sheet import DPI
from logitflow.model import Model


@pytest.mark.parametrize(("theta", "axis"), [([-1, 2, 0], 0), ([-1, 0, 2], 1)])
def test_a_vertical_or_level_boundary_is_drawn_where_it_lies(tmp_path, theta, axis):
    points().to_csv(tmp_path / "t.csv", index=False)
    dataset = load_dataset(DataSpec(str(tmp_path / "t.csv")))
    encoder = Recipe(["a", "b"], [], 1, False, False, {}).learn(dataset.train.columns, None)
    model = Model(
        np.array(theta, float), encoder, 0.5, None, "converged", {"lambda": 1, "solver": "newton"}
    )
    drawn = Points("d", dataset.train, dataset.description)
    draw_boundary(tmp_path / "b.png", drawn, [model])

    dark = np.asarray(Image.open(tmp_path / "b.png").convert("RGB")).max(axis=2)[::-1] < 60
    start, length = [(0.85, 4.65), (0.9, 3.2)][axis]
    low, high = drawn.span(axis)
    expected = (start + length * (0.5 - low) / (high - low)) * DPI
    assert dark.sum(axis=axis).argmax() == pytest.approx(expected, abs=3)
