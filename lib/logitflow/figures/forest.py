"""The forest plot: each odds ratio with its interval, on a logarithmic axis."""

import math
from collections.abc import Sequence
from pathlib import Path
from textwrap import wrap

import numpy as np
from matplotlib.axes import Axes

from logitflow.core.arrays import Array
from logitflow.figures.labels import fitted, fitted_apart, width_of
from logitflow.figures.sheet import GREY, POSITIVE, sheet
from logitflow.inference.records import EffectTable, Estimate, JointTest
from logitflow.names import counted, listing
from logitflow.rounding import p_value, ratio

MOST_ROWS = 40  # effects.csv has the others
WIDTH, ROW, LINE = 9.0, 0.24, 0.16  # inches
REACH = math.log(1e4)  # of the axis, either way; what lies beyond ends in an arrow


def _detail(row: Estimate) -> str:
    details = [] if row.reference is None else [f"vs {fitted(row.reference, 12)}"]
    if row.per is not None and (units := row.per * row.multiple) != 1:
        details.append(f"per {units:,.8g}")
    return f" ({', '.join(details)})" if details else ""


def _figures(row: Estimate) -> str:
    middle, low, high = row.odds_ratios(row.multiple)
    if row.estimate is None:
        return "no estimate"
    if row.low is None or row.high is None:
        return f"{ratio(middle or math.inf)}, no interval"
    middle, low, high = (math.inf if each is None else each for each in (middle, low, high))
    return f"{ratio(middle)} ({ratio(low)} to {ratio(high)})"


def _shown(rows: list[Estimate]) -> list[Estimate]:
    """In the table's order. Of too many, the levels of the largest categories are left out."""
    columns = [row.column for row in rows]
    order = sorted(range(len(rows)), key=lambda at: columns.count(columns[at]))
    return [rows[at] for at in sorted(order[:MOST_ROWS])]


def _tests(tests: Sequence[JointTest]) -> list[str]:
    """What stands in for the plot where no term has an odds ratio."""
    names = fitted_apart([each.term for each in tests], 80)
    return [
        f"{name}: {counted(each.df, 'term')}, joint p {p_value(each.p_value)}"
        for name, each in zip(names, tests, strict=True)
    ]


def _ticks(left: float, right: float) -> list[float]:
    """The finest round odds ratios that have room."""
    decades = 10.0 ** np.arange(-4, 5)
    ladders = [1 + step * np.arange(-4, 9) for step in (0.01, 0.02, 0.05, 0.1, 0.2)]
    ladders += [np.outer(decades, [1, 2, 5]).ravel(), decades, decades[::2]]
    for ladder in ladders:
        places = np.log(ladder)
        inside = (left <= places) & (places <= right)
        spans = places[0] <= left and right <= places[-1]
        if spans and np.diff(places[inside]).min(initial=np.inf) > (right - left) / 9:
            break
    return [float(each) for each in ladder[inside]]


def _draw(axes: Axes, log_odds: Array) -> None:
    """A column for each row of the plot: its estimate, and the two ends of its interval."""
    known = np.r_[-0.02, 0.02, log_odds[np.isfinite(log_odds)]].clip(-REACH, REACH)
    left, right = known.min() - np.ptp(known) / 25, known.max() + np.ptp(known) / 25
    (middle, low, high), places = log_odds.clip(left, right), np.arange(log_odds.shape[1])
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(places, low, high, POSITIVE, linewidth=1.4)
    inside = (left < middle) & (middle < right)
    marks = (
        ("s", middle, inside),
        ("<", np.fmin(low, middle), np.fmin(low, middle) == left),
        (">", np.fmax(high, middle), np.fmax(high, middle) == right),
    )
    for marker, x, due in marks:
        if due.any():
            axes.plot(x[due], places[due], marker, color=POSITIVE, markersize=4.5, clip_on=False)
    ticks = _ticks(left, right)
    axes.set_xticks(np.log(ticks), [f"{tick:,.6g}" for tick in ticks])
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.set_xlim(left, right)
    axes.set_ylim(len(places) - 0.5, -0.5)


def draw_forest(path: Path, dataset: str, positive: str, table: EffectTable) -> None:
    rows = [each for each in table.estimates[1:] if each.has_odds_ratio]
    shown, notes = _shown(rows), list(table.notes)
    if len(rows) < len(table.estimates) - 1:
        notes.append("Powers and splines have no odds ratios: see curves.png and tests.csv.")
    if len(shown) < len(rows):
        notes.append(f"effects.csv has {len(rows) - len(shown):,} more.")
    notes += [
        f"{listing(each.term for each in shown if each.note == note)}: {note}"
        for note in dict.fromkeys(each.note for each in shown if each.note)
    ]
    lines = wrap(" ".join(notes).replace("`", ""), 140)
    if not shown:
        lines += _tests(table.tests[:MOST_ROWS])
    details = list(map(_detail, shown))
    room = max(16, 42 - max(map(width_of, details), default=0))
    names = fitted_apart([each.term for each in shown], room)
    names = [name + detail for name, detail in zip(names, details, strict=True)]
    bottom, height = 0.1 + LINE * len(lines) + 0.6 * bool(shown), ROW * len(shown)
    with sheet(path, WIDTH, bottom + height + 0.62, [dataset, positive, *names, *lines]) as page:
        page.heading(f"{dataset}: odds ratios", table.description)
        for at, line in enumerate(reversed(lines)):
            page.text(0.14, 0.1 + LINE * at, line, size=8.5, color=GREY)
        if not shown:
            return
        label = f"Odds ratio for {fitted(positive, 16)}, with 95% interval"
        numbers = np.array([(each.estimate, each.low, each.high) for each in shown], float).T
        _draw(page.axes(3.1, bottom, 3.6, height, label), numbers * [x.multiple for x in shown])
        for at, (name, row) in enumerate(zip(names, shown, strict=True)):
            level = bottom + height - ROW * (at + 0.5) - 0.04
            page.text(3.0, level, name, size=8.5, ha="right")
            page.text(6.85, level, _figures(row), size=8.5)
