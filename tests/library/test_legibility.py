"""Roundings, labels and axes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import points
from logitflow import rounding
from logitflow.explaining.importance import Importance, Ranking
from logitflow.figures import sheet
from logitflow.figures.boundary import draw_boundary
from logitflow.figures.convergence import draw_convergence
from logitflow.figures.data import draw_data, most_telling
from logitflow.figures.diagnostics import draw_diagnostics
from logitflow.figures.importance import draw_importance
from logitflow.figures.labels import fitted_apart, width_of
from logitflow.figures.points import Points
from modelling import Study, draw


@pytest.fixture
def drawn(monkeypatch):
    """The figures that a test draws."""
    figures, make = [], sheet.Figure
    monkeypatch.setattr(sheet, "Figure", lambda *size: figures.append(make(*size)) or figures[-1])
    return figures


@pytest.mark.parametrize(
    ("kind", "value", "text"),
    [
        ("share", 0.9069, "90.7%"),
        ("share", 0.0001, "<0.1%"),
        ("share", 0.9999, ">99.9%"),
        ("share", 1, "100.0%"),
        ("score", -0.0001, "0.000"),
        ("score", None, "–"),
        ("cost", 0.2192904, "0.219290"),
        ("coefficient", -25.161334, "−25.161"),
        ("probability", 0.776291, "0.776"),
        ("probability", 0.00042, "0.00042"),
        ("ratio", 3073.2, "3,073"),
        ("ratio", 999.7, "1,000"),
        ("ratio", 2.5, "2.50"),
        ("lambda_label", 3.162277660168, "3.16"),
        ("lambda_label", 31622.77660168, "31600"),
        ("lambda_label", 3.1622777, "3.1622777"),
        ("lambda_label", 0.0625, "0.0625"),
    ],
)
def test_roundings(kind, value, text):
    assert getattr(rounding, kind)(value) == text


@given(st.floats(1e-9, 1e9), st.lists(st.integers(-14, 0), max_size=6))
def test_lambdas_are_told_apart_however_close(lam, powers):
    lams = {0.0, 1.0, 1.0000000001, lam, *(lam * (1 + 3 * 10.0**power) for power in powers)}
    labels = {rounding.lambda_label(each, lams): each for each in lams}
    assert len(labels) == len(lams)
    assert all(float(label) == pytest.approx(each, rel=0.005) for label, each in labels.items())


@given(st.sets(st.text("ab年龄", max_size=30), max_size=8), st.integers(10, 30), st.booleans())
def test_labels_fit_and_differ(middles, room, is_chinese):
    shared = "客户过去十二个月的平均消费" if is_chinese else "how_satisfied_were_you_with_"
    labels = fitted_apart([f"{shared}{each}{shared}" for each in sorted(middles)], room)
    assert len(set(labels)) == len(middles)
    assert all(width_of(label) <= room for label in labels)


def test_labels_keep_the_words_that_differ():
    names = [f"how_satisfied_were_you_with_the_{each}_last_year" for each in ("food", "room")]
    food, room = fitted_apart(names, 24)
    assert "food" in food and "room" in room


def test_the_likeliest_level_is_told_from_the_others(tmp_path, drawn):
    levels = [f"中华人民共和国华东地区{each}省级行政单位" for each in ("江苏", "浙江")]
    study = Study(tmp_path, pd.DataFrame({"area": levels * 20, "y": [0, 1, 1, 1] * 10}))
    ranking = Ranking(1.0, 5, [Importance("area", 0.1, "by level", 0.01, levels[1])])
    draw_importance(tmp_path / "i.png", "d", ranking, study.data)
    assert "浙江" in drawn[0].axes[0].texts[0].get_text()


def test_with_an_offset_rows_are_drawn_at_their_whole_score(tmp_path, drawn):
    frame = points().rename(columns={"b": "exposure"})
    study = Study(tmp_path, frame, standardize=False, offset="exposure")
    model = study.model()
    draw_boundary(tmp_path / "b.png", Points("d", study.rows, study.data), [model])
    scores = model.theta[0] + model.theta[1] * frame.a + frame.exposure
    places = np.concatenate([each.get_offsets()[:, 0] for each in drawn[0].axes[0].collections])
    assert sorted(places) == pytest.approx(sorted(scores))


def test_equal_rows_do_not_hide_each_other_beside_a_boundary(tmp_path, drawn):
    study = Study(
        tmp_path, pd.DataFrame({"a": [0, 1] * 60, "b": [0, 1, 2] * 40, "y": [0, 1, 1, 0, 0] * 24})
    )
    draw_boundary(tmp_path / "b.png", Points("d", study.rows, study.data), [study.model()])
    places = np.concatenate([each.get_offsets() for each in drawn[0].axes[0].collections[1:3]])
    assert len(np.unique(places, axis=0)) == 120 and abs(places - places.round()).max() < 0.1
    assert any("spread apart" in text.get_text() for text in drawn[0].texts)


def test_gradient_descent_is_marked_as_cut_off_and_steps_are_on_a_plain_axis(tmp_path, drawn):
    newton, slow = [0.69, 0.3, 0.21, 0.2, 0.2], np.linspace(0.69, 0.6, 401).tolist()
    for descent in (slow, [*slow[:-1], 0.2]):
        arguments = {"newton": newton}, {"newton": "converged"}, descent
        draw_convergence(tmp_path / "c.png", "d", 0, *arguments)
    cut, finished = ([text.get_text() for text in each.legends[0].texts] for each in drawn)
    assert cut == [
        "Newton: converged in 4 steps",
        "Gradient descent: cut off at 400 steps, at cost 0.600000",
    ]
    assert "cut off" not in finished[1]
    assert {axes.get_xscale() for axes in drawn[0].axes} == {"linear"}
    assert drawn[0].axes[0].get_xlim()[1] < 5


@pytest.mark.parametrize("intercept", [-4.5, 4.5])
def test_calibration_axes_fit_a_rare_class(tmp_path, drawn, intercept):
    rng = np.random.default_rng(0)
    x = rng.normal(size=4000)
    found = Study(
        tmp_path, pd.DataFrame({"x": x, "y": draw(rng, 0.6 * x + intercept)})
    ).validation()
    draw_diagnostics(tmp_path / "d.png", "d", 1, "", found.metrics, found.curves)
    shares = found.curves.predicted_share + found.curves.observed_share
    for low, high in (drawn[0].axes[2].get_xlim(), drawn[0].axes[2].get_ylim()):
        assert low < min(shares) < max(shares) < high
        assert high - low < 2.2 * np.ptp(shares) < 0.2


@pytest.mark.parametrize("causes", [["plan"], ["a", "plan"], ["a", "b"], []])
def test_the_data_figure_shows_the_columns_that_matter(tmp_path, causes):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(400, 2)), columns=["a", "b"]).assign(
        plan=rng.choice(["basic", "pro"], 400), town=[f"t{n}" for n in rng.integers(0, 40, 400)]
    )
    pulls = {"a": frame.a, "b": frame.b, "plan": 2.0 * (frame.plan == "pro") - 1}
    y = draw(rng, sum((0.8 * pulls[each] for each in causes), np.zeros(400)))
    study = Study(tmp_path, frame.assign(y=y), categorical=["town"])
    shown, why = most_telling(study.data)
    assert ("most telling" in why) == bool(causes)
    assert not causes or [each.name for each in shown] == causes
    draw_data(tmp_path / "d.png", "d", study.rows, study.data)


def test_a_number_with_few_values_is_drawn_as_shares(tmp_path, drawn):
    frame = pd.DataFrame({"cars": [0, 1] * 100, "y": [0, 1, 0, 0, 1, 1, 0, 1] * 25})
    study = Study(tmp_path, frame)
    draw_data(tmp_path / "d.png", "d", study.rows, study.data)
    assert [bar.get_width() for bar in drawn[0].axes[0].patches] == [0.25, 0.75]
