"""The step d that minimises a parabola with the lasso's kinks:

    gᵀd + ½ dᵀM d + Σ lⱼ |θⱼ + dⱼ|

With the signs s of θ + d held, there is no kink, and M d = -(g + l s) on the terms that are not 0.
So solve that. A term that would change its sign stops at 0 and leaves. Once none does, a term
enters if its slope is steeper than lⱼ. Every round goes downhill (an active-set method).
"""

from typing import NamedTuple

import numpy as np

from logitflow.core.arrays import EPSILON, Array
from logitflow.core.objective import Objective, Point
from logitflow.solvers.lasso.quadratic import Quadratic

SHORTCUTS = (1.0, 0.5, 0.2)  # lengths at which to try stopping many terms at 0 at once
NEGLIGIBLE = 1e-6  # of the fall so far: terms that gain less have entered on rounding
FEW = 16  # terms that may enter at once, besides a quarter as many as are free
ROUNDS = 200
ROUGH_ROUNDS = 4  # where each solution is only rough, and dear


class Step(NamedTuple):
    change: Array  # d
    fall: float  # that the parabola promises


def weights_of(objective: Objective) -> Array:
    """l: λα for each term, but 0 for the intercept."""
    weights = np.full(objective.design.size, objective.l1)
    weights[0] = 0.0
    return weights


def smooth_gradient(objective: Objective, point: Point) -> Array:
    """g: m times the gradient of all of J but its kinks."""
    return point.loss_gradient * objective.total + objective.penalty(point.theta)


def proximal_step(
    matrix: Quadratic, theta: Array, gradient: Array, weights: Array, orthant: Array | None = None
) -> Step:
    """With an `orthant`, a term may only take the sign that it has there."""
    change, fall, fall_before = np.zeros(len(theta)), 0.0, None
    signs, free = np.sign(theta), theta != 0
    signs[0], free[0] = 0.0, True
    for _ in range(ROUGH_ROUNDS if matrix.is_rough else ROUNDS):
        slopes, here = gradient + weights * signs, theta + change
        move = -matrix.solve(free, slopes)
        leaving = (here + move) * signs < 0
        if blocked := np.count_nonzero(leaving):
            move, bend, leaving = _stopped_at_zero(matrix, here, slopes, move, leaving)
        else:
            bend = matrix.times(move)
        change, gradient = change + move, gradient + bend
        fall -= float(move.dot(slopes + bend / 2))
        if blocked:
            change[leaving], signs[leaving], free[leaving] = -theta[leaving], 0.0, False
            continue
        if fall_before is not None and fall - fall_before <= NEGLIGIBLE * fall:
            break
        # A free term's twin is as steep as it is: lⱼ, and whatever the solution has left over.
        left_over = np.maximum.reduce(np.abs(slopes + bend) / matrix.lengths * free)
        excess = (np.abs(gradient) - weights * (1 + 4 * EPSILON)) / matrix.lengths
        entering = ~free & (excess > (0 if matrix.is_rough else 2 * left_over))
        if orthant is not None:
            entering &= gradient * orthant < 0
        if not (count := np.count_nonzero(entering)):
            break
        if count > (most := FEW + np.count_nonzero(free) // 4) and not matrix.is_rough:
            entering &= excess >= np.partition(excess[entering], -most)[-most]
        signs[entering], free[entering], fall_before = -np.sign(gradient[entering]), True, fall
    return Step(change, fall)


def _stopped_at_zero(
    matrix: Quadratic, here: Array, slopes: Array, move: Array, crossing: Array
) -> tuple[Array, Array, Array]:
    """A move on which no term changes its sign, M times it, and the terms that it takes to 0."""
    reach = np.full(len(move), np.inf)
    reach[crossing] = -here[crossing] / move[crossing]
    first = reach.min()  # up to here the parabola is sure to fall
    for length in (*(each for each in SHORTCUTS if each > first), first):
        stopped = reach <= length
        shorter = np.where(stopped, -here, length * move)
        bend = matrix.times(shorter)
        if shorter.dot(slopes + bend / 2) < 0:
            break
    return shorter, bend, stopped
