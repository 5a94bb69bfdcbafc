"""Judge any θ, whoever found it."""

from dataclasses import replace

from logitflow import limits
from logitflow.core.arrays import EPSILON, Array
from logitflow.core.certificate import bound
from logitflow.core.objective import Objective
from logitflow.solvers.fitting import Settings, minimise
from logitflow.solvers.lasso.duality import gap_at
from logitflow.solvers.result import PROVED, Certificate
from logitflow.solvers.separation import hidden_separation


def certificate(objective: Objective, theta: Array) -> Certificate:
    design = objective.design
    limits.check_unpenalised(objective.lam, design.size - 1)
    point = replace(objective, precise=True).evaluate(theta)
    if objective.l1:
        gap = gap_at(objective, point)
        if gap <= Settings.tolerance * point.cost:
            return Certificate(point.cost, gap)
    elif objective.lam or design.size <= len(design):
        gap, curvature = bound(objective, point, 0.0, None)
        if gap < point.cost and not hidden_separation(
            objective, point.margins, curvature.condition
        ):
            return Certificate(point.cost, gap)

    # No dual point lies near θ: it is far off, or there is no unique optimum. Any other dual point
    # bounds the lowest cost just as well, and finding one shows a separation if there is one.
    found = minimise(objective, Settings(explain=False))
    proved = found.status in PROVED
    lowest = max(found.cost - found.gap, 0.0) if proved else 0.0
    if lowest > point.cost * (1 + Settings.tolerance):  # θ fits a redundant column's rounding
        lowest = 0.0
    gap = max(point.cost - lowest, 0.0) + EPSILON * point.cost
    return Certificate(point.cost, gap, found.direction)
