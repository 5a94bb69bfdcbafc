"""The effect of each column, and of each pair, at values that the training rows have."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy import sparse

from logitflow.core.arrays import Array
from logitflow.core.design import Design
from logitflow.core.sampling import evenly_drawn
from logitflow.data.columns import Columns
from logitflow.data.observations import Observations
from logitflow.evaluation.effect_sizes import effect_sizes
from logitflow.evaluation.uncertainty import Uncertainty
from logitflow.models.contributions import Explainer
from logitflow.models.model import Model
from logitflow.models.training import objective_of
from logitflow.runtime import tick
from logitflow.terms.base import Inputs
from logitflow.terms.effects import Effect

EMPTY = "(empty)"
CURVE_STEPS = 96  # evenly over most of a number's range, and half as many again by rank
PAIR_STEPS = 12  # on each side of a pair
TAIL = 0.01
_Z95 = NormalDist().inv_cdf(0.975)

Value = float | str  # a number, a level, or EMPTY for a number's gap


@dataclass(frozen=True)
class Side:
    column: str
    is_number: bool
    values: list[Value]


@dataclass(frozen=True)
class Shape:
    """Its lists have an entry for each combination of its sides' values, the last side fastest."""

    name: str
    size: float  # the effect's standard deviation over the training rows
    sides: list[Side]
    log_odds: list[float]  # 0 on average over the training rows
    margins: list[float]  # half the width of the 95% band
    rows: list[float]  # the training observations nearest to the entry


@dataclass(frozen=True)
class Shapes:
    lam: float
    shapes: list[Shape]  # the largest first
    higher: list[str]  # the effects of three or more columns, which have no picture


class _Grid(NamedTuple):
    side: Side
    cells: Array  # what a row holds, for each value: the number, or the level's code
    nearest: Array  # for each training row, a position among the values, or -1


def _number_grid(name: str, column: Array, counts: Array, is_fine: bool) -> _Grid:
    gaps = np.isnan(column)
    values, inverse = np.unique(column[~gaps], return_inverse=True)
    chosen = np.arange(len(values))
    if len(values) > (CURVE_STEPS if is_fine else PAIR_STEPS):
        totals = np.bincount(inverse, counts[~gaps])
        chosen = evenly_drawn(totals, CURVE_STEPS // 2 if is_fine else PAIR_STEPS)
        if is_fine:
            ends = np.searchsorted(np.cumsum(totals) / totals.sum(), [TAIL, 1 - TAIL])
            even = np.searchsorted(
                values, np.linspace(values[ends[0]], values[ends[1]], CURVE_STEPS)
            )
            chosen = np.r_[0, chosen, even, len(values) - 1]
    points = values[np.unique(chosen)]
    nearest = np.full(len(column), len(points), np.int16)
    nearest[~gaps] = np.searchsorted(points[:-1] / 2 + points[1:] / 2, values)[inverse]
    extra = int(gaps.any())
    side = Side(name, True, points.tolist() + [EMPTY] * extra)
    return _Grid(side, np.r_[points, [np.nan] * extra], nearest)


def _level_grid(name: str, codes: Array, levels: list[str], counts: Array, is_fine: bool) -> _Grid:
    totals = np.bincount(codes, counts, len(levels))
    commonest = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    chosen = np.sort(commonest if is_fine else commonest[:PAIR_STEPS])
    places = np.full(len(levels), -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    side = Side(name, False, [levels[code] or EMPTY for code in chosen.tolist()])
    return _Grid(side, chosen, places[codes])


def _combinations(grids: list[_Grid], training: Inputs) -> Inputs:
    """A row for each combination of the grids' values, with just their columns."""
    meshes = np.meshgrid(*(grid.cells for grid in grids), indexing="ij")
    cells = {grid.side.column: mesh.ravel() for grid, mesh in zip(grids, meshes, strict=True)}
    numeric = [name for name in cells if name in training.numeric]
    categorical = [name for name in cells if name in training.categorical]
    numbers, codes = (
        np.array([cells[name] for name in names], dtype).reshape(-1, meshes[0].size).T
        for names, dtype in ((numeric, float), (categorical, int))
    )
    levels = [training.category(name)[1] for name in categorical]
    return Inputs.of(Columns(numbers, codes, levels), numeric, categorical)


def _rows_near(grids: list[_Grid], counts: Array) -> Array:
    inside = np.logical_and.reduce([grid.nearest >= 0 for grid in grids])
    sizes = [len(grid.cells) for grid in grids]
    cells = np.ravel_multi_index([grid.nearest[inside] for grid in grids], sizes)
    return np.bincount(cells, counts[inside], int(np.prod(sizes)))


def find_shapes(model: Model, design: Design, rows: Observations) -> Shapes:
    """`design` is the model's over its training `rows`."""
    explainer, training = Explainer(model.saved), model.encoder.inputs(rows.columns)
    counts = np.ones(len(rows)) if rows.count is None else rows.count.astype(float)
    objective, means = objective_of(rows, design, model.saved.lam), np.array(model.saved.means)
    positions = [effect.positions for effect in explainer.effects]
    uncertainty = Uncertainty(objective, rows, model.theta, positions)
    sizes, known = effect_sizes(model, rows), dict[tuple[str, bool], _Grid]()

    def grid(name: str, is_fine: bool) -> _Grid:
        if (name, is_fine) not in known:
            known[name, is_fine] = (
                _number_grid(name, training.number(name), counts, is_fine)
                if name in training.numeric
                else _level_grid(name, *training.category(name), counts, is_fine)
            )
        return known[name, is_fine]

    def shape(effect: Effect, average: float) -> Shape:
        tick()
        grids = [grid(name, len(effect.columns) == 1) for name in effect.columns]
        inputs, at = _combinations(grids, training), effect.positions
        errors = np.zeros(len(inputs))
        if blocks := [term.block(inputs) for term, _ in effect.pieces if term.width]:
            basis = sparse.hstack([sparse.csr_array(each.matrix()) for each in blocks], "csr")
            errors = uncertainty.std_errors(at, basis, means[at])
        return Shape(
            effect.name,
            sizes[effect.name],
            [each.side for each in grids],
            (effect.log_odds(model.theta, inputs) - average).tolist(),
            (_Z95 * errors).tolist(),
            _rows_near(grids, counts).tolist(),
        )

    effects = sorted(
        zip(explainer.effects, explainer.averages, strict=True),
        key=lambda pair: -sizes[pair[0].name],
    )
    return Shapes(
        model.saved.lam,
        [shape(effect, average) for effect, average in effects if len(effect.columns) <= 2],
        [effect.name for effect, _ in effects if len(effect.columns) > 2],
    )


class Point(NamedTuple):
    """A row of curves.csv."""

    term: str
    value: str
    log_odds: float
    low: float
    high: float
    second_value: str | None  # of a pair
    rows: int


def points(found: Shapes) -> Iterator[Point]:
    """Single columns first, and then the pairs."""
    for shape in sorted(found.shapes, key=lambda each: len(each.sides)):
        spelled = ([_spelled(value) for value in side.values] for side in shape.sides)
        entries = zip(product(*spelled), shape.log_odds, shape.margins, shape.rows, strict=True)
        for (first, *second), centre, margin, rows in entries:
            band = centre - margin, centre + margin
            yield Point(shape.name, first, centre, *band, second[0] if second else None, int(rows))


def _spelled(value: Value) -> str:
    return value if isinstance(value, str) else repr(value).removesuffix(".0")
