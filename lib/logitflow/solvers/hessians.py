"""How Newton's method gets H⁻¹∇J. Forming H takes rows x terms² operations and a gradient only
rows x terms, so the larger X is, the more it pays to make do with less."""

from collections import deque
from itertools import islice
from typing import NamedTuple

from logitflow.core.arrays import Array
from logitflow.core.curvature import (
    Curvature,
    Diagonal,
    Factored,
    conjugate_gradients,
    factored,
    price,
    solve_with,
    suits_single,
    worth_factoring,
)
from logitflow.core.objective import FAR_MARGIN, Objective, Point, Rows
from logitflow.core.sampling import usual_sample
from logitflow.solvers.iterate import Iterate
from logitflow.solvers.mixing import DEPTH, mix
from logitflow.solvers.rescaling import Rescaling

CHEAP = 1_000_000  # rows x terms²: up to here, H costs no more than a few calls of Python
AFFORDABLE = 3  # passes over X that a new H is worth at once; a dearer one has to earn the rest
# The rows' weights follow the loss. By these factors in it, an affordable H is out of date, and a
# dearer one is worth rescaling.
OUTDATED, MOVED = 1.2, 1.01
BRISK = 0.04  # a step with a good H cuts the decrement to less than this share
TROUBLED = 20  # steps after which the problem is a hard one, and shortcuts only mislead
LONGEST_FIRST_STEP = 2.5  # beyond this the classes all but separate, and the rule below fails
LOOSEST, TIGHTEST = 0.1, 1e-4  # the share of the decrement that conjugate gradients may leave
MOST_PASSES = 200  # of conjugate gradients, for one step


class Memory(NamedTuple):
    """What goes with a Hessian to the next λ."""

    loss: float  # where it was formed
    rescaling: Rescaling | None = None


class Exact:
    """The textbook's way: form H at every point, and factor it."""

    method = "Newton"

    def __init__(self, objective: Objective, start: Iterate) -> None:
        self.objective = objective
        self.memory = start.memory if isinstance(start.memory, Memory) else Memory(start.point.loss)
        self.built_at: Point | None = None
        self._damped_at: Point | None = None
        self.curvature: Curvature
        if known := start.curvature or start.hessian:
            self.curvature = known
        else:
            self.rebuild(start.point)

    def model(self, rows: Rows) -> Curvature:
        return Factored.of(self.objective, rows)

    def rebuild(self, point: Point, margins: Array | None = None) -> None:
        rows = self.objective.hessian_rows(point.margins if margins is None else margins)
        self.curvature, self.built_at, self.memory = self.model(rows), point, Memory(point.loss)

    def solve(self, point: Point) -> Array:
        if self.built_at is not point:
            self.rebuild(point)
        return solve_with(self.curvature, point.gradient * self.objective.total)

    def improve(self, point: Point) -> bool:
        """The step has failed. A row far on the wrong side pulls on θ but has no curvature, so the
        step can be boundless: try, once, an H in which no row is that far out."""
        if self._damped_at is point or not point.margins.min() < -FAR_MARGIN:
            return False
        self._damped_at = point
        self.rebuild(point, point.margins.clip(-FAR_MARGIN, FAR_MARGIN))
        return True


