"""Take a descent to its end: the optimum with a proof, or the reason that there is none.

Most fits converge on the first run, in `solve`. All the rest of this file is for those that do not.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.certificate import rounding_matters
from logitflow.core.curvature import SUSPECT
from logitflow.core.objective import Objective, Point, loss_and_miss
from logitflow.solvers import far_rows, separation
from logitflow.solvers.descent import Descent, Ending, Stop, separates
from logitflow.solvers.iterate import Iterate
from logitflow.solvers.rank import Dependencies
from logitflow.solvers.result import PROVED, Status
from logitflow.solvers.separation import Separation

SHARE = 0.25  # of the tolerance, for each of the errors that add up to a gap
STAGE_TOLERANCE = 1e-6  # a softened problem is only a start for the next
# A separating θ is large, so on raw timestamps and the like its last digits move the cost.
REACHABLE = 1e-9
_STATUS: dict[Stop, Status] = {Stop.CONVERGED: "converged", Stop.MAX_ITER: "max_iter"}


def _no_terms() -> Array:
    return np.empty(0, int)


@dataclass(frozen=True)
class Outcome:
    theta: Array
    cost: float
    status: Status
    gap: float
    last: Iterate | None = None  # where the next λ may start
    precise: bool = False
    direction: Array | None = None  # along which the cost falls for ever
    complete: bool = False  # does every row separate?
    separating: Array = field(default_factory=_no_terms)  # positions in θ
    redundant: Array = field(default_factory=_no_terms)


@dataclass(frozen=True)
class Task:
    descent: Descent
    tolerance: float
    explain: bool  # name the terms behind a separation


def solve(task: Task, objective: Objective, start: Iterate, flags: Separation | None) -> Outcome:
    """`flags` is what `separation.by_flags` finds, at λ = 0."""
    if objective.lam == 0:
        if flags and (outcome := _separated(task, objective, flags, start.point)):
            return outcome
        if objective.design.size > len(objective.design) and (
            outcome := _without_redundancy(task, objective)
        ):
            return outcome
    ending = task.descent.run(objective, start, task.tolerance, wary=True)
    if ending.stop is Stop.CONVERGED and rounding_matters(
        ending.point, ending.curvature, task.tolerance
    ):
        objective = replace(objective, precise=True)
        start = ending.last._replace(point=objective.evaluate(ending.point.theta))
        ending = task.descent.run(objective, start, task.tolerance, wary=True)
    if ending.stop is Stop.CONVERGED and not separation.hidden_separation(
        objective, ending.point.margins, ending.curvature.condition
    ):
        return _outcome(objective, ending)
    return _recover(task, objective, ending)


def _solve_from_zero(task: Task, objective: Objective) -> Outcome:
    return solve(task, objective, Iterate(objective.origin()), separation.by_flags(objective))


def _outcome(objective: Objective, ending: Ending) -> Outcome:
    point, status = ending.point, _STATUS.get(ending.stop, "stalled")
    last = ending.last if status == "converged" and not objective.precise else None
    return Outcome(point.theta, point.cost, status, ending.gap, last, objective.precise)


def _recover(task: Task, objective: Objective, ending: Ending) -> Outcome:
    distance = far_rows.distances(objective)
    if objective.lam == 0:
        singular = ending.stop is not Stop.SEPARATING and ending.curvature.condition > SUSPECT
        if singular and (outcome := _without_redundancy(task, objective)):
            return outcome
        if outcome := _if_separated(task, objective, ending.point.theta, distance):
            return outcome
    outcome = _persevere(task, objective, ending, distance)
    if objective.lam == 0 and outcome.status == "stalled":
        return _without_faint_rows(task, objective, outcome.theta) or outcome
    return outcome


def _persevere(task: Task, objective: Objective, ending: Ending, distance: Array) -> Outcome:
    """An optimum exists. Go on with far rows softened, with more steps, and with more digits."""
    start, thetas = ending.last, [ending.point.theta]
    if staged := _in_stages(task, objective, distance, ending.point.theta):
        if staged.status == "converged":
            return staged
        start = Iterate(start.point, lost=True)
        thetas += [staged.theta, np.zeros(objective.design.size)]
    elif not (objective.precise or ending.curvature.condition > SUSPECT):  # only slow, so far
        ending = task.descent.run(objective, start, task.tolerance)
        start, thetas = ending.last, [ending.point.theta]
        if ending.stop is not Stop.STALLED and not rounding_matters(
            ending.point, ending.curvature, task.tolerance
        ):
            return _outcome(objective, ending)
    objective = replace(objective, precise=True)
    best = min(map(objective.evaluate, thetas), key=lambda point: point.cost)
    return _outcome(
        objective, task.descent.run(objective, start._replace(point=best), task.tolerance)
    )


def _in_stages(task: Task, objective: Objective, distance: Array, theta: Array) -> Outcome | None:
    """Start again with any far rows softened, and harden them step by step."""
    for number, stage in enumerate(far_rows.stages(objective, distance)):
        start = Iterate(stage.evaluate(theta) if number else stage.origin(), lost=True)
        theta = task.descent.run(stage, start, STAGE_TOLERANCE).point.theta
    soft = replace(far_rows.hardest(objective, distance, theta), precise=True)
    if distance.max() <= far_rows.FAR and np.array_equal(soft.signs, objective.signs):
        return None
    start = Iterate(soft.evaluate(theta), lost=True)
    ending = task.descent.run(soft, start, task.tolerance / 2)
    gap = ending.gap + far_rows.softening_gap(objective, soft, ending.point)
    point = replace(objective, precise=True).evaluate(ending.point.theta)
    proved = ending.stop is Stop.CONVERGED and gap <= task.tolerance * point.cost
    return Outcome(point.theta, point.cost, "converged" if proved else "stalled", gap, precise=True)


def _without_faint_rows(task: Task, objective: Objective, theta: Array) -> Outcome | None:
    """A rare level's rows may all lie far on their own sides. Its term then has an optimum, but on
    a plateau too long to cross. No θ beats the optimum of the other rows, so compare with that."""
    point = replace(objective, precise=True).evaluate(theta)
    allowed, losses = task.tolerance * point.cost, loss_and_miss(point.margins)[0]
    faint = objective.counted() & (losses < SHARE * allowed)
    if not faint.any() or np.array_equal(faint, objective.counted()):
        return None
    rest = replace(objective, weights=objective.weighted(1.0 - faint))
    aside = Descent(task.descent.solver, separation.SEARCH_STEPS, point)
    lowest = _solve_from_zero(Task(aside, SHARE * task.tolerance, False), rest)
    gap = max(point.cost - lowest.cost, 0.0) + lowest.gap
    if lowest.status not in PROVED or gap > allowed:
        return None
    return Outcome(point.theta, point.cost, "converged", gap, precise=True)


def _without_columns(task: Task, objective: Objective, held: Array) -> Outcome:
    """Start again with some terms `held` at 0."""
    size = objective.design.size
    kept = np.setdiff1d(np.arange(size), held)
    if len(held):
        objective = replace(objective, design=objective.design.with_columns(kept))
    outcome = _solve_from_zero(task, objective)

    def widened(values: Array) -> Array:
        return np.bincount(kept, values, size)

    return replace(
        outcome,
        theta=widened(outcome.theta),
        last=None,
        direction=None if outcome.direction is None else widened(outcome.direction),
        separating=kept[outcome.separating],
        redundant=kept[outcome.redundant],
    )


def _redundant(objective: Objective) -> tuple[Array, Dependencies]:
    """Their positions in θ. Far rows hide what the others show, and softening them hides what they
    alone show, so a column must look redundant both ways."""
    near, counted = far_rows.nearer(objective, far_rows.distances(objective)), objective.counted()
    found = Dependencies(near, counted)
    redundant, is_tall = found.redundant, objective.design.size <= np.count_nonzero(counted)
    if len(redundant) and is_tall and not np.array_equal(near.signs, objective.signs):
        redundant = np.intersect1d(redundant, Dependencies(objective, counted).redundant)
    return redundant, found


def _without_redundancy(task: Task, objective: Objective) -> Outcome | None:
    redundant, found = _redundant(objective)
    while len(redundant):
        outcome = _without_columns(task, objective, redundant)
        if len(missed := np.intersect1d(redundant, found.telling(objective, outcome.theta))):
            redundant = np.setdiff1d(redundant, missed)
            continue
        if found.in_doubt and outcome.status == "converged":
            outcome = replace(outcome, status="stalled", gap=math.inf)
        return replace(outcome, redundant=np.union1d(redundant, outcome.redundant))
    return None


def _if_separated(
    task: Task, objective: Objective, theta: Array, distance: Array
) -> Outcome | None:
    precise, near = replace(objective, precise=True), far_rows.nearer(objective, distance)
    reached = precise.evaluate(theta)
    if separates(precise, reached):
        found: Separation | None = Separation(theta, objective.counted())
        evidence = (separation.find_separation(near) if task.explain else None) or found
    else:
        evidence = found = separation.find_separation(near)
    if not (found and evidence and (outcome := _separated(task, objective, found, reached))):
        return None
    if not task.explain:
        return outcome
    names = separation.responsible_terms(near, evidence)
    return replace(outcome, separating=np.union1d(names, outcome.separating))


def _separated(task: Task, objective: Objective, found: Separation, at: Point) -> Outcome | None:
    """A finite θ whose cost is within tolerance of the infimum. That is the optimum of the other
    rows, with the loss of the separated ones at 0."""
    precise = replace(objective, precise=not found.by_flags)
    rates = replace(precise, offset=None).evaluate(found.direction).margins[found.rows]
    if rates.min() <= 0:
        return None
    rest = _other_rows(task, objective, found)
    precise = replace(precise, precise=precise.precise or rest.precise)
    infimum = max(rest.cost - rest.gap, 0.0) if rest.status in PROVED else 0.0
    wanted = -math.log(SHARE * task.tolerance * (infimum or 1.0))  # the margin for so small a loss
    stretch = float(np.max((wanted - precise.evaluate(rest.theta).margins[found.rows]) / rates))
    # A power of two stretches the direction without rounding.
    stretch = 2.0 ** math.ceil(math.log2(stretch)) if stretch > 0 else 0.0
    point = precise.evaluate(rest.theta + found.direction * stretch)
    if point.cost - infimum > task.tolerance and at.cost < point.cost:
        point = at  # rounding has spoilt the stretched direction
    task.descent.record(point)
    gap = max(point.cost - infimum, 0.0)
    status: Status = "separated" if gap <= max(task.tolerance, REACHABLE) else "stalled"
    return replace(
        rest,
        theta=point.theta,
        cost=point.cost,
        status="max_iter" if rest.status == "max_iter" else status,
        gap=gap,
        direction=found.direction,
    )


def _other_rows(task: Task, objective: Objective, found: Separation) -> Outcome:
    """Their own fit, in which more rows may turn out to separate."""
    size, others = objective.design.size, objective.counted() & ~found.rows
    flags = np.flatnonzero(found.direction[1:]) + 1 if found.by_flags else _no_terms()
    if not others.any():
        return Outcome(np.zeros(size), 0.0, "separated", 0.0, complete=True, separating=flags)
    rest = replace(objective, weights=objective.weighted(others.astype(float)))
    descent = task.descent
    if descent.iterations:  # the trace is of the steps that led here
        descent = Descent(descent.solver, separation.SEARCH_STEPS, rest.origin())
    inner = Task(descent, SHARE * task.tolerance, task.explain)
    outcome = _without_columns(inner, rest, found.idle)
    redundant = _no_terms()
    if found.by_flags and len(outcome.redundant) and task.explain:
        redundant = np.intersect1d(outcome.redundant, _redundant(objective)[0])
    return replace(outcome, separating=np.union1d(flags, outcome.separating), redundant=redundant)
