"""The message on separation names the levels that separate, whichever is the reference."""

import numpy as np
import pandas as pd
import pytest

from logitflow import load_model
from modelling import Study, draw


def table(seed, levels, rows=600):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(size=rows)})
    frame["shop"] = rng.choice([f"s{at:03}" for at in range(levels)], rows)
    frame["plan"] = rng.choice(["a", "b", "c"], rows)
    frame["y"] = draw(rng, frame.x / 2)
    return frame, rng


def pure_levels(frame):
    return {
        f"{column}={level}"
        for column in ("shop", "plan")
        for level, classes in frame.groupby(column).y.nunique().items()
        if classes == 1
    }


@pytest.mark.parametrize("seed", range(12))
def test_the_pure_levels_are_named_and_no_others(tmp_path, seed):
    levels = (2, 3, 6, 80)[seed % 4]
    frame, rng = table(seed, levels, 40 * levels + 200)
    others = rng.choice(np.arange(1, levels), min(seed // 4, levels - 2), replace=False)
    for level in [0, *others]:
        frame.loc[frame.shop == f"s{level:03}", "y"] = rng.integers(2)
    model = Study(tmp_path, frame).model(0)
    assert model.status == "separated"
    assert set(model.saved.separating_terms) == pure_levels(frame)
    assert "`shop=s000`" in model.saved.note
    model.save(tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").saved == model.saved


def test_a_reference_that_separates_once_another_level_is_set_aside(tmp_path):
    frame, _ = table(0, 5)
    frame.loc[frame.shop == "s000", "y"] = 0
    frame.loc[frame.plan == "c", "y"] = 1
    assert Study(tmp_path, frame).model(0).saved.separating_terms == ("shop=s000", "plan=c")


def test_other_levels_are_not_blamed_beside_a_number_that_separates_every_row(tmp_path):
    frame, _ = table(0, 5)
    frame.loc[frame.shop == "s000", "x"] = frame.x.abs()
    frame["y"] = (frame.x > 0).astype(int)
    assert Study(tmp_path, frame).model(0).saved.separating_terms == ("x", "shop=s000")
