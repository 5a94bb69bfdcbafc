"""Decide, at λ = 0, whether a direction exists along which the cost falls for ever.

The proof is the direction itself: it raises the margins of some rows and leaves all others as they
are. Plain Newton steps from θ = 0 find it, whichever solver was asked for.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.objective import Problem, loss_and_miss
from logitflow.runtime import parallel_map
from logitflow.solvers.descent import Descent, Stop, separates
from logitflow.solvers.directions import Newton
from logitflow.solvers.rank import Dependencies, without_redundancy

ESCAPED = 10.0  # once Newton's steps are flat, separated rows have margins well above this
ZERO = 1e-11  # a margin this small, next to the terms that make it up, is 0
SURE = 1e5  # below this condition number, rounding cannot hide a separation
ROUNDS = 6


@dataclass
class Separation:
    direction: Array
    rows: Array  # True for the rows that the direction separates; the others overlap


def _newton(problem: Problem) -> Descent:
    return Descent(problem, problem.origin(), Newton(problem), max_iter=400)


def _separating_direction(margins: Array) -> tuple[Array | None, Array]:
    """A v with margins @ v > 0 if there is one, and which rows were found to overlap."""
    if margins.shape[1] == 1:
        signs = np.sign(margins[:, 0])
        return (signs[:1] if abs(signs.sum()) == len(signs) else None), np.ones(len(signs), bool)
    # Adding each row's mirror image as the other class keeps the intercept at 0.
    rows = len(margins)
    mirrored = Problem.of(np.vstack([margins, -margins]), np.arange(2 * rows) < rows, None, 0.0)
    descent = _newton(without_redundancy(mirrored))
    stop = descent.run(1e-6, wary=True)
    overlap = (descent.point.margins[:rows] < ESCAPED) | (stop is Stop.CONVERGED)
    return (descent.point.theta[1:] if stop is Stop.SEPARATING else None), overlap


def _partial(problem: Problem, overlap: Array) -> Separation | None:
    """Look for a direction that is 0 on the overlapping rows, adding rows to them as needed."""
    counted = problem.counted()
    while overlap.any():
        null, cancelled = Dependencies(problem, overlap).null_space()
        if not null.size:
            return None

        def moves(rows: slice, null: Array = null, cancelled: Array = cancelled) -> Array:
            block, signs = problem.X[rows][~overlap[rows]], problem.signs[rows][~overlap[rows]]
            change = block @ null[1:] + null[0]
            noise = ZERO * (np.abs(block) @ np.abs(null[1:]) + cancelled)
            return np.where(np.abs(change) > noise, change, 0.0) * np.sign(signs)[:, None]

        others = np.flatnonzero(~overlap)
        margins = np.concatenate(parallel_map(moves, problem.blocks))
        moved = margins.any(axis=1) & counted[others]
        others, margins = others[moved], margins[moved]
        if not len(others):
            return None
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


def hidden_separation(descent: Descent) -> Separation | None:
    """A row's pull on the gradient can drown in the rounding of the other rows' sum, and then the
    duality gap no longer sees it. That takes a faint row and an ill-conditioned Hessian."""
    if descent.directions.curvature.condition < SURE:
        return None
    overlap = _overlapping(descent)
    if np.array_equal(overlap, descent.problem.counted()):
        return None
    return _partial(descent.problem, overlap)


def _overlapping(descent: Descent) -> Array:
    """Rows that no direction separates, judged where the steps have become flat."""
    margins = descent.point.margins
    pull = descent.problem.weighted(loss_and_miss(margins)[1], slice(None))
    return (margins < ESCAPED) & (pull > 1e-9 * pull.sum())


def find_separation(problem: Problem) -> Separation | None:
    if problem.weights is not None:  # how much a row counts has no bearing on this
        weights = problem.counted().astype(float)
        problem = replace(problem, weights=weights, total=float(weights.sum()))
    descent = _newton(problem)
    for _ in range(ROUNDS):
        stop = descent.run(1e-6, wary=True)
        if stop is Stop.CONVERGED:  # the duality gap proves a finite optimum
            return hidden_separation(descent)
        if stop is Stop.SEPARATING:
            return Separation(descent.point.theta, problem.counted())
        if found := _partial(problem, _overlapping(descent)):
            return found
        descent.max_iter = descent.iterations + 10
        descent.run(1e-6)
        descent.max_iter = 400
    return None


def _lone_separators(problem: Problem) -> Array:
    """The positions in θ of the columns that split the classes on their own."""
    counted = problem.counted()

    def extremes(rows: slice) -> list[Array]:
        classes = [counted[rows] & (side * problem.signs[rows] > 0) for side in (1, -1)]
        blocks = [problem.X[rows][members].astype(float) for members in classes]
        return [(side * block).max(axis=0, initial=-np.inf) for block in blocks for side in (1, -1)]

    high_a, minus_low_a, high_b, minus_low_b = np.max(
        parallel_map(extremes, problem.blocks), axis=0
    )
    return np.flatnonzero((high_a < -minus_low_b) | (high_b < -minus_low_a)) + 1


def responsible_terms(problem: Problem, separation: Separation) -> tuple[int, ...]:
    """Positions in θ of terms that are enough to separate these rows."""
    counted = problem.counted()
    complete = bool((separation.rows == counted).all())
    if complete and len(lone := _lone_separators(problem)):
        return tuple(lone.tolist())

    def spread(rows: slice) -> Array:
        block = problem.X[rows][counted[rows]] - problem.X[counted.argmax()].astype(float)
        return np.abs(block * problem.signs[rows][counted[rows], None]).sum(axis=0)

    influence = np.abs(separation.direction[1:]) * sum(parallel_map(spread, problem.blocks))
    order = np.argsort(-influence, kind="stable") + 1
    if not complete:
        return tuple(sorted(order[: np.sum(influence > 1e-7 * influence.max())].tolist()))

    def are_enough(count: int) -> bool:
        descent = _newton(replace(problem, free=np.r_[0, np.sort(order[:count])]))
        descent.run(1e-3, wary=True)
        return separates(problem, descent.point)

    needed = bisect_left(range(np.count_nonzero(influence)), True, lo=1, key=are_enough)
    return tuple(sorted(order[:needed].tolist()))
