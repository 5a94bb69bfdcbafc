"""The one iteration loop: find a direction, try to prove the optimum, take a step."""

import math
from enum import Enum, auto

from scipy.linalg import blas

from logitflow.core.arrays import Array
from logitflow.core.objective import Point, Problem
from logitflow.runtime import tick
from logitflow.solvers.curvature import SUSPECT, UNUSABLE
from logitflow.solvers.directions import Directions
from logitflow.solvers.line_search import line_search

FLAT = 1e-9  # a step that promises less than this share of one row's weight is on a plateau
SMALL_STEP = 1e-4  # the proof is not tried while a step promises more than this share of J
BOUNDLESS = 1e100  # a step that promises this much would only overflow
PATIENCE = 50  # steps after which a wary descent asks what is wrong
PLAIN_STEPS = 8  # steps for which a unit step is taken even if a longer one would gain more


class Stop(Enum):
    CONVERGED = auto()
    SEPARATING = auto()  # λ = 0, and θ puts every row on its own side
    SUSPICIOUS = auto()  # a near-singular Hessian, a plateau, or slow progress
    STALLED = auto()
    MAX_ITER = auto()


def separates(problem: Problem, point: Point) -> bool:
    if problem.weights is None:
        return bool(point.margins.min() > 0)
    return bool(point.margins.min(where=problem.counted(), initial=math.inf) > 0)


class Descent:
    """One fit in progress. It can be stopped, moved to a related problem, and continued."""

    def __init__(self, problem: Problem, point: Point, directions: Directions, max_iter: int):
        self.problem = problem
        self.point = point
        self.directions = directions
        self.max_iter = max_iter
        self.gap = math.inf
        self.history = [(point.cost, blas.dnrm2(point.gradient))]

    @property
    def iterations(self) -> int:
        return len(self.history) - 1

    @property
    def slack(self) -> float:
        """About how much larger than the decrement the proved gap will be."""
        return len(self.problem.X) / max(1, len(self.directions.curvature.rows.weights))

    def move_to(self, point: Point) -> None:
        self.point = point
        self.history.append((point.cost, blas.dnrm2(point.gradient)))

    def try_guess(self, theta: Array | None) -> None:
        """Move to `theta`, as an iteration, if its cost is lower."""
        if theta is not None and self.iterations < self.max_iter:
            point = self.problem.evaluate(theta)
            if point.cost < self.point.cost:
                self.move_to(point)
                self.directions.jumped()

    def switch(self, problem: Problem, point: Point) -> None:
        """Continue on another form of the problem, with a new curvature model."""
        self.problem, self.point = problem, point
        self.directions.built_at = None

    def run(self, tolerance: float, wary: bool = False, prove: bool = True) -> Stop:
        """Iterate. A `wary` run stops at the first sign of trouble, for the caller to diagnose."""
        problem, directions = self.problem, self.directions
        weights = problem.weights
        lightest = 1.0 if weights is None else weights.min(where=weights > 0, initial=math.inf)
        first = self.iterations
        while True:
            point = self.point
            tick(f"iteration {self.iterations}")
            if problem.lam == 0 and separates(problem, point):
                return Stop.SEPARATING

            direction = directions.direction(problem, point)
            decrement = -float(point.gradient.dot(direction))
            # An estimate, until a proof replaces it.
            usable = decrement >= 0 and directions.curvature.condition <= UNUSABLE
            self.gap = decrement / 2 if usable else math.inf
            steps = self.iterations - first
            if wary and (directions.curvature.condition > SUSPECT or steps >= PATIENCE):
                return Stop.SUSPICIOUS

            allowed = tolerance * point.cost
            flat = decrement <= FLAT * min(point.cost, lightest / problem.total)
            slack = self.slack
            if not prove and decrement <= allowed:
                return Stop.CONVERGED
            # A sample's rows must make up for all, so the proof needs a step that much smaller.
            if flat or decrement * slack <= min(allowed, SMALL_STEP * point.cost / slack):
                gap = directions.curvature.duality_gap(problem, point)
                if gap <= allowed:
                    self.gap = gap
                    return Stop.CONVERGED
                poor_model = gap > 30 * slack * decrement and (flat or directions.age)
                if poor_model and directions.sharpen(problem, point):
                    continue
                if wary and flat and gap == math.inf:
                    return Stop.SUSPICIOUS
            if self.iterations >= self.max_iter:
                return Stop.MAX_ITER

            flatten = 0.9 if steps < PLAIN_STEPS else 0.3
            length = 1.0
            if not (self.iterations or directions.is_textbook or point.theta.any()):
                # The first step from 0 is a least-squares fit whose R² is the decrement. For
                # normally distributed classes, the optimum is 1 / (1 - R²) times as far.
                length /= max(1 - decrement, 0.4)
            found = 0 < decrement < BOUNDLESS and line_search(
                problem, point, direction, -decrement, flatten, length
            )
            if found:
                directions.stepped(found[1], decrement)
                self.move_to(found[0])
            elif not (directions.sharpen(problem, point) or directions.damp(problem, point)):
                return Stop.STALLED
