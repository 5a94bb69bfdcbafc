"""How far to step: a line search for the Wolfe conditions (Nocedal and Wright, chapter 3)."""

import math
from typing import NamedTuple

from logitflow.core.arrays import Array
from logitflow.core.objective import Point, Problem

SUFFICIENT_DECREASE = 1e-4
COST_NOISE = 1e-10  # relative changes in J below this may be rounding, so slopes decide
TRIALS = 60


class Trial(NamedTuple):
    length: float
    cost: float
    slope: float


def _between(short: Trial, long: Trial) -> float:
    """The next length to try, inside a bracket of the minimum."""
    width, rise = long.length - short.length, long.slope - short.slope
    if not 0 < rise < math.inf or not math.isfinite(long.cost):
        return short.length + width / 10
    # The tangents at the two ends meet halfway for a parabola. They meet elsewhere when a far row
    # crosses the boundary and puts a kink in J, and then they find the kink.
    meeting = (long.slope - (long.cost - short.cost) / width) / rise
    if 0 < meeting < 1 and abs(meeting - 0.5) > 0.2:
        return short.length + width * meeting
    return short.length + width * min(max(-short.slope / rise, 0.05), 0.95)


def line_search(
    problem: Problem, point: Point, direction: Array, slope: float, flatten: float, length: float
) -> tuple[Point, float] | None:
    """A lower point whose slope has risen to `flatten` times the start's, and the step's length."""
    short, long = Trial(0.0, point.cost, slope), None
    best = None
    noise = COST_NOISE * point.cost
    for _ in range(TRIALS):
        trial = problem.evaluate(point.theta + (direction if length == 1 else length * direction))
        new_slope = float(trial.gradient.dot(direction))
        change = trial.cost - point.cost
        # J is convex, so a slope that is still negative proves a decrease that rounding may hide.
        lower = (
            new_slope <= 0
            or change <= SUFFICIENT_DECREASE * length * slope
            or (max(change, -length * slope) <= noise and new_slope <= -0.8 * slope)
        )
        if not lower:
            long = Trial(length, trial.cost, new_slope)
        elif new_slope >= flatten * slope:
            return trial, length
        else:
            short, best = Trial(length, trial.cost, new_slope), (trial, length)
        length = _between(short, long) if long else 3 * length
        if long and not short.length < length < long.length:
            break
    return best if best and best[0].cost < point.cost else None
