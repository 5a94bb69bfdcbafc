"""The data's points, as every figure of them draws them; and the figure of the data alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from logitflow.core.arrays import Array
from logitflow.data.description import CategoryFeature, Description, NumberFeature
from logitflow.data.observations import Observations
from logitflow.data.screening import class_sample
from logitflow.data.variety import variety_of
from logitflow.figures.sheet import NEGATIVE, POSITIVE, Sheet, sheet
from logitflow.names import counted, shorten

MOST_POINTS = 1_500
MOST_BARS = 12
Legend = list[tuple[Artist, str]]


class Points:
    """A dataset as figures see it: its names, its ranges and a legible sample of its rows."""

    def __init__(self, name: str, rows: Observations, data: Description) -> None:
        self.name = name
        self.rows = class_sample(rows, MOST_POINTS, MOST_POINTS // 10)
        self.numeric = data.numeric
        self.categorical = data.categorical
        self.classes = (data.label.negative_name, data.label.positive_name)
        self.words = [name, *self.classes, *(each.name for each in data.features)]
        self.sample_note = (
            f"{len(self.rows):,} of {len(rows):,} rows drawn" if len(self.rows) < len(rows) else ""
        )

    def span(self, position: int) -> tuple[float, float]:
        return padded(self.numeric[position].min, self.numeric[position].max)

    def scatter(self, axes: Axes, x: Array, y: Array, scale: float = 1.0) -> Legend:
        """The classes differ in shape as well as in colour. A count sets a marker's area."""
        size: Any = 26 * scale * min(1.0, max(0.3, (200 / len(x)) ** 0.5))
        styles: list[dict[str, Any]] = [
            {"marker": "o", "facecolors": "none", "edgecolors": NEGATIVE, "linewidths": 0.9},
            {"marker": "+", "color": POSITIVE, "linewidths": 1.0},
        ]
        legend: Legend = []
        for side, style in enumerate(styles):
            members, counts = self.rows.label == side, self.rows.count
            sizes = (
                size
                if counts is None
                else size * np.maximum(0.3, 6 * counts[members] / counts.max())
            )
            legend.insert(
                0,
                (
                    axes.scatter(x[members], y[members], sizes, zorder=3, **style),
                    self.classes[side],
                ),
            )
        return legend

    def strips(self, axes: Axes, x: Array, scale: float = 1.0) -> Legend:
        """Negatives in a strip below 0, positives above 1, jittered to show their density."""
        jitter = np.random.default_rng(0).uniform(0.04, 0.2, len(x))
        axes.set_ylim(-0.25, 1.25)
        return self.scatter(axes, x, np.where(self.rows.positive, 1 + jitter, -jitter), scale)


def padded(low: float, high: float) -> tuple[float, float]:
    margin = max(0.06 * (high - low), 1e-9 * abs(high))
    if variety_of(np.array([low, high])) == "constant":
        margin = 0.5 * max(1.0, abs(low))
    return low - margin, high + margin


def _most_telling(features: Sequence[NumberFeature | CategoryFeature], count: int) -> list[int]:
    return sorted(sorted(range(len(features)), key=lambda at: -features[at].accuracy_alone)[:count])


def _bars(page: Sheet, points: Points, rows: Observations, at: int) -> Legend:
    levels, codes = rows.columns.levels[at], rows.columns.codes[:, at]
    weights = 1 if rows.count is None else rows.count
    totals = np.array(
        [np.bincount(codes, weights * (rows.label == side), len(levels)) for side in (0, 1)]
    )
    shown = np.sort(np.argsort(-totals.sum(axis=0), kind="stable")[:MOST_BARS])
    axes = page.axes(1.6, 0.9, 4.5, 3.2, x=f"Observations, by {points.categorical[at].name}")
    places = np.arange(len(shown))
    axes.set_yticks(places, [shorten(levels[code] or "(empty)", 20) for code in shown])
    axes.invert_yaxis()
    sides = ((1, -0.2, POSITIVE), (0, 0.2, NEGATIVE))
    return [
        (
            axes.barh(places + shift, totals[side, shown], 0.38, color=colour)[0],
            points.classes[side],
        )
        for side, shift, colour in sides
    ]


def draw_data(path: Path, name: str, rows: Observations, data: Description) -> None:
    points = Points(name, rows, data)
    numbers, shown = points.rows.columns.numbers, _most_telling(points.numeric, 2)
    names = [points.numeric[at].name for at in shown]
    levels = [level for each in rows.columns.levels for level in each]
    with sheet(path, 6.4, 4.8, points.words + ([] if shown else levels)) as page:
        if len(shown) == 2:
            axes = page.axes(0.85, 0.9, 5.25, 3.2, *names)
            legend = points.scatter(axes, *numbers[:, shown].T)
            axes.set(xlim=points.span(shown[0]), ylim=points.span(shown[1]))
        elif shown:
            axes = page.axes(0.85, 0.9, 5.25, 3.2, *names)
            jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(numbers))
            legend = points.scatter(axes, numbers[:, 0], points.rows.label + jitter)
            axes.set_yticks(
                [0, 1], [shorten(each, 20) for each in points.classes], rotation=90, va="center"
            )
            axes.set(xlim=points.span(0), ylim=(-0.5, 1.5))
        else:
            legend = _bars(page, points, rows, _most_telling(points.categorical, 1)[0])
        features = len(data.features)
        some = f"the most telling of {features} features" if features > max(1, len(shown)) else ""
        details = [counted(data.rows, "row"), some, points.sample_note if shown else ""]
        page.heading(name, "; ".join(filter(None, details)))
        page.legend(legend)
