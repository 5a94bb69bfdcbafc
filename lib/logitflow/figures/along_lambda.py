"""Scores and coefficients against λ."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import PercentFormatter

from logitflow.core.arrays import Array
from logitflow.evaluation.results import Cell, Sweep, spread_evenly
from logitflow.figures.points import padded
from logitflow.figures.sheet import GREY, INK, NEGATIVE, POSITIVE, sheet
from logitflow.rounding import lambda_label

NAMED_TERMS = 9
MOST_TERMS = 200
HOPELESS_LOSS = 1.5  # a coin has 0.69
_SERIES = {
    "train": ("training", NEGATIVE),
    "cv": ("cross-validated", POSITIVE),
    "test": ("test", "#0a8a66"),
}


def _lambda_axis(axes: Axes, lams: Sequence[float]) -> Array:
    """A log scale, with 0 set apart to the left of it. Returns where each λ stands."""
    logs = [math.log10(lam) for lam in lams if lam] or [0.0]
    zero = logs[0] - max(1.0, (logs[-1] - logs[0]) / 5)
    places = np.array([math.log10(lam) if lam else zero for lam in lams])
    low, high = padded(places[0], places[-1])
    ticks = [0]
    for at in spread_evenly(len(lams), 7)[1:]:
        if places[at] - places[ticks[-1]] > (high - low) / 7.5:
            ticks.append(at)
    axes.set_xticks(places[ticks], [lambda_label(lams[at], lams) for at in ticks])
    axes.set_xlim(low, high)
    if lams[0] == 0 and len(lams) > 1:
        middle = (places[0] + places[1]) / 2
        axes.text(
            middle,
            0,
            "//",
            transform=axes.get_xaxis_transform(),
            ha="center",
            va="center",
            color=GREY,
        )
    return places


def _mark_choice(axes: Axes, sweep: Sweep, places: Array) -> list[tuple[Artist, str]]:
    selection, lams = sweep.selection, list(sweep.by_lambda())
    if selection is None:
        return []
    simpler = None if selection.lambda_1se == selection.lam else selection.lambda_1se
    marks = ((selection.lam, "chosen", "--"), (simpler, "nearly as good:", ":"))
    return [
        (
            axes.axvline(places[lams.index(lam)], color=INK, linewidth=0.8, linestyle=style),
            f"{name} λ = {lambda_label(lam, lams)}",
        )
        for lam, name, style in marks
        if lam is not None
    ]


def _separated_note(sweep: Sweep) -> str:
    cell = sweep.leaders()[0]
    if "separated" in (cell.status, cell.folds_status):
        return (
            f"At λ = {lambda_label(cell.lam)} the classes "
            f"separate{'' if cell.status == 'separated' else ' in a fold'}."
        )
    return ""


def _series(axes: Axes, places: Array, cells: Sequence[Cell], split: str, metric: str) -> Artist:
    """A value off the scale would flatten all others, so it is written at the top instead."""
    colour = _SERIES[split][1]
    values = np.array([getattr(cell.splits[split], metric) for cell in cells])
    off_scale = (values > HOPELESS_LOSS) & (values.min() <= HOPELESS_LOSS)
    if off_scale.any():
        height = 0.97 - 0.09 * (split == "test")
        top: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "color": colour}
        axes.plot(places[off_scale], [height] * off_scale.sum(), "^", markersize=5, **top)
        last = np.flatnonzero(off_scale)[-1]
        axes.text(places[last], height, f"  {values[last]:,.1f}", size=8, va="center", **top)
        values[off_scale] = np.nan
    if split == "cv":
        validations = (cell.validation for cell in cells)
        errors = np.array([each.standard_error(metric) for each in validations if each], float)
        axes.vlines(places, values - errors, values + errors, color=colour, linewidth=0.8)
    return axes.plot(places, values, "o-", color=colour, markersize=3.2, linewidth=1.3)[0]


def draw_lambda_curve(path: Path, sweep: Sweep) -> None:
    cells = sweep.leaders()
    splits = list(cells[0].splits)
    with sheet(path, 8.0, 3.9, [sweep.name]) as page:
        for left, metric, title in ((0.85, "log_loss", "Log loss"), (4.8, "accuracy", "Accuracy")):
            axes = page.axes(left, 0.95, 2.95, 2.25, "λ", title)
            places = _lambda_axis(axes, [cell.lam for cell in cells])
            legend = [
                (_series(axes, places, cells, split, metric), _SERIES[split][0]) for split in splits
            ]
            legend += _mark_choice(axes, sweep, places)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        bars = "Bars: ± one standard error over the folds. " if "cv" in splits else ""
        page.heading(f"{sweep.name}: scores against λ", bars + _separated_note(sweep))
        page.legend(legend)


def _entries(slopes: Array) -> Array:
    """For each term, the place among the λ of the largest at which it is not 0, or else -1."""
    places = np.arange(len(slopes))[:, None]
    return np.where(np.nan_to_num(slopes) != 0, places, -1).max(axis=0)


def _mark_entries(axes: Axes, places: Array, slopes: Array, named: Array, colours: Array) -> None:
    """Where each named term is first seen, and along the top, how many terms are in."""
    for term, entry, colour in zip(named, _entries(slopes[:, named]), colours, strict=False):
        if entry >= 0:
            axes.plot(places[entry], slopes[entry, term], "D", color=colour, mfc="white", ms=4.5)
    top: dict[str, Any] = {"size": 8, "color": GREY, "ha": "center"}
    axes.text(0.5, 1.085, "Terms that are not 0", transform=axes.transAxes, **top)
    for place, row in zip(places, slopes, strict=True):
        if place in axes.get_xticks() and not np.isnan(row).any():
            count = f"{np.count_nonzero(row):,}"
            axes.text(place, 1.02, count, transform=axes.get_xaxis_transform(), **top)


def draw_coefficient_path(path: Path, sweep: Sweep) -> None:
    cells = sweep.leaders()
    if cells[0].fit.effect_sizes is None:
        title, unit, about = "coefficient path", "Coefficient", "Without the intercept."
        terms = cells[0].fit.coefficients.terms[1:]
        slopes = np.array([cell.fit.coefficients.estimates[1:] for cell in cells])
    else:
        title, unit = "the size of each effect against λ", "Log odds"
        about = "An effect's standard deviation over the training rows."
        terms = list(cells[0].fit.effect_sizes)
        slopes = np.array([list((cell.fit.effect_sizes or {}).values()) for cell in cells])
    if any(cell.status == "converged" for cell in cells):  # a separated fit's sizes mean nothing
        slopes[[cell.status == "separated" for cell in cells]] = np.nan
    reference = slopes[cells.index(sweep.best)] if sweep.best else np.nanmedian(slopes, axis=0)
    order = np.argsort(-np.abs(reference), kind="stable")
    if is_lasso := cells[0].fit.l1_ratio > 0:
        about = "Terms in the order in which they enter (◇) as λ falls."
        order = order[np.argsort(-_entries(slopes)[order], kind="stable")]
    order = order[:MOST_TERMS]
    largest, typical = np.nanmax(np.abs(slopes), initial=0.0), np.abs(reference).max(initial=0.0)
    with sheet(path, 8.0, 4.2, [sweep.name, *(terms[at] for at in order[:NAMED_TERMS])]) as page:
        axes = page.axes(0.95, 0.6, 4.7, 2.6 if is_lasso else 2.9, "λ", unit)
        places = _lambda_axis(axes, [cell.lam for cell in cells])
        axes.axhline(0, color=GREY, linewidth=0.6)
        colours = np.delete(colormaps["tab10"](range(10)), 7, axis=0)  # grey is for the others
        legend: list[tuple[Artist, str]] = [
            (
                axes.plot(places, slopes[:, at], "o-", color=colour, markersize=2.5, linewidth=1.2)[
                    0
                ],
                terms[at],
            )
            for at, colour in zip(order, colours, strict=False)
        ]
        if is_lasso:
            _mark_entries(axes, places, slopes, order[:NAMED_TERMS], colours)
        if len(order) > NAMED_TERMS:
            others = [np.column_stack([places, slopes[:, at]]) for at in order[NAMED_TERMS:]]
            lines = axes.add_collection(
                LineCollection(others, color="#c4c4c4", linewidth=0.7, zorder=1)
            )
            rest = len(terms) - NAMED_TERMS
            which = f"of {rest:,} others" if len(others) < rest else "other terms"
            legend.append((lines, f"{len(others)} {which}"))
        scale = ""
        if largest > 30 * typical > 0:
            linear_part = 10.0 ** math.floor(math.log10(typical))
            axes.set_yscale("symlog", linthresh=linear_part)
            axes.yaxis.get_major_locator().set_params(numticks=9)  # type: ignore[call-arg]
            axes.yaxis.set_major_formatter(lambda value, _: f"{value:g}".replace("-", "−"))
            axes.minorticks_off()
            scale = f"Logarithmic beyond ±{linear_part:g}. "
        axes.autoscale(axis="y")
        legend += _mark_choice(axes, sweep, places)
        left_out = (
            "The separated fit at λ = 0 is left out."
            if np.isnan(slopes).any()
            else _separated_note(sweep)
        )
        page.heading(f"{sweep.name}: {title}", f"{about} {scale}{left_out}")
        page.legend(legend, room=26, loc="center left", bbox_to_anchor=(0.715, 0.48))
