"""Run a solver until the certificate is satisfied, or something is wrong."""

import math
from enum import Enum, auto
from typing import NamedTuple

from scipy.linalg import blas

from logitflow.core.arrays import Array
from logitflow.core.curvature import SUSPECT, Curvature
from logitflow.core.objective import Objective, Point
from logitflow.runtime import tick
from logitflow.solvers.iterate import Iterate, Solver
from logitflow.solvers.judge import Judge

LONG_PLATEAU = 15  # sightings, a few steps apart, after which a plateau counts as endless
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

    def __init__(
        self, solver: Solver, max_iter: int, first: Point, judge: Judge | None = None
    ) -> None:
        self.solver = solver
        self.max_iter = max_iter
        self.history: list[tuple[float, float]] = []
        self.factorisations = 0
        self.method = ""
        self.judge = judge or Judge()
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
        suspect: float = SUSPECT,
        prove: bool = True,
    ) -> Ending:
        """A `wary` run stops at the first sign of trouble, for the caller to diagnose."""
        judge, stop, solvers_own = self.judge, None, start.curvature or start.hessian
        for steps, last in enumerate(self.solver(objective, start)):
            if steps:
                self.record(last.point)
            tick(f"iteration {self.iterations}")
            assert last.curvature is not None
            is_new = last.curvature is not solvers_own
            if not steps:
                judge.begin(objective, tolerance, last.curvature, is_new)
            elif is_new:
                judge.lend(last.curvature)
            self.factorisations, solvers_own = self.factorisations + is_new, last.curvature
            self.method = f"{last.method}, {last.curvature.name}"
            if objective.lam == 0 and separates(objective, last.point):
                stop = Stop.SEPARATING
            elif wary and (judge.curvature.condition > suspect or steps >= PATIENCE):
                stop = Stop.SUSPICIOUS
            elif judge.is_satisfied(last.point, prove):
                stop = Stop.CONVERGED
            elif wary and judge.plateaus:
                stop = Stop.SUSPICIOUS
            elif judge.plateaus > LONG_PLATEAU:
                stop = Stop.STALLED
            elif self.iterations >= self.max_iter:
                stop = Stop.MAX_ITER
            if stop:
                break
        else:  # the solver can go no further, which may be because it has arrived
            stop = Stop.CONVERGED if judge.proves(last.point, afresh=True) else Stop.STALLED
        gap = judge.gap if stop is Stop.CONVERGED else judge.estimate(last.point)
        return Ending(stop, last, gap, judge.curvature)
