"""Decide, at λ = 0, whether a direction exists along which the cost falls for ever.

The proof is the direction itself: it raises the margins of some rows and leaves all others as they
are. It depends on the objective alone, so every solver gets the same verdict and the same names.
"""

from bisect import bisect_left
from dataclasses import dataclass, field, replace

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.blocks import Dense
from logitflow.core.design import Design
from logitflow.core.objective import Objective, loss_and_miss
from logitflow.core.prediction import scores
from logitflow.runtime import parallel_map
from logitflow.solvers.descent import Descent, Ending, Stop, separates
from logitflow.solvers.iterate import Iterate
from logitflow.solvers.newton import newton
from logitflow.solvers.rank import Dependencies

ESCAPED = 10.0  # once Newton's steps are flat, separated rows have margins well above this
FAINT = 1e-9  # a row with less than this share of all the pull on θ may drown in its rounding
ZERO = 1e-11  # a margin this small, next to the terms that make it up, is 0
SURE = 1e5  # below this condition number, rounding cannot hide a separation
SINGULAR = 1e13  # above this one, a search has made some rows too faint to go on
ROUGHLY = 1e-6  # the tolerance of a search, which needs no exact optimum
SEARCH_STEPS = 400  # far more than Newton's method takes to show a separation
ROUNDS, STEPS_BETWEEN = 6, 10  # of looking for a direction, and of moving on where none shows yet
NEGLIGIBLE = 1e-7  # a term with less than this share of a direction's effect is rounding


@dataclass(frozen=True)
class Separation:
    direction: Array
    rows: Array  # True for the rows that the direction separates
    by_flags: bool = False  # the direction is made of whole levels, so nothing in it cancels
    # Positions in θ that are known to add nothing on the other rows.
    idle: Array = field(default_factory=lambda: np.empty(0, int))


def by_flags(objective: Objective) -> Separation | None:
    """The usual case with categories, for three passes over X: levels that hold one class only."""
    design = objective.design
    if all(isinstance(block, Dense) for block in design.blocks):
        return None
    counted = objective.counted().astype(float)
    pulls = design.transposed_times(counted * np.sign(objective.signs))
    sizes = design.magnitudes(counted, 1)
    direction = np.sign(pulls) * (np.abs(pulls) >= sizes * (1 - ZERO))
    direction[0], references = 0.0, []
    for levels in design.categories():  # a reference level is the intercept less the others
        pull, size = pulls[0] - pulls[levels].sum(), sizes[0] - sizes[levels].sum()
        if abs(pull) == size > 0:
            direction[0] += np.sign(pull)
            direction[levels] -= np.sign(pull)
            references.append(levels)
    if not direction.any():
        return None
    rates = scores(direction, design) * objective.signs * counted
    if rates.min() < 0 or not rates.any():
        return None
    idle = design.magnitudes(counted * (rates == 0), 1) == 0
    for levels in references:  # without its reference, a category has a level too many
        idle[levels[~idle[levels]][-1:]] = True
    return Separation(direction, rates > 0, True, np.flatnonzero(idle[1:]) + 1)


def _search(objective: Objective, start: Iterate | None = None, steps: int = 0) -> Ending:
    """Newton's method: until it meets trouble or, through any trouble, for a number of `steps`."""
    start = start or Iterate(objective.origin())
    descent = Descent(newton, steps or SEARCH_STEPS, start.point)
    return descent.run(objective, start, ROUGHLY, wary=not steps, suspect=SINGULAR)


def _separating_direction(margins: Array) -> tuple[Array | None, Array]:
    """A v with margins @ v > 0 if there is one, and which rows were found to overlap."""
    if margins.shape[1] == 1:
        signs = np.sign(margins[:, 0])
        return (signs[:1] if abs(signs.sum()) == len(signs) else None), np.ones(len(signs), bool)
    # Adding each row's mirror image as the other class keeps the intercept at 0.
    rows = len(margins)
    mirrored = Objective.of(
        Design([Dense(np.vstack([margins, -margins]))]), np.arange(2 * rows) < rows
    )
    kept = Dependencies(mirrored, mirrored.counted()).independent
    ending = _search(replace(mirrored, design=mirrored.design.with_columns(kept)))
    direction = np.zeros(mirrored.design.size)
    direction[kept] = ending.point.theta
    overlap = (ending.point.margins[:rows] < ESCAPED) | (ending.stop is Stop.CONVERGED)
    return (direction[1:] if ending.stop is Stop.SEPARATING else None), overlap


