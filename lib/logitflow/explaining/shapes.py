"""The effect of each column, and of each pair, at values that the training rows have.

A column may act mostly together with others. So its curve is its partial dependence: the model's
log odds with the column set to a value, averaged over the training rows' other columns.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, product
from math import prod
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from logitflow.core.arrays import Array
from logitflow.core.blocks import Dense
from logitflow.core.design import Design
from logitflow.core.sampling import evenly_drawn
from logitflow.data.columns import Columns
from logitflow.data.observations import Observations
from logitflow.explaining.effect_sizes import effect_sizes
from logitflow.explaining.uncertainty import Uncertainty
from logitflow.inference.wald import Z95
from logitflow.models.model import Model
from logitflow.models.training import objective_of
from logitflow.names import EMPTY
from logitflow.runtime import tick
from logitflow.terms.base import DenseTerm, Inputs
from logitflow.terms.decomposition import Effect, effects_of
from logitflow.terms.encoder import Encoder

CURVE_STEPS = 96  # evenly over most of a number's range, and half as many again by rank
PAIR_STEPS = 12  # on each side of a pair
TAIL = 0.01
MOST_PAIRS = 12
BACKGROUND_ROWS = 100, 1_000  # that stand for the other columns: fewer, the more effects there are
BACKGROUND_BUDGET = 50_000  # rows x effects
MOST_CROSSED = 500_000  # values x rows; a category with very many levels gets fewer rows

Value = float | str  # a number, a level, or EMPTY for a number's gap
Subjects = dict[tuple[str, ...], list[Effect]]
# From positions in θ, a basis and its means, to half the width of each row's band.
Margins = Callable[[Array, sparse.csr_array, Array], Array]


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
    note: str | None = None  # why there are none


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


def _crossed(grids: list[_Grid], others: list[str], background: Inputs) -> Inputs:
    """Each combination of the grids' values, with the `others` columns of each background row."""
    axes = [grid.cells for grid in grids] + [np.arange(len(background) if others else 1)]
    *meshes, rows = (mesh.ravel() for mesh in np.meshgrid(*axes, indexing="ij"))
    cells = {grid.side.column: mesh for grid, mesh in zip(grids, meshes, strict=True)}
    for name in others:
        is_number = name in background.numeric
        cells[name] = (background.number(name) if is_number else background.category(name)[0])[rows]
    numeric = [name for name in cells if name in background.numeric]
    categorical = [name for name in cells if name in background.categorical]
    numbers, codes = (
        np.array([cells[name] for name in names], dtype).reshape(-1, len(rows)).T
        for names, dtype in ((numeric, float), (categorical, int))
    )
    levels = [background.category(name)[1] for name in categorical]
    return Inputs.of(Columns(numbers, codes, levels), numeric, categorical)


