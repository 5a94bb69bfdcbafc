"""Run a solver until the certificate is satisfied, or something is wrong."""

import math
from enum import Enum, auto
from typing import NamedTuple

from scipy.linalg import blas

from logitflow.core.arrays import Array
from logitflow.core.certificate import UNUSABLE, bound, decrement, slack
from logitflow.core.curvature import SUSPECT, Curvature
from logitflow.core.objective import Objective, Point
from logitflow.runtime import tick
from logitflow.solvers.iterate import Iterate, Solver

FLAT = 1e-9  # a step that promises less than this share of one row's weight is on a plateau
SMALL_STEP = 1e-4  # no proof succeeds while a step promises more than this share of J
PATIENCE = 50  # steps after which a wary descent asks what is wrong


class Stop(Enum):
    CONVERGED = auto()
    SEPARATING = auto()  # λ = 0, and θ puts every row on its own side
    SUSPICIOUS = auto()  # a near-singular Hessian, a plateau, or slow progress
    STALLED = auto()
    MAX_ITER = auto()


class Ending(NamedTuple):
    stop: Stop
    last: Iterate
    gap: float  # proved if CONVERGED, else an estimate
    curvature: Curvature  # the latest, whether the solver's or the certificate's

    @property
    def point(self) -> Point:
        return self.last.point


def separates(objective: Objective, point: Point) -> bool:
    """Does Xθ alone put every row on its own side?"""
    margins = point.margins
    if objective.offset is not None:
        margins = margins - objective.signs * objective.offset
    if objective.weights is None:
        return bool(margins.min() > 0)
    return bool(margins.min(where=objective.counted(), initial=math.inf) > 0)


class Descent:
    """One fit's budget of iterations and its trace, over however many runs it takes."""

    def __init__(self, solver: Solver, max_iter: int, first: Point) -> None:
        self.solver = solver
        self.max_iter = max_iter
        self.history: list[tuple[float, float]] = []
        self.factorisations = 0
        self.method = ""
        self.record(first)

    @property
    def iterations(self) -> int:
        return len(self.history) - 1

    def record(self, point: Point) -> None:
        self.history.append((point.cost, blas.dnrm2(point.gradient)))

    def better(self, objective: Objective, point: Point, guess: Array | None) -> Point:
        """The guess, as an iteration, if its cost is lower."""
        if guess is not None and self.iterations < self.max_iter:
            guessed = objective.evaluate(guess)
            if guessed.cost < point.cost:
                self.record(guessed)
                return guessed
        return point

    def run(
        self,
        objective: Objective,
        start: Iterate,
        tolerance: float,
        wary: bool = False,
        prove: bool = True,
    ) -> Ending:
        """A `wary` run stops at the first sign of trouble, for the caller to diagnose."""
        weights = objective.weights
        lightest = 1.0 if weights is None else weights.min(where=weights > 0, initial=math.inf)
        solvers_own, stop = start.curvature, Stop.STALLED
        for steps, last in enumerate(self.solver(objective, start)):
            point = last.point
            assert last.curvature is not None
            if not steps or last.curvature is not solvers_own:
                self.factorisations += last.curvature is not solvers_own
                curvature = solvers_own = last.curvature
            if steps:
                self.record(point)
            tick(f"iteration {self.iterations}")
            promise, allowed = decrement(point, curvature), tolerance * point.cost
            plateau = FLAT * min(point.cost, lightest / objective.total)
            if objective.lam == 0 and separates(objective, point):
                stop = Stop.SEPARATING
                break
            if wary and (curvature.condition > SUSPECT or steps >= PATIENCE):
                stop = Stop.SUSPICIOUS
                break
            if not prove and promise <= allowed:
                return Ending(Stop.CONVERGED, last, promise, curvature)
            loose = slack(curvature)
            if promise <= plateau or promise * loose <= min(
                allowed, SMALL_STEP * point.cost / loose
            ):
                gap, curvature = bound(objective, point, allowed, curvature)
                if gap <= allowed:
                    stop = Stop.CONVERGED
                    break
                if wary and gap == math.inf and decrement(point, curvature) <= plateau:
                    stop = Stop.SUSPICIOUS
                    break
            if self.iterations >= self.max_iter:
                stop = Stop.MAX_ITER
                break
        else:  # the solver can go no further, which may be because it has arrived
            gap, curvature = bound(objective, point, allowed, None)
            stop = Stop.CONVERGED if gap <= allowed else stop
        if stop is not Stop.CONVERGED:
            gap = decrement(point, curvature) / 2 if curvature.condition <= UNUSABLE else math.inf
        self.method = f"{last.method}, {(solvers_own or curvature).name}"
        return Ending(stop, last, gap, curvature)
