"""The proof that a θ is near the optimum: a bound on J(θ) - min J, from the dual problem.

A step d changes row i's margin by vᵢ. Move the probability that the row gives the wrong class by
aᵢvᵢ. If that is at most half of its h (1 - h), the moved values are still probabilities, and they
take Xᵀ diag(a) X d off m ∇J. With r for the rest, and r₀ = 0 (docs/maths.md has the derivation):

    m (J(θ) - min J)  ≤  Σ (aᵢvᵢ)² / (hᵢ (1 - hᵢ))  +  |r|² / λ

This holds for any d and any a ≥ 0. At λ = 0 it needs r = 0, and so a factorisation.
"""

import math
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from logitflow.core.arrays import EPSILON, Array
from logitflow.core.curvature import (
    Curvature,
    Diagonal,
    Factored,
    conjugate_gradients,
    factored,
    suits_single,
    worth_factoring,
)
from logitflow.core.objective import Objective, Point, Rows, variance
from logitflow.core.sampling import usual_sample

UNUSABLE = 1e15  # past this condition number, R is too inexact to prove anything
# The bound is twice the gap at best, which allows for a d that is off by √2 - 1.
MISFIT = (2**0.5 - 1) ** 2
LOOSE = 30  # a bound this many times what its curvature promised calls for a better curvature
MOST_PASSES = 500  # of conjugate gradients, for one bound
ROUNDING_MARGIN = 100  # a condition number is only an estimate
_TINY = float(np.finfo(float).tiny)


class Bound(NamedTuple):
    gap: float  # infinite where nothing could be proved
    curvature: Curvature  # that it was found with


def decrement(point: Point, curvature: Curvature) -> float:
    """∇Jᵀ H⁻¹ ∇J, as far as the curvature knows H: near the optimum, twice the gap. No proof."""
    whitened = curvature.whiten(point.gradient)
    return float(whitened.dot(whitened)) * curvature.objective.total


def slack(curvature: Curvature) -> float:
    """A sample's rows must make up for all, so its bound is about this many times the decrement."""
    return len(curvature.objective.signs) / max(1, len(curvature.rows.weights))


def bound(objective: Objective, point: Point, wanted: float, known: Curvature | None) -> Bound:
    """Work until the bound is below `wanted`, or as low as it will get. A `known` curvature saves
    making one. It is checked before it counts, so a bad one costs time and never truth."""
    if objective.lam and not worth_factoring(objective):
        rows = objective.hessian_rows(point.margins)
        guide = known or Diagonal.of(objective, rows)
        return Bound(_without_matrix(objective, point, rows, guide, wanted), guide)

    def attempt(curvature: Factored) -> tuple[Bound, bool]:
        gap = _with_matrix(objective, point, curvature)
        enough = max(wanted, LOOSE * slack(curvature) * decrement(point, curvature))
        return Bound(gap, curvature), gap <= enough

    if isinstance(known, Factored) and (first := attempt(known))[1]:
        return first[0]
    rows, single = objective.hessian_rows(point.margins), suits_single(objective)
    found, is_tight = attempt(factored(objective, rows, usual_sample(objective.design), single))
    if is_tight or found.curvature.rows.positions is None:
        return found
    return attempt(Factored.of(objective, rows, single))[0]


def _move(objective: Objective, point: Point, rows: Rows, step: Array) -> tuple[float, Array]:
    """The bound's sum over the rows, and r."""

    def moved_and_sum(part: slice, scores: Array) -> tuple[Array, float]:
        chosen = rows.at(part)
        signs = objective.signs[chosen]
        moved = scores * signs * rows.weights[part]
        room = objective.weighted(variance(point.margins[chosen]), chosen) + _TINY
        fits = np.count_nonzero(2 * np.abs(moved) <= room) == len(room)
        return moved * signs, float(moved.dot(moved / room)) if fits else math.inf

    taken, total = objective.design.sweep(step, moved_and_sum, rows.positions, objective.precise)
    return total, point.gradient * objective.total - taken


def _with_matrix(objective: Objective, point: Point, curvature: Factored) -> float:
    """d = M⁻¹ m ∇J leaves r = λd."""
    if curvature.condition > UNUSABLE or curvature.objective.lam != objective.lam:
        return math.inf
    whitened = curvature.whiten(point.gradient * objective.total)
    step = curvature.unwhiten(whitened)
    total, rest = _move(objective, point, curvature.rows, step)
    penalty = objective.penalty(step)
    misfit = curvature.whiten(rest - penalty)
    if not misfit.dot(misfit) <= MISFIT * whitened.dot(whitened):
        return math.inf
    return (total + float(penalty.dot(step))) / objective.total


def _without_matrix(
    objective: Objective, point: Point, rows: Rows, guide: Curvature, wanted: float
) -> float:
    """Any d will do once its intercept makes r₀ = 0. Conjugate gradients improve it as needed."""
    target, allowed = point.gradient * objective.total, wanted * objective.total
    sums = objective.design.transposed_times(np.square(objective.roots(rows)))
    if not sums[0] > 0:
        return math.inf
    start = np.zeros(len(target)), guide.whiten(target)
    steps = chain([start], islice(conjugate_gradients(objective, rows, target, guide), MOST_PASSES))
    best, try_below = math.inf, math.inf
    for step, residual in steps:
        size, promised = residual.dot(residual), step.dot(target)
        if size <= try_below:
            shifted = np.r_[step[0] + (target[0] - sums.dot(step)) / sums[0], step[1:]]
            total, rest = _move(objective, point, rows, shifted)
            gap = total + float(rest[1:].dot(rest[1:])) / objective.lam
            best = min(best, gap)
            # No d gives less than its `promised`, which only grows.
            if gap <= max(allowed, 2 * promised) or (promised and gap == math.inf):
                break
            try_below = size * min(max(allowed, promised) / gap, 1) / 2 or size / LOOSE
        if promised > allowed > 0:
            break
    return best / objective.total


def rounding_matters(point: Point, curvature: Curvature, tolerance: float) -> bool:
    """Could cancellation in plain products spoil the cost, or the gradient behind the proof?"""
    squares = curvature.diagonal
    sizes = np.sqrt(squares / max(squares[0], _TINY))  # of the values in the rows that matter
    score_error = EPSILON * float(np.abs(point.theta).dot(sizes))
    averaging = math.sqrt(max(1.0, point.cost * len(point.margins)))
    gradient_error = EPSILON * curvature.condition
    return (
        score_error > averaging * max(tolerance, ROUNDING_MARGIN * EPSILON)
        or ROUNDING_MARGIN * gradient_error**2 > tolerance
    )