class Reused(Exact):
    """For a large X: H from a sample of the rows, kept until slow steps have cost as much as a new
    one would. Stepping from a mix of the last points makes up for most of its error."""

    def __init__(self, objective: Objective, start: Iterate) -> None:
        self.sample = usual_sample(objective.design)
        known = start.curvature  # once single precision has failed, a smaller λ will not mend it
        self.single = known.single if isinstance(known, Factored) else suits_single(objective)
        self.steps = 0
        self.slow_steps = 0  # with this H
        self.visited: deque[tuple[Array, Array, Array]] = deque(maxlen=DEPTH)  # likewise
        super().__init__(objective, start)
        self._name()

    def _name(self) -> None:
        sampled = self.curvature.rows.positions is not None
        self.method = f"Newton, {'sampled' if sampled else 'reused'} Hessian"

    def model(self, rows: Rows) -> Curvature:
        self.curvature = found = factored(self.objective, rows, self.sample, self.single)
        self.single, self.slow_steps = found.single, 0
        self.visited.clear()
        self._name()
        return found

    def solve(self, point: Point) -> Array:
        self.steps += 1
        gradient = point.gradient * self.objective.total
        whitened = self.curvature.whiten(gradient)
        if self.built_at is not point and self._renew(point, whitened):
            whitened = self.curvature.whiten(gradient)
        if not point.theta.any():
            # The first step from 0 is a least-squares fit whose R² is the decrement. For normally
            # distributed classes, the optimum is 1 / (1 - R²) times as far.
            unexplained = 1 - whitened.dot(whitened) / self.objective.total
            return self.curvature.unwhiten(whitened) / max(unexplained, 1 / LONGEST_FIRST_STEP)
        self.visited.append((point.theta, gradient, whitened))
        shift, rest = mix(*zip(*self.visited, strict=True))
        step = self._inverse_times(rest) - shift
        return step if step.dot(gradient) > 0 else self._inverse_times(gradient)

    def _renew(self, point: Point, whitened: Array) -> bool:
        """Form H again if that pays, or else keep it to scale."""
        before = self.visited[-1][2] if self.visited else None
        slow = before is not None and whitened.dot(whitened) > BRISK * before.dot(before)
        self.slow_steps += slow
        loss, rescaling = self.memory
        cost = price(self.objective, self.sample)
        outdated = _differ(
            point.loss, loss, OUTDATED if cost <= AFFORDABLE else cost / AFFORDABLE + 1
        )
        if outdated or self.steps > TROUBLED or (slow and cost <= AFFORDABLE + self.slow_steps):
            if self.built_at and not outdated:  # then the sample may be what made it slow
                self.sample *= 2
            self.rebuild(point)
            return True
        if cost > AFFORDABLE and _differ(point.loss, rescaling.loss if rescaling else loss, MOVED):
            self.memory = Memory(loss, Rescaling.at(self.objective, point, self.curvature))
        return False

    def _inverse_times(self, vector: Array) -> Array:
        product, rescaling = solve_with(self.curvature, vector), self.memory.rescaling
        return rescaling.corrected(product, vector) if rescaling else product

    def improve(self, point: Point) -> bool:
        if self.built_at is point and self.curvature.rows.positions is None:
            return super().improve(point)
        self.sample = len(point.margins) if self.built_at is point else self.sample
        self.rebuild(point)
        return True


class MatrixFree(Exact):
    """For terms too many to factor: conjugate gradients need only products with H."""

    method = "Newton-CG"
    passes = 0  # that the last step took

    def model(self, rows: Rows) -> Curvature:
        return Diagonal.of(self.objective, rows)

    def solve(self, point: Point) -> Array:
        """Only as exactly as the step deserves: far from the optimum, J is no parabola."""
        # A new guide costs about as many passes as are affordable, so keep one that needed no more.
        if self.built_at is not point and self.passes > AFFORDABLE:
            self.rebuild(point)
        objective, guide = self.objective, self.curvature
        rows = guide.rows if self.built_at is point else objective.hessian_rows(point.margins)
        steps = conjugate_gradients(objective, rows, point.gradient * objective.total, guide)
        step, first = next(steps)
        enough = first * min(max(first / objective.total / point.cost, TIGHTEST), LOOSEST)
        for passes, (solution, error) in enumerate(islice(steps, MOST_PASSES), 1):
            step, self.passes = solution, passes
            if error <= enough:
                break
        return step


def _differ(first: float, second: float, factor: float) -> bool:
    return first > factor * second or second > factor * first


def is_cheap(objective: Objective) -> bool:
    return len(objective.design) * objective.design.size**2 <= CHEAP


def hessian_for(objective: Objective, start: Iterate) -> Exact:
    if is_cheap(objective):
        return Exact(objective, start)
    return (Reused if worth_factoring(objective) else MatrixFree)(objective, start)
