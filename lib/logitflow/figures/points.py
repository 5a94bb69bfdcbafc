"""The data's points, as every figure of them draws them."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from logitflow.core.arrays import Array
from logitflow.data.description import Description
from logitflow.data.observations import Observations
from logitflow.data.screening import class_sample
from logitflow.data.variety import variety_of
from logitflow.figures.sheet import NEGATIVE, POSITIVE

MOST_POINTS = 1_500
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
