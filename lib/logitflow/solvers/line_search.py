"""How far to step: a line search for the Wolfe conditions (Nocedal and Wright, chapter 3)."""

import math
from typing import NamedTuple

from logitflow.core.arrays import Array
from logitflow.core.objective import Objective, Point

SUFFICIENT_DECREASE = 1e-4  # the share of the fall that the first slope promises
# The share of the first slope that may be left. A fit that is not done in a few steps is crossing
# a plateau or following a ray, where going further along each direction pays.
LAX, STRICT, FEW_STEPS = 0.9, 0.3, 8
OVERSHOOT = 0.8  # where the costs are noise, the far slope may be this share of the first
COST_NOISE = 1e-10  # relative changes in J below this may be rounding, so slopes decide
BOUNDLESS = 1e100  # a step that promises this much would only overflow
TRIALS = 60  # enough to shorten a step by any factor that far rows can call for
LONGER, SHORTER = 3, 10  # factors for the length, where there is nothing to interpolate
KINK = 0.2  # how far from halfway the tangents must meet to show a kink
INSIDE = 0.05  # the share of a bracket by which a trial keeps off its ends


class Step(NamedTuple):
    point: Point
    length: float


class Trial(NamedTuple):
    length: float
    cost: float
    slope: float


def _between(short: Trial, long: Trial) -> float:
    """The next length to try, inside a bracket of the minimum."""
    width, rise = long.length - short.length, long.slope - short.slope
    if not 0 < rise < math.inf or not math.isfinite(long.cost):
        return short.length + width / SHORTER
    # The tangents at the two ends meet halfway for a parabola. They meet elsewhere when a far row
    # crosses the boundary and puts a kink in J, and then they find the kink.
    meeting = (long.slope - (long.cost - short.cost) / width) / rise
    if 0 < meeting < 1 and abs(meeting - 0.5) > KINK:
        return short.length + width * meeting
    return short.length + width * min(max(-short.slope / rise, INSIDE), 1 - INSIDE)


def line_search(objective: Objective, point: Point, direction: Array, steps: int) -> Step | None:
    """A lower point where the slope has flattened, if there is one. `steps` have come before."""
    slope = float(point.gradient.dot(direction))
    if not 0 < -slope < BOUNDLESS:
        return None
    flatten = LAX if steps < FEW_STEPS else STRICT
    short, long = Trial(0.0, point.cost, slope), None
    best, length = None, 1.0
    noise = COST_NOISE * point.cost
    for _ in range(TRIALS):
        trial = objective.evaluate(point.theta + (direction if length == 1 else length * direction))
        new_slope = float(trial.gradient.dot(direction))
        change = trial.cost - point.cost
        # J is convex, so a slope that is still negative proves a decrease that rounding may hide.
        lower = (
            new_slope <= 0
            or change <= SUFFICIENT_DECREASE * length * slope
            or (max(change, -length * slope) <= noise and new_slope <= -OVERSHOOT * slope)
        )
        if not lower:
            long = Trial(length, trial.cost, new_slope)
        elif new_slope >= flatten * slope:
            return Step(trial, length)
        else:
            short, best = Trial(length, trial.cost, new_slope), Step(trial, length)
        length = _between(short, long) if long else LONGER * length
        if long and not short.length < length < long.length:
            break
    return best if best and best.point.cost < point.cost else None
