"""The proof that a θ is near the optimum: a bound on J(θ) - min J, from the dual problem.

A step d changes row i's margin by vᵢ. Move the probability that the row gives the wrong class by
aᵢvᵢ. If that is at most half of its h (1 - h), the moved values are still probabilities, and they
take Xᵀ diag(a) X d off m ∇J. With r for the rest, and r₀ = 0 (docs/maths.md has the derivation):

    m (J(θ) - min J)  ≤  Σ (aᵢvᵢ)² / (hᵢ (1 - hᵢ))  +  |r|² / λ

This holds for any d and any a ≥ 0. At λ = 0 it needs r = 0, and so a factorisation.
"""

import math
from itertools import islice
from typing import NamedTuple

import numpy as np

from logitflow.core.arrays import EPSILON, RUN, Array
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
from logitflow.runtime import parallel_map, slices

UNUSABLE = 1e15  # past this condition number, R is too inexact to prove anything
MISFIT = 0.4  # the bound is twice the gap at best, which allows for an R that is off by this share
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
    """Work until the bound is below `wanted`, or as low as it will get. A `known` factorisation
    of this objective saves making one. Whatever rows and weights it has, the bound is true."""
    if objective.lam and not worth_factoring(objective):
        rows = objective.hessian_rows(point.margins)
        guide = known or Diagonal.of(objective, rows)
        return Bound(_without_matrix(objective, point, rows, guide, wanted), guide)
    if isinstance(known, Factored) and known.is_of(objective):
        return Bound(_with_matrix(objective, point, known), known)
    rows, single = objective.hessian_rows(point.margins), suits_single(objective)
    curvature = factored(objective, rows, usual_sample(objective.design), single)
    gap = _with_matrix(objective, point, curvature)
    if curvature.rows.positions is not None and gap > wanted:
        curvature = Factored.of(objective, rows, single)
        gap = _with_matrix(objective, point, curvature)
    return Bound(gap, curvature)


def _move(objective: Objective, point: Point, rows: Rows, step: Array) -> tuple[float, float]:
    """The bound's sum over the rows, and Σ aᵢvᵢ²."""
    scores = objective.design.times(step, rows.positions, objective.precise)

    def sums(part: slice) -> tuple[float, float]:
        chosen = rows.at(part)
        changes = scores[part] * objective.signs[chosen]
        moved = changes * rows.weights[part]
        room = objective.weighted(variance(point.margins[chosen]), chosen) + _TINY
        fits = np.count_nonzero(2 * np.abs(moved) <= room) == len(room)
        return float(moved.dot(moved / room)) if fits else math.inf, float(moved.dot(changes))

    totals, squares = zip(*parallel_map(sums, slices(len(scores), RUN)), strict=True)
    return sum(totals), sum(squares)


def _with_matrix(objective: Objective, point: Point, curvature: Factored) -> float:
    """d = M⁻¹ m ∇J leaves r = λd."""
    if curvature.condition > UNUSABLE:
        return math.inf
    target = point.gradient * objective.total
    whitened = curvature.whiten(target)
    step = curvature.unwhiten(whitened)
    total, squares = _move(objective, point, curvature.rows, step)
    penalty, claimed = float(objective.penalty(step).dot(step)), float(whitened.dot(whitened))
    if not abs(squares + penalty - claimed) <= MISFIT * claimed:  # dᵀMd, from the rows and from R
        return math.inf
    return (total + penalty) / objective.total


def _without_matrix(
    objective: Objective, point: Point, rows: Rows, guide: Curvature, wanted: float
) -> float:
    """Any d will do once its intercept makes r₀ = 0. Conjugate gradients improve it as needed."""
    target, allowed = point.gradient * objective.total, wanted * objective.total
    sums = objective.design.transposed_times(np.square(objective.roots(rows)))
    if not sums[0] > 0:
        return math.inf
    steps = conjugate_gradients(objective, rows, target, guide)
    best, try_below = math.inf, math.inf
    for step, size in islice(steps, MOST_PASSES):
        promised = step.dot(target)
        if size <= try_below:
            shifted = np.r_[step[0] + (target[0] - sums.dot(step)) / sums[0], step[1:]]
            rest = target - objective.hessian_times(rows, shifted) + objective.penalty(shifted)
            gap = _move(objective, point, rows, shifted)[0] + rest[1:].dot(rest[1:]) / objective.lam
            best = min(best, gap)
            # No d gives less than its `promised`, which only grows.
            if gap <= max(allowed, 2 * promised) or (promised and gap == math.inf):
                break
            try_below = size * min(max(allowed, promised) / gap, 1) / 2 or size / 2
        if promised > allowed > 0:
            break
    return float(best) / objective.total


def cancellation_matters(point: Point, sizes: Array, tolerance: float) -> bool:
    """Could plain products spoil the cost, with values of these typical `sizes` in each column?"""
    score_error = EPSILON * float(np.abs(point.theta).dot(sizes))
    averaging = math.sqrt(max(1.0, point.cost * len(point.margins)))
    return score_error > averaging * max(tolerance, ROUNDING_MARGIN * EPSILON)


def rounding_matters(point: Point, curvature: Curvature, tolerance: float) -> bool:
    """Could cancellation in plain products spoil the cost, or the gradient behind the proof?"""
    squares = curvature.diagonal
    sizes = np.sqrt(squares / max(squares[0], _TINY))  # of the values in the rows that matter
    gradient_error = EPSILON * curvature.condition
    return (
        cancellation_matters(point, sizes, tolerance)
        or ROUNDING_MARGIN * gradient_error**2 > tolerance
    )
