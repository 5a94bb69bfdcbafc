"""A model's curves: a panel for each column, and a heat map for each pair."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from logitflow.core.arrays import Array
from logitflow.evaluation.results import spread_evenly
from logitflow.explaining.shapes import TAIL, Shape, Shapes, Side, Value
from logitflow.figures.labels import fitted, fitted_apart
from logitflow.figures.points import padded
from logitflow.figures.sheet import GREY, NEGATIVE, POSITIVE, Sheet, sheet
from logitflow.names import EMPTY, counted
from logitflow.rounding import lambda_label

MOST_CURVES, MOST_PAIRS, MOST_LEVELS = 12, 6, 10  # curves.csv has the others
NEGLIGIBLE = 0.005  # an effect's size, in log odds
FEW_VALUES = 2  # a number with no more is drawn like a category
ACROSS, WIDTH, CURVE_HEIGHT, PAIR_HEIGHT = 3, 3.0, 2.15, 2.5  # panels, and the inches of one
BAND, DATA = "#c5dbee", "#b9b9b9"
_SHADES = LinearSegmentedColormap.from_list("", [NEGATIVE, "#ffffff", POSITIVE], 15)


def _number(value: float) -> str:
    return (f"{value:.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}").replace("-", "−")


def _labels(values: list[Value], room: int) -> list[str]:
    names = [each if isinstance(each, str) else _number(each) for each in values]
    if len(set(names)) < len(names):  # close numbers, such as 1000.1 and 1000.4
        names = [each if isinstance(each, str) else f"{each:.8g}" for each in values]
    return fitted_apart(names, room)


def _is_curve(shape: Shape) -> bool:
    (side,) = shape.sides
    return side.is_number and len(set(side.values) - {EMPTY}) > FEW_VALUES


def _shown(shape: Shape) -> Array:
    """The entries to draw: the commonest levels, or a number without its far tails."""
    rows, values = np.array(shape.rows), shape.sides[0].values
    if not _is_curve(shape):
        return np.sort(np.argsort(-rows, kind="stable")[:MOST_LEVELS])
    count = len(values) - (values[-1] == EMPTY)
    x, running = np.array(values[:count]), np.cumsum(rows[:count])
    low, high = x[np.searchsorted(running / running[-1], [TAIL, 1 - TAIL])]
    reach = (high - low) / 2 or np.inf
    return np.r_[np.flatnonzero((low - reach <= x) & (x <= high + reach)), count : len(values)]


def _entries(shape: Shape) -> tuple[list[Value], Array, Array, Array]:
    at = _shown(shape)
    centres, margins, rows = np.array([shape.log_odds, shape.margins, shape.rows])[:, at]
    return [shape.sides[0].values[each] for each in at], centres, margins, rows


def _bar_lengths(rows: Array) -> Array:
    """As shares of a panel. A few rows still show beside the axis."""
    return 0.015 * (rows > 0) + 0.145 * rows / rows.max()


def _draw_number(axes: Axes, shape: Shape, limits: tuple[float, float]) -> None:
    values, centres, margins, rows = _entries(shape)
    count = len(values) - (values[-1] == EMPTY)
    x, y, margin = np.array(values[:count], float), centres[:count], margins[:count]
    axes.axhline(0, color=GREY, linewidth=0.6)
    axes.fill_between(x, y - margin, y + margin, color=BAND, linewidth=0)
    axes.plot(x, y, color=POSITIVE, linewidth=1.5, marker="o" if count <= 12 else "", markersize=3)
    span, is_whole = x[-1] - x[0], bool((x == x.round()).all())
    places, heights, width = x, rows[:count], max(np.diff(x).min() * 0.8, span / 80)
    if count > 32 and not (is_whole and span < count * 1.5):
        heights, edges = np.histogram(x, 24, weights=heights)
        places, width = edges[:-1] + span / 48, span / 24
    width = min(width, span / 12)
    ticks = np.asarray(
        MaxNLocator(4, steps=[1, 2, 5, 10], integer=is_whole).tick_values(x[0], x[-1])
    )
    left, right = padded(x[0], x[-1])
    ticks = ticks[(left <= ticks) & (ticks <= right)]
    labels = [f"{tick:.8g}".replace("-", "−") for tick in ticks]
    if max(map(len, labels), default=0) > 5:
        ticks, labels = ticks[::2], labels[::2]
    if count < len(values):
        place, right = x[-1] + span * 0.28, x[-1] + span * 0.36
        axes.vlines(place, centres[-1] - margins[-1], centres[-1] + margins[-1], BAND, linewidth=6)
        axes.plot(place, centres[-1], "o", color=POSITIVE, markersize=4)
        places, heights = np.r_[places, place], np.r_[heights, rows[-1]]
        ticks, labels = np.r_[ticks, place], [*labels, "empty"]
    bars = np.column_stack([places - width / 2, places + width / 2]).ravel()
    tops = np.column_stack([_bar_lengths(heights), 0 * heights]).ravel()
    axes.fill_between(
        bars,
        tops,
        step="post",
        color=DATA,
        linewidth=0,
        transform=axes.get_xaxis_transform(),
        zorder=0,
    )
    axes.set_xticks(ticks, labels)
    axes.set_xlim(left, right)
    axes.set_ylim(limits[0] - 0.2 * (limits[1] - limits[0]), limits[1])


def _draw_levels(axes: Axes, shape: Shape, limits: tuple[float, float]) -> None:
    values, centres, margins, rows = _entries(shape)
    places = np.arange(len(values))
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.hlines(places, centres - margins, centres + margins, BAND, linewidth=6)
    axes.plot(centres, places, "o", color=POSITIVE, markersize=4)
    beside = axes.get_yaxis_transform()
    axes.hlines(places, 0, _bar_lengths(rows), DATA, linewidth=6, transform=beside, zorder=0)
    axes.set_yticks(places, _labels(values, 14), size=7.5)
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(len(values) - 0.4, -0.6)
    axes.set_xlim(limits[0] - 0.2 * (limits[1] - limits[0]), limits[1])


def _name_cells(axis: Axis, side: Side, **style: Any) -> None:
    at = spread_evenly(len(side.values), 5 if side.is_number else len(side.values))
    axis.set_ticks(
        np.add(at, 0.5), _labels([side.values[each] for each in at], 10), size=7, **style
    )
    axis.set_tick_params(length=2, pad=1.5)


def _draw_pair(page: Sheet, left: float, bottom: float, shape: Shape) -> None:
    across, up = shape.sides
    sizes = len(across.values), len(up.values)
    unseen = np.reshape(shape.rows, sizes).T == 0
    grid = np.ma.masked_array(np.reshape(shape.log_odds, sizes).T, unseen)
    reach = float(np.abs(grid.filled(0.0)).max()) or 1.0
    axes = page.axes(left + 0.95, bottom + 0.85, 1.45, 1.5)
    axes.patch.set(hatch="////", edgecolor=DATA)
    mesh = axes.pcolormesh(grid, cmap=_SHADES, vmin=-reach, vmax=reach)
    slant = {} if across.is_number else {"ha": "right", "rotation_mode": "anchor"}
    _name_cells(axes.xaxis, across, rotation=45, **slant)
    _name_cells(axes.yaxis, up)
    title: dict[str, Any] = {"size": 8.5, "weight": "bold", "ha": "center", "va": "center"}
    names = fitted_apart([across.column, up.column], 25)
    page.text(
        left + 1.67,
        bottom + (0.32 if across.is_number else 0.22),
        names[0],
        **title,
    )
    page.text(
        left + (0.33 if up.is_number else 0.17),
        bottom + 1.5,
        names[1],
        rotation=90,
        **title,
    )
    key = page.axes(left + 2.46, bottom + 0.85, 0.08, 1.5)
    page.figure.colorbar(
        mesh, key, ticks=[-reach, 0, reach], format=lambda v, _: _number(float(f"{v:.2g}"))
    )
    key.tick_params(labelsize=7, length=2, pad=1.5)


def _common_scale(shapes: list[Shape]) -> tuple[float, float]:
    """Room for every effect, and for as much of the bands as does not flatten them."""
    centres, margins = np.hstack([_entries(shape)[1:3] for shape in shapes])
    margins = np.minimum(margins, 0.3 * np.ptp(centres))
    return padded((centres - margins).min(), (centres + margins).max())


def draw_curves(path: Path, dataset: str, positive: str, found: Shapes) -> None:
    used = [shape for shape in found.shapes if shape.size > NEGLIGIBLE]
    singles = [shape for shape in used if len(shape.sides) == 1][:MOST_CURVES]
    pairs = [shape for shape in used if len(shape.sides) == 2][:MOST_PAIRS]
    lines, pair_lines = -(-len(singles) // ACROSS), -(-len(pairs) // ACROSS)
    pairs_top = 0.3 + pair_lines * PAIR_HEIGHT
    top = pairs_top + 0.3 * bool(pairs) + lines * CURVE_HEIGHT
    sides = [side for shape in singles + pairs for side in shape.sides]
    words = [str(word) for side in sides for word in (side.column, *side.values)]
    with sheet(path, ACROSS * WIDTH, top + 0.6, [dataset, positive, *words]) as page:
        detail = found.note or "No column has an effect: every row has the same probability."
        if used:
            detail = (
                f"Log odds of {fitted(positive, 20)} against the average row, at λ = "
                f"{lambda_label(found.lam)}, with 95% bands. Grey bars show where the rows lie."
            )
        page.heading(f"{dataset}: the effect of each column", detail)
        limits = _common_scale(singles) if singles else (0.0, 1.0)
        titles = fitted_apart([shape.name for shape in singles], 32)
        for at, (shape, title) in enumerate(zip(singles, titles, strict=True)):
            left, bottom = at % ACROSS * WIDTH, top - (at // ACROSS + 1) * CURVE_HEIGHT
            if _is_curve(shape):
                _draw_number(page.axes(left + 0.5, bottom + 0.35, 2.3, 1.45), shape, limits)
            else:
                _draw_levels(page.axes(left + 1.05, bottom + 0.35, 1.75, 1.45), shape, limits)
                if (levels := len(shape.rows)) > MOST_LEVELS:
                    some = f"{MOST_LEVELS} of {levels:,} levels"
                    page.text(left + 0.15, bottom + 0.17, some, size=7, color=GREY)
            page.text(left + 0.15, bottom + 1.88, title, weight="bold", size=9)
        if pairs:
            about = "What pairs of columns add to their own effects. Hatched cells have no rows."
            page.text(0.14, pairs_top + 0.05, about, size=8.5, color=GREY)
        for at, shape in enumerate(pairs):
            _draw_pair(
                page, at % ACROSS * WIDTH, pairs_top - (at // ACROSS + 1) * PAIR_HEIGHT, shape
            )
        if used and (smaller := len(found.shapes) - len(singles) - len(pairs)):
            more = f"curves.csv also has {counted(smaller, 'smaller effect')}."
            page.text(0.14, 0.12, more, size=8.5, color=GREY)