def _average_basis(effects: list[Effect], grids: list[_Grid], background: Inputs) -> Any:
    """The effects' columns at each combination of the grids' values, averaged over the rest."""
    fixed, count = {grid.side.column for grid in grids}, prod(len(grid.cells) for grid in grids)
    background = background[:: -(-count * len(background) // MOST_CROSSED)]
    parts: list[Any] = [sparse.csr_array((count, 0))]
    for effect in effects:
        tick()
        others = [name for name in effect.columns if name not in fixed]
        inputs = _crossed(grids, others, background)
        for term in (term for term, positions in effect.pieces if len(positions)):
            block = (
                Dense(term.values(inputs)) if isinstance(term, DenseTerm) else term.block(inputs)
            )
            values = block.matrix()
            if others:
                share = np.full(len(background), 1 / len(background))
                values = sparse.kron(sparse.eye_array(count), share[None], "csr") @ values
            parts.append(sparse.csr_array(values))
    return sparse.hstack(parts, "csr")


def _interaction(basis: Array, rows: Array) -> Array:
    """A pair's basis less what each side gives alone, which the two curves show."""
    table = basis.reshape(*rows.shape, -1)
    first, second = (rows.sum(axis=axis) / (rows.sum() or 1.0) for axis in (1, 0))
    table = table - np.einsum("i,ijw->jw", first, table)
    table = table - np.einsum("j,ijw->iw", second, table)[:, None]
    return np.asarray(table.reshape(basis.shape))


def subjects_of(effects: list[Effect], sizes: dict[str, float]) -> Subjects:
    """Every column and the leading pairs, each with the effects that depend on it."""
    found = defaultdict(list)
    for effect in effects:
        for columns in (*combinations(effect.columns, 1), *combinations(effect.columns, 2)):
            found[columns].append(effect)
    pairs = [columns for columns in found if len(columns) == 2]
    pairs.sort(key=lambda pair: -sum(sizes[effect.name] for effect in found[pair]))
    return {columns: each for columns, each in found.items() if columns not in pairs[MOST_PAIRS:]}


def _rows_near(grids: list[_Grid], counts: Array) -> Array:
    inside = np.logical_and.reduce([grid.nearest >= 0 for grid in grids])
    sizes = [len(grid.cells) for grid in grids]
    cells = np.ravel_multi_index([grid.nearest[inside] for grid in grids], sizes)
    return np.bincount(cells, counts[inside], int(np.prod(sizes)))


def find_shapes(model: Model, design: Design, rows: Observations) -> Shapes:
    """`design` is the model's over its training `rows`."""
    effects, objective = effects_of(model.encoder), objective_of(rows, design, model.saved.lam)
    uncertainty = Uncertainty(objective, rows, model.theta, [each.positions for each in effects])

    def margins(at: Array, basis: sparse.csr_array, means: Array) -> Array:
        return np.asarray(Z95 * uncertainty.std_errors(at, basis, means))

    subjects = subjects_of(effects, effect_sizes(model, rows))
    return Shapes(model.saved.lam, shapes_of(model.encoder, model.theta, rows, subjects, margins))


def shapes_of(
    encoder: Encoder, theta: Array, rows: Observations, subjects: Subjects, margins: Margins
) -> list[Shape]:
    training = encoder.inputs(rows.columns)
    counts, weights = rows.row_counts().astype(float), rows.row_weights()
    joint = sum(len(effect.columns) for effect in effects_of(encoder) if len(effect.columns) > 1)
    size = int(np.clip(BACKGROUND_BUDGET // (joint + 1), *BACKGROUND_ROWS))
    drawn = np.random.default_rng(0).permutation(len(rows))  # lest the rows' order have a period
    background = encoder.inputs(rows.columns[drawn[evenly_drawn(weights[drawn], size)]])

    @cache
    def grid(name: str, is_fine: bool) -> _Grid:
        if name in training.numeric:
            return _number_grid(name, training.number(name), counts, is_fine)
        return _level_grid(name, *training.category(name), counts, is_fine)

    def shape(columns: tuple[str, ...], readers: list[Effect]) -> Shape:
        grids = [grid(name, len(columns) == 1) for name in columns]
        at = np.concatenate([effect.positions for effect in readers])
        basis, near = _average_basis(readers, grids, background), _rows_near(grids, weights)
        shares = near / (near.sum() or 1.0)
        if len(grids) == 2 and len(at):
            table = near.reshape(len(grids[0].cells), -1)
            basis = sparse.csr_array(_interaction(basis.toarray(), table))
        means = basis.T @ shares
        log_odds = basis @ theta[at] - (means * theta[at]).sum()
        return Shape(
            " × ".join(columns),
            float(np.sqrt((shares * log_odds**2).sum())),
            [each.side for each in grids],
            log_odds.tolist(),
            margins(at, basis, means).tolist(),
            _rows_near(grids, counts).tolist(),
        )

    shapes = [shape(columns, readers) for columns, readers in subjects.items()]
    return sorted(shapes, key=lambda each: -each.size)


class CurveRow(NamedTuple):
    """A row of curves.csv."""

    term: str
    value: str
    log_odds: float
    low: float
    high: float
    second_value: str | None  # of a pair
    rows: int


def points(found: Shapes) -> Iterator[CurveRow]:
    """Single columns first, and then the pairs."""
    for shape in sorted(found.shapes, key=lambda each: len(each.sides)):
        spelled = ([_spelled(value) for value in side.values] for side in shape.sides)
        entries = zip(product(*spelled), shape.log_odds, shape.margins, shape.rows, strict=True)
        for (first, *second), centre, margin, rows in entries:
            band = centre - margin, centre + margin
            yield CurveRow(
                shape.name, first, centre, *band, second[0] if second else None, int(rows)
            )


def _spelled(value: Value) -> str:
    return value if isinstance(value, str) else repr(value).removesuffix(".0")
