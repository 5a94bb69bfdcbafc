"""The data alone: the one or two columns that best tell the classes apart."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.description import CategoryFeature, Description, NumberFeature
from logitflow.data.observations import Observations
from logitflow.data.screening import SAMPLE
from logitflow.figures.labels import fitted, fitted_apart
from logitflow.figures.points import Points
from logitflow.figures.sheet import GREY, POSITIVE, Sheet, sheet
from logitflow.names import EMPTY, counted
from logitflow.rounding import count, share

MOST_BARS = 12
BEYOND_CHANCE = 0.4  # noise reaches this about once in a hundred columns
Feature = NumberFeature | CategoryFeature
Box = tuple[float, float]  # a panel's bottom and height


def _lead(feature: Feature, data: Description) -> float:
    """How far a rule on this column beats a rule fitted to noise, which gains from every level.
    The unit is the standard error of a difference between the two classes' shares."""
    sizes = data.class_counts.positive, data.class_counts.negative
    error = math.sqrt(sum(1 / max(1, min(SAMPLE, size)) for size in sizes))
    if isinstance(feature, NumberFeature):
        chance = 0.87 / 2  # the mean of Kolmogorov's distribution
    else:
        shares = np.divide(list(feature.levels.values()), sum(feature.levels.values()))
        chance = np.sqrt(2 / math.pi * shares * (1 - shares)).sum() / 4
    return (feature.accuracy_alone - 0.5) / error - chance


def most_telling(data: Description) -> tuple[list[Feature], str]:
    """The columns to draw, in the table's order, and why those."""
    if len(data.features) <= 2:
        return data.features, ""
    best = sorted(data.features, key=lambda each: -_lead(each, data))[:2]
    telling = [each for each in best if _lead(each, data) > BEYOND_CHANCE]
    total = len(data.features)
    if not telling:
        return best[:1], f"the best of {total} columns, but no clearer than chance could make it"
    return sorted(telling, key=data.features.index), f"the most telling of {total} columns"


class _Levels(NamedTuple):
    column: str
    names: list[str]
    codes: Array  # each row's position among the names


def _as_levels(feature: Feature, points: Points, rows: Observations) -> _Levels | None:
    """A category; or a number with so few values that its points would hide each other."""
    if isinstance(feature, CategoryFeature):
        at = points.categorical.index(feature)
        names = [level or EMPTY for level in rows.columns.levels[at]]
        return _Levels(feature.name, names, rows.columns.codes[:, at])
    at = points.numeric.index(feature)
    drawn = points.rows.columns.numbers[:, at]
    if len(np.unique(drawn)) > min(MOST_BARS, len(drawn) // 10):
        return None
    values, codes = np.unique(rows.columns.numbers[:, at], return_inverse=True)
    names = [EMPTY if np.isnan(each) else f"{each:.8g}" for each in values]
    return _Levels(feature.name, names, codes)


def _bars(page: Sheet, box: Box, points: Points, rows: Observations, found: _Levels) -> None:
    """Shares, since the counts of a rare class would not show beside the other's."""
    (column, levels, codes), weights = found, rows.weights()
    totals = np.bincount(codes, weights, len(levels))
    positives = np.bincount(codes, rows.label * (1 if weights is None else weights), len(levels))
    shown = np.sort(np.argsort(-totals, kind="stable")[: min(MOST_BARS, np.count_nonzero(totals))])
    shares, (bottom, height) = positives[shown] / totals[shown], box
    axes = page.axes(2.0, bottom, 3.2, height, f"Share that is {points.classes[1]}")
    places = np.arange(len(shown))
    labels = [
        f"{share(part)} of {count(size)}" for part, size in zip(shares, totals[shown], strict=True)
    ]
    axes.bar_label(axes.barh(places, shares, 0.6, color=POSITIVE), labels, padding=3, size=8)
    axes.axvline(positives.sum() / totals.sum(), color=GREY, linewidth=0.8, linestyle=":", zorder=0)
    names = fitted_apart([levels[code] for code in shown], 26)
    axes.set_yticks(places, names, size=min(8.5, 60 * height / len(shown)))
    axes.set_ylim(len(shown) - 0.4, -0.6)
    axes.xaxis.set_major_formatter(lambda value, _: f"{100 * value:g}%")
    some = f" ({len(shown)} of {len(levels):,} levels)" if len(levels) > MOST_BARS else ""
    page.text(0.14, bottom + height + 0.06, fitted(column, 55) + some)


def _strips(page: Sheet, box: Box, points: Points, at: int) -> None:
    axes = page.axes(2.0, box[0], 4.1, box[1], points.numeric[at].name)
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(points.rows))
    points.scatter(axes, points.rows.columns.numbers[:, at], points.rows.label + jitter)
    axes.set_yticks([0, 1], fitted_apart(points.classes, 26))
    axes.set(xlim=points.span(at), ylim=(-0.5, 1.5))


def draw_data(path: Path, name: str, rows: Observations, data: Description) -> None:
    points, (shown, why) = Points(name, rows, data), most_telling(data)
    bars = list(filter(None, (_as_levels(each, points, rows) for each in shown)))
    dotted = {each.name for each in shown} - {each.column for each in bars}
    numbers = [at for at, each in enumerate(data.numeric) if each.name in dotted]
    with sheet(
        path, 6.4, 4.8, points.words + [word for each in bars for word in each.names]
    ) as page:
        if len(numbers) == 2:
            axes = page.axes(0.85, 0.9, 5.25, 3.2, *(each.name for each in shown))
            page.legend(points.scatter(axes, *points.rows.columns.numbers[:, numbers].T))
            axes.set(xlim=points.span(numbers[0]), ylim=points.span(numbers[1]))
        else:
            boxes = [(0.6, 1.35), (2.7, 1.35)] if len(shown) == 2 else [(0.6, 3.4)]
            for at in numbers:
                _strips(page, boxes.pop(), points, at)
            for each in bars:
                _bars(page, boxes.pop(), points, rows, each)
        details = [counted(data.rows, "row"), why, points.sample_note if numbers else ""]
        page.heading(name, "; ".join(filter(None, details)))
