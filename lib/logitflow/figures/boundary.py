"""Where a model draws the line: one λ with all solvers, and a panel across λ."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap

from logitflow import rounding
from logitflow.core.arrays import Array
from logitflow.core.sigmoid import sigmoid
from logitflow.data.columns import Columns
from logitflow.evaluation.results import Cell
from logitflow.figures.labels import fitted
from logitflow.figures.points import Legend, Points, padded
from logitflow.figures.sheet import GREY, INK, LINE_STYLES, sheet
from logitflow.models.model import Model

GRID = 160
_BANDS = np.linspace(0, 1, 11)
_SHADES = LinearSegmentedColormap.from_list("", ["#f7cda9", "#ffffff", "#a9cdea"])(
    _BANDS[1:] - 0.05
)
_FAR = 1e6  # log-odds are clipped to this for drawing


def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def _at(model: Model, *coordinates: Array) -> Array:
    """NaN, which is left blank, where a formula's log or root has no value."""
    numbers = np.column_stack([each.ravel() for each in coordinates])
    log_odds = model.log_odds(Columns(numbers, np.empty((len(numbers), 0), int), []))
    return log_odds.clip(-_FAR, _FAR).reshape(coordinates[0].shape)


def _label(model: Model) -> str:
    return model.saved.solver + ("" if model.status == "converged" else f" ({model.status})")


def _is_piled(points: Points) -> bool:
    """Do most rows hide behind others, as where both columns have few values?"""
    return _is_plane(points) and 4 * len(np.unique(points.rows.columns.numbers, axis=0)) < len(
        points.rows
    )


def _plane(axes: Axes, points: Points, models: Sequence[Model], scale: float) -> Legend:
    x, y = np.meshgrid(*(np.linspace(*points.span(at), GRID) for at in (0, 1)))
    surfaces = [_at(model, x, y) for model in models]
    levels = [-2 * _FAR, *map(_logit, _BANDS[1:-1]), 2 * _FAR]
    axes.contourf(x, y, surfaces[0], levels, colors=_SHADES)
    numbers = points.rows.columns.numbers
    if _is_piled(points):
        shifts = np.random.default_rng(0).uniform(-0.04, 0.04, numbers.shape)
        numbers = numbers + shifts * np.ptp(numbers, axis=0)
    legend = points.scatter(axes, numbers[:, 0], numbers[:, 1], scale)
    for number, (model, surface) in enumerate(zip(models, surfaces, strict=True)):
        lines: Any = contour_generator(x, y, surface).lines(_logit(model.threshold))
        drawn = LineCollection(lines, **_line_style(number))
        legend.append((axes.add_collection(drawn, autolim=False), _label(model)))
    axes.set(xlim=points.span(0), ylim=points.span(1))
    return legend


def _line_style(number: int) -> dict[str, Any]:
    """Solvers that agree lie on top of each other, so each stays visible through the next."""
    colour, width = (INK, 1.7) if number == 0 else ("#d81b84", 1.1)
    return {"color": colour, "linewidth": width, "linestyle": LINE_STYLES[number % 3], "zorder": 4}


def _curve(axes: Axes, points: Points, models: Sequence[Model], scale: float) -> Legend:
    """The probability along the only feature or, with more, along the first model's score."""
    if _is_single(points):
        x, span = points.rows.columns.numbers[:, 0], points.span(0)
        grid = np.linspace(*span, 600)
        curves = [(model, _at(model, grid)) for model in models]
    else:
        x = points.rows.with_offset(models[0].log_odds(points.rows.columns))
        span = padded(min(x.min(), -1.0), max(x.max(), 1.0))
        grid = np.union1d(np.linspace(*span, 200), np.linspace(-8, 8, 100))
        curves = [(models[0], grid)]
    legend = points.strips(axes, x, scale)
    for number, (model, log_odds) in enumerate(curves):
        legend.append((axes.plot(grid, sigmoid(log_odds), **_line_style(number))[0], _label(model)))
    threshold = models[0].threshold
    legend.append(
        (
            axes.axhline(threshold, color=GREY, linewidth=0.8, linestyle=":"),
            f"threshold {rounding.threshold(threshold)}",
        )
    )
    axes.set(xlim=span, yticks=[0, 0.5, 1])
    return legend


def _is_single(points: Points) -> bool:
    return len(points.numeric) == 1 and not points.categorical and points.rows.offset is None


def _is_plane(points: Points) -> bool:
    return len(points.numeric) == 2 and not points.categorical and points.rows.offset is None


def _axis_names(points: Points) -> list[str]:
    names = [each.name for each in points.numeric]
    if _is_plane(points):
        return names
    return [names[0] if _is_single(points) else "Score (log-odds)", f"P({points.classes[1]})"]


def _draw(axes: Axes, points: Points, models: Sequence[Model], scale: float = 1.0) -> Legend:
    return (_plane if _is_plane(points) else _curve)(axes, points, models, scale)


def draw_boundary(path: Path, points: Points, models: Sequence[Model]) -> None:
    """The first model gives the shading or the score."""
    lead = models[0]
    with sheet(path, 6.4, 4.8, points.words) as page:
        axes = page.axes(0.85, 0.9, 4.65 if _is_plane(points) else 5.25, 3.2, *_axis_names(points))
        legend = _draw(axes, points, models)
        if _is_plane(points):
            page.colour_bar((5.62, 0.9, 0.13, 3.2), _SHADES, f"P({fitted(points.classes[1], 36)})")
        details = [
            f"Boundary at probability {rounding.threshold(lead.threshold)}"
            if _is_plane(points)
            else "Each row at its class",
            "separated: one of many equally good fits" if lead.status == "separated" else "",
            points.sample_note,
            "equal rows spread apart" * _is_piled(points),
        ]
        page.heading(
            f"{points.name}, λ = {rounding.lambda_label(lead.saved.lam)}",
            "; ".join(filter(None, details)),
        )
        page.legend(legend)


def draw_panel(path: Path, points: Points, cells: Sequence[Cell], models: Sequence[Model]) -> None:
    """From overfit to underfit: one small boundary for each λ."""
    columns = 2 if len(cells) == 4 else min(3, len(cells))
    rows, lams = -(-len(cells) // columns), [cell.lam for cell in cells]
    width = max(2.45, 5.45 / columns - 0.5)
    with sheet(path, 0.55 + columns * (width + 0.55), 1.1 + rows * 2.75, points.words) as page:
        x_name, y_name = _axis_names(points)
        for number, (cell, model) in enumerate(zip(cells, models, strict=True)):
            row, column = divmod(number, columns)
            left, bottom = 0.85 + column * (width + 0.55), 0.9 + (rows - 1 - row) * 2.75
            is_lowest = number + columns >= len(cells)
            axes = page.axes(left, bottom, width, 2.0, x_name * is_lowest, y_name * (column == 0))
            legend = _draw(axes, points, [model], scale=0.55)
            status = "" if cell.status == "converged" else f" ({cell.status})"
            page.text(
                left,
                bottom + 2.22,
                f"λ = {rounding.lambda_label(cell.lam, lams)}{status}",
                weight="bold",
            )
            names = {"train": "training", "cv": "cross-validated"}
            scores = [
                f"{names[split]} {rounding.share(each.accuracy)}"
                for split, each in cell.splits.items()
                if split in names
            ]
            page.text(left, bottom + 2.06, "Right: " + ", ".join(scores), size=7.5, color=GREY)
        page.heading(f"{points.name}: the fit as λ grows")
        page.legend(
            [
                *legend[:2],
                (legend[2][0], "boundary" if _is_plane(points) else "probability"),
                *legend[3:],
            ]
        )