def _moves(objective: Objective, rows: Array, null: Array, cancelled: Array) -> Array:
    """How each direction in `null` changes the margins of some rows."""

    def of_part(part: slice) -> Array:
        matrix = objective.design.take(rows[part]).matrix()
        change, noise = matrix @ null, ZERO * (abs(matrix) @ np.abs(null) + cancelled)
        signs = np.sign(objective.signs[rows[part], None])
        return np.where(np.abs(change) > noise, change * signs, 0.0)

    return np.concatenate(parallel_map(of_part, objective.design.parts(len(rows))))


def _partial(objective: Objective, overlap: Array) -> Separation | None:
    """Look for a direction that is 0 on the overlapping rows, adding rows to them as needed."""
    while overlap.any() and len(others := np.flatnonzero(objective.counted() & ~overlap)):
        null, cancelled = Dependencies(objective, overlap).null_space()
        margins = _moves(objective, others, null, cancelled)
        moved = margins.any(axis=1)
        if not moved.any():
            return None
        others, margins = others[moved], margins[moved]
        margins /= np.abs(margins).max(axis=1, keepdims=True)
        combination, also_overlap = _separating_direction(margins)
        if combination is not None:
            separated = np.zeros(len(overlap), bool)
            separated[others] = True
            return Separation(null @ combination, separated)
        if not also_overlap.any():
            return None
        overlap[others[also_overlap]] = True
    return None


def _overlapping(objective: Objective, margins: Array) -> Array:
    """Rows that no direction separates, judged where the steps have become flat."""
    pull = objective.weighted(loss_and_miss(margins)[1])
    return (margins < ESCAPED) & (pull > FAINT * pull.sum())


def hidden_separation(objective: Objective, margins: Array, condition: float) -> Separation | None:
    """A row's pull on the gradient can drown in the rounding of the other rows' sum, and then the
    duality gap no longer sees it. That takes a faint row and an ill-conditioned Hessian."""
    if objective.lam or condition < SURE:
        return None
    return _partial(objective, _overlapping(objective, margins))


def find_separation(objective: Objective) -> Separation | None:
    """For a design without redundant columns."""
    # Neither an offset nor how much a row counts has any bearing on this.
    weights = None if objective.weights is None else objective.counted().astype(float)
    total = float(np.count_nonzero(objective.counted()))
    objective = replace(objective, weights=weights, total=total, offset=None)
    start = None
    for _ in range(ROUNDS):
        ending = _search(objective, start)
        if ending.stop is Stop.CONVERGED:  # the duality gap proves a finite optimum
            return hidden_separation(objective, ending.point.margins, ending.curvature.condition)
        if ending.stop is Stop.SEPARATING:
            return Separation(ending.point.theta, objective.counted())
        if found := _partial(objective, _overlapping(objective, ending.point.margins)):
            return found
        start = _search(objective, ending.last, STEPS_BETWEEN).last
    return None


def _lone_separators(objective: Objective) -> Array:
    """The positions in θ of the columns that split the classes on their own."""
    positions, design = objective.design.dense_part()
    counted = objective.counted()

    def extremes(rows: slice) -> list[Array]:
        values, signs = design.dense_rows(rows), objective.signs[rows] * counted[rows]
        classes = values[signs > 0], values[signs < 0]
        return [(side * each).max(axis=0, initial=-np.inf) for each in classes for side in (1, -1)]

    high_a, minus_low_a, high_b, minus_low_b = np.max(
        parallel_map(extremes, design.parts()), axis=0
    )
    return positions[(high_a < -minus_low_b) | (high_b < -minus_low_a)]


def _spreads(objective: Objective) -> Array:
    """How much each column varies."""
    weights = np.abs(objective.signs) * objective.counted()
    spreads = objective.design.magnitudes(weights, 1)
    positions, design = objective.design.dense_part()
    first = design.dense_rows(np.flatnonzero(weights)[:1])
    spreads[positions] = sum(
        parallel_map(
            lambda rows: weights[rows] @ np.abs(design.dense_rows(rows) - first), design.parts()
        )
    )
    return spreads


def responsible_terms(objective: Objective, separation: Separation) -> Array:
    """Positions in θ of terms that are enough to separate these rows."""
    complete = bool((separation.rows == objective.counted()).all())
    if complete and len(lone := _lone_separators(objective)):
        return lone
    influence = np.abs(separation.direction) * _spreads(objective)
    order = np.argsort(-influence, kind="stable")
    if not complete or objective.design.is_sparse:
        return np.sort(order[: np.sum(influence > NEGLIGIBLE * influence.max())])

    def are_enough(count: int) -> bool:
        design = objective.design.with_columns(np.r_[0, np.sort(order[:count])])
        fewer = replace(objective, design=design, offset=None)
        return separates(fewer, _search(fewer).point)

    needed = bisect_left(range(np.count_nonzero(influence)), True, lo=1, key=are_enough)
    return np.sort(order[:needed])
