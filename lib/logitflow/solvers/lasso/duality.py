"""The proof for the lasso and elastic net: a duality gap, for any θ.

Give each row any probability q' of the wrong class, in place of its q. Let cⱼ = Σ wᵢ q'ᵢ x̃ᵢⱼ be
their pull on term j, and eⱼ what |cⱼ| exceeds l₁ = λα by. If c₀ = 0, then with l₂ = λ (1 - α):

    m (J(θ) - min J)  ≤  Σ wᵢ (q'ᵢ - qᵢ)² / qᵢ(1 - qᵢ)  +  Σ [l₁|θⱼ| + l₂θⱼ²/2 - θⱼcⱼ + eⱼ²/2l₂]

At l₂ = 0 no eⱼ may be above 0, which scaling q' down ensures. The best q' are those that a Newton
step would give. However the step was found, c is computed from the rows, so the bound is true.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.objective import Objective, Point, loss_and_miss, variance
from logitflow.solvers.lasso.hessian import Hessian
from logitflow.solvers.lasso.proximal import proximal_step, weights_of
from logitflow.solvers.lasso.working_set import narrowed

REFINEMENTS, IDLE = 20, 2  # of the dual point: in all, and in a row without halving the gap
NEARLY = 0.99  # of l₁: a term with less pull will not reach it by a step from near the optimum
FINEST = 1e-12  # the share of the cost that `gap_at` aims for
AIM = 1 / 4  # the share of the wanted gap that is spent on aiming below l₁
_TINY = float(np.finfo(float).tiny)


class Dual(NamedTuple):
    gap: float  # infinite where nothing could be proved
    residuals: Array  # ±wq' of each row. The gap also holds with any more terms that they pull on
    # by no more than l₁.


def gap_at(objective: Objective, point: Point) -> float:
    """With nothing from any solver: on the terms that are not 0, and then checked on the others."""
    steep = np.abs(point.loss_gradient) * objective.total > NEARLY * objective.l1
    terms = np.union1d(0, np.flatnonzero(steep | (point.theta != 0)))
    some = replace(objective, design=narrowed(objective.design, terms))
    own = replace(some, precise=True).evaluate(point.theta[terms])
    dual = duality_gap(some, own, FINEST * point.cost, Hessian.at(some, point.margins))
    others = np.delete(objective.design.transposed_times(dual.residuals), terms)
    return dual.gap if np.abs(others).max(initial=0.0) <= objective.l1 else math.inf


def duality_gap(
    objective: Objective, point: Point, wanted: float, hessian: Hessian, step: Array | None = None
) -> Dual:
    """Work until the gap is below `wanted`, or as low as it will get. A `step` from θ saves finding
    one. Whatever weights the `hessian` has, the bound is true."""
    theta, allowed = point.theta, wanted * objective.total
    misses = objective.weighted(loss_and_miss(point.margins)[1])
    room = objective.weighted(variance(point.margins)) + _TINY
    pulls, moved, here = point.loss_gradient * -objective.total, np.zeros(len(room)), theta
    best, worst_excess, idle = Dual(math.inf, misses * objective.signs), math.inf, 0
    if not (first_row := hessian.first_row)[0] > 0:
        return best

    def move(rows: slice, scores: Array) -> tuple[Array, float]:
        scores *= objective.signs[rows] * hessian.rows.weights[rows]
        moved[rows] += scores
        return scores * objective.signs[rows], 0.0

    for _ in range(REFINEMENTS):
        if step is None:
            weights = _below_l1(objective, point, hessian.matrix.lengths, allowed)
            step = proximal_step(hessian.matrix, here, objective.penalty(here) - pulls, weights)[0]
        here, step = here + step, step.copy()
        step[0] += (pulls[0] - first_row.dot(step)) / first_row[0]
        pulls = pulls - objective.design.sweep(step, move, None, objective.precise)[0]
        if np.count_nonzero(np.abs(moved) <= room) < len(room):  # q' may be no probability
            break
        of_rows, step = float(moved.dot(moved / room)), None
        gap, scale = of_rows + _of_terms(objective, theta, pulls), 1.0
        excess = float(np.abs(pulls[1:]).max(initial=0.0)) / objective.l1 - 1
        if gap > allowed and excess > 0:
            scale = np.nextafter(1 / (1 + excess), 0) * (1 - np.finfo(float).eps)
            further = moved + (1 - scale) * (misses - moved)
            with np.errstate(over="ignore"):
                scaled = further.dot(further / room) + _of_terms(objective, theta, scale * pulls)
            gap, scale = min((gap, 1.0), (float(scaled), scale))
        improved = gap < best.gap * objective.total / 2 or 0 < excess < worst_excess / 2
        if gap < best.gap * objective.total:
            best = Dual(gap / objective.total, scale * (misses - moved) * objective.signs)
        idle = 0 if improved else idle + 1
        if gap <= allowed or of_rows > allowed > 0 or idle > IDLE:
            break
        worst_excess = excess
    return best


def _below_l1(objective: Objective, point: Point, lengths: Array, allowed: float) -> Array:
    """Rounding would take a pull of l₁ over it, the more so the longer its column is."""
    size = np.abs(point.theta).dot(lengths) + math.sqrt(point.cost * objective.total)
    share = AIM * allowed / size
    weights = weights_of(objective)
    return np.maximum(weights - share * lengths, weights / 2)


def _of_terms(objective: Objective, theta: Array, pulls: Array) -> float:
    """The second sum, arranged as parts that are never negative."""
    l1, l2, sizes = objective.l1, objective.l2, np.abs(theta[1:])
    reach = np.maximum(np.abs(pulls[1:]), l1)
    total = sizes.dot(reach - np.sign(theta[1:]) * pulls[1:]) + abs(pulls[0] * theta[0])
    if not l2:
        return math.inf if reach.max(initial=l1) > l1 else float(total)
    return float(total + np.square(l2 * sizes - (reach - l1)).sum() / (2 * l2))
