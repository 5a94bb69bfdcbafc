"""Take one descent to its end: the optimum with a proof, or the reason that there is none.

Most fits converge on the first, fast run. The rest go through the remedies in `_recover`.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from logitflow.core.arrays import EPSILON, Array
from logitflow.core.objective import Problem
from logitflow.solvers import far_rows
from logitflow.solvers.curvature import SUSPECT
from logitflow.solvers.descent import Descent, Stop, separates
from logitflow.solvers.directions import Newton
from logitflow.solvers.rank import without_redundancy
from logitflow.solvers.result import Status
from logitflow.solvers.separation import (
    Separation,
    find_separation,
    hidden_separation,
    responsible_terms,
)

STAGE_TOLERANCE = 1e-6
# A separating θ is large, so on raw timestamps and the like its last digits move the cost.
REACHABLE = 1e-9
_STATUS: dict[Stop, Status] = {Stop.CONVERGED: "converged", Stop.MAX_ITER: "max_iter"}


@dataclass
class Verdict:
    status: Status
    separation: Literal["complete", "partial"] | None = None
    separating_terms: tuple[int, ...] = ()


def solve(descent: Descent, tolerance: float, explain: bool) -> Verdict:
    """Run `descent` to its end. With `explain`, name the terms behind a separation."""
    problem = descent.problem
    if problem.lam == 0 and len(problem.free_positions()) > len(problem.X):
        _drop_redundant(descent, far_rows.nearer(problem, far_rows.distances(problem)))
    stop = descent.run(tolerance, wary=True)
    if stop is Stop.CONVERGED and _rounding_matters(descent, tolerance):
        _make_precise(descent, descent.problem, descent.point.theta)
        stop = descent.run(tolerance, wary=True)
    verdict = Verdict("converged")
    if stop is not Stop.CONVERGED or (problem.lam == 0 and hidden_separation(descent)):
        verdict = _recover(descent, stop, tolerance, explain)
    if verdict.status == "converged" and descent.problem.rank_in_doubt:
        descent.gap = math.inf
        return Verdict("stalled")
    return verdict


def _rounding_matters(descent: Descent, tolerance: float) -> bool:
    """Could cancellation in plain products spoil the cost, or the gradient behind the proof?"""
    curvature, point = descent.directions.curvature, descent.point
    score_error = EPSILON * float(np.abs(point.theta[curvature.free]).dot(curvature.column_sizes()))
    averaging = math.sqrt(max(1.0, point.cost * len(point.margins)))
    gradient_error = EPSILON * curvature.condition
    return score_error > averaging * max(tolerance, 1e-14) or 100 * gradient_error**2 > tolerance


def _make_precise(descent: Descent, problem: Problem, *thetas: Array) -> None:
    """Go on with precise products, from the best of `thetas`."""
    precise = replace(problem, precise=True)
    descent.switch(precise, min(map(precise.evaluate, thetas), key=lambda point: point.cost))


def _recover(descent: Descent, stop: Stop, tolerance: float, explain: bool) -> Verdict:
    problem = descent.problem
    distance = far_rows.distances(problem)
    if problem.lam == 0:
        near = far_rows.nearer(problem, distance)
        singular = stop is not Stop.SEPARATING and descent.directions.curvature.condition > SUSPECT
        if singular and _drop_redundant(descent, near):
            return solve(descent, tolerance, explain)
        if verdict := _separated(descent, near, tolerance, explain):
            return verdict

    before = descent.point.theta
    if _converges_in_stages(descent, distance, tolerance):
        return Verdict("converged")
    _make_precise(descent, problem, descent.point.theta, before, np.zeros(problem.size))
    return Verdict(_STATUS.get(descent.run(tolerance), "stalled"))


def _converges_in_stages(descent: Descent, distance: Array, tolerance: float) -> bool:
    """Start again with far rows softened, and harden them step by step."""
    problem = descent.problem
    for number, stage in enumerate(far_rows.stages(problem, distance)):
        descent.switch(stage, stage.evaluate(descent.point.theta) if number else stage.origin())
        descent.run(STAGE_TOLERANCE)
    soft = far_rows.hardest(problem, distance, descent.point.theta)
    if np.array_equal(soft.signs, problem.signs):
        return False
    _make_precise(descent, soft, descent.point.theta)
    stop = descent.run(tolerance / 2)
    descent.gap += far_rows.softening_gap(problem, soft, descent.point)
    _make_precise(descent, problem, descent.point.theta)
    return stop is Stop.CONVERGED and descent.gap <= tolerance * descent.point.cost


def _drop_redundant(descent: Descent, near: Problem) -> bool:
    """Start again without the terms that add nothing, if there are any."""
    reduced = without_redundancy(near)
    if len(reduced.free_positions()) == len(near.free_positions()):
        return False
    problem = replace(descent.problem, free=reduced.free, rank_in_doubt=reduced.rank_in_doubt)
    descent.switch(problem, problem.origin())
    return True


def _separated(descent: Descent, near: Problem, tolerance: float, explain: bool) -> Verdict | None:
    """If the classes separate, move to a finite θ whose cost is within tolerance of the infimum."""
    problem = replace(descent.problem, precise=True)
    counted = problem.counted()
    if separates(problem, problem.evaluate(descent.point.theta)):
        separation: Separation | None = Separation(descent.point.theta, counted)
        # The names come from a search that is the same for every solver.
        evidence = (find_separation(near) if explain else None) or separation
    else:
        evidence = separation = find_separation(near)
    if separation is None:
        return None

    # The infimum is the optimum of the rows that overlap, with the others' loss at 0.
    base, infimum = np.zeros(problem.size), 0.0
    overlap = counted & ~separation.rows
    if overlap.any():
        weights = problem.weighted(overlap.astype(float), slice(None))
        rest = replace(descent.problem, weights=weights)
        fit = Descent(rest, rest.origin(), Newton(rest), max_iter=400)
        solve(fit, tolerance / 4, explain=False)
        base, infimum = fit.point.theta, max(fit.point.cost - fit.gap, 0.0)

    rates = problem.evaluate(separation.direction).margins[separation.rows]
    if rates.min() <= 0:
        return None
    wanted = math.log(4 / tolerance) - math.log(infimum or 1.0)
    stretch = float(np.max((wanted - problem.evaluate(base).margins[separation.rows]) / rates))
    # A power of two stretches the direction without rounding.
    stretch = 2.0 ** math.ceil(math.log2(stretch)) if stretch > 0 else 0.0
    thetas = (base + separation.direction * stretch, descent.point.theta)
    point, reached = map(problem.evaluate, thetas)
    if point.cost - infimum > tolerance and reached.cost < point.cost:
        point = reached  # rounding has spoilt the stretched direction
    descent.move_to(point)
    descent.gap = max(point.cost - infimum, 0.0)
    terms = responsible_terms(near, evidence) if explain and evidence else ()
    near_enough = descent.gap <= max(tolerance, REACHABLE)
    status: Status = "separated" if near_enough else "stalled"
    return Verdict(status, "partial" if overlap.any() else "complete", terms)
