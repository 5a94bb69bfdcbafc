"""The part of a solver that varies: which way to step.

Both solvers step along -B g. B starts as the inverse of a curvature model, and BFGS updates keep it
current until the model is rebuilt. Newton rebuilds it whenever that pays; BFGS only when it is lost.
"""

from collections import deque

import numpy as np
from scipy.linalg import blas

from logitflow.core.arrays import Array
from logitflow.core.objective import Point, Problem
from logitflow.solvers.curvature import SUSPECT, Curvature, choose_rows

CHEAP_HESSIAN = 4_000_000  # rows x coefficients²: up to here, Newton's method is the textbook's


class Directions:
    """A curvature model, and the secant updates made to its inverse since it was built."""

    curvature: Curvature

    def __init__(self, problem: Problem) -> None:
        rows, size = len(problem.X), problem.size
        self.cheap = rows * size**2 <= CHEAP_HESSIAN
        # A sample of this size costs about as much as a few passes over X.
        self.sample = rows if self.cheap else max(12 * size, rows // 16, 1000)
        self.builds = 0
        self.steps = 0
        self._misled = False
        self.age = 0  # steps since the model was built
        self.built_at: Point | None = None
        self.inverse: Array | None = None  # B in whitened coordinates; None is the identity
        self.decrements: list[float] = []  # gᵀBg, for each step since the model was built
        self._whitened: Array | None = None
        self._step = np.empty(0)
        self._recent: deque[tuple[Array, Array]] = deque(maxlen=12)

    def is_stale(self, point: Point, built_at: Point) -> bool:
        """Should the model be rebuilt before the next step?"""
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    def direction(self, problem: Problem, point: Point) -> Array:
        if self.built_at is None or (
            self.age and (self._misled or self.is_stale(point, self.built_at))
        ):
            self.rebuild(problem, point)
        whitened = self.curvature.whiten(point.gradient)
        if self._whitened is not None:
            self._update(self._step, whitened - self._whitened)
        self._whitened = None
        self._gradient = whitened
        self._step = -whitened if self.inverse is None else blas.dsymv(-1.0, self.inverse, whitened)
        return self.curvature.unwhiten(self._step)

    def stepped(self, before: Point, after: Point, length: float, decrement: float) -> None:
        """Learn from a step of `length` times the last direction."""
        self.age += 1
        self.steps += 1
        self._misled = length < 0.01
        self.decrements.append(decrement)
        self._whitened, self._step = self._gradient, self._step * length
        if not self.cheap:
            change = after.loss_gradient - before.loss_gradient
            self._recent.append((after.theta - before.theta, change))

    def _update(self, step: Array, change: Array) -> None:
        """The BFGS update (Nocedal and Wright, 6.17), after which B change = step."""
        rise = step.dot(change)
        if not rise > 1e-290:  # only rounding or underflow can make a convex function look flat
            return
        if self.inverse is None:
            self.inverse = np.eye(len(step), order="F")
        mapped = blas.dsymv(1.0, self.inverse, change)
        expected = mapped.dot(change)
        if expected < rise:  # BFGS is slow to grow a B that is too small, so scale it up
            self.inverse *= rise / expected
            mapped *= rise / expected
            expected = rise
        correction = step * (0.5 + 0.5 * expected / rise) - mapped
        self.inverse = blas.dsyr2(1 / rise, step, correction, a=self.inverse, overwrite_a=True)

    def rebuild(self, problem: Problem, point: Point) -> None:
        self.curvature = Curvature(problem, choose_rows(problem, point, self.sample))
        if self.sampled and self.curvature.condition > SUSPECT:
            self.sample = len(problem.X)  # the sample may have missed a rare column
            self.curvature = Curvature(problem, choose_rows(problem, point, self.sample))
        self.builds += 1
        self.built_at, self.age, self.decrements = point, 0, []
        self.inverse = self._whitened = None
        self._recent.clear()

    @property
    def sampled(self) -> bool:
        return self.curvature.rows.positions is not None

    def sharpen(self, problem: Problem, point: Point) -> bool:
        """Get a fresher model or, failing that, a fuller one. False if it is already exact."""
        if not self.age:
            if not self.sampled:
                return False
            self.sample *= 4
        self.rebuild(problem, point)
        return True

    def change_penalty(self, problem: Problem) -> None:
        """Carry what is known about the loss over to another λ."""
        self.curvature.factorise(problem)
        self.inverse = self._whitened = None
        self.decrements = []
        self.builds = self.steps = 0
        for step, loss_change in self._recent:
            change = loss_change.copy()
            change[1:] += problem.lam / problem.total * step[1:]
            whitened_step = blas.dtrmv(self.curvature.factor, step)
            self._update(whitened_step, self.curvature.whiten(change))

    def _is_crawling(self, steps: int, factor: float) -> bool:
        """Have the last `steps` steps cut the decrement by less than `factor`?"""
        recent = self.decrements
        return len(recent) > steps and recent[-1] * factor > recent[-1 - steps]


class Newton(Directions):
    """d = -H⁻¹g, with H rebuilt at every step where that is cheap."""

    def is_stale(self, point: Point, built_at: Point) -> bool:
        if (
            self.cheap
            or self.steps > 20
            or not 0.8 < point.loss / max(built_at.loss, 1e-300) < 1.25
        ):
            return True
        if self._is_crawling(2, 30):
            self.sample *= 2
            return True
        return False

    def describe(self) -> str:
        if self.cheap:
            return "Newton"
        return f"Newton, {'sampled' if self.sampled else 'reused'} Hessian with secant updates"


class BFGS(Directions):
    """Quasi-Newton steps, in coordinates that make the columns uncorrelated and equally scaled."""

    def is_stale(self, point: Point, built_at: Point) -> bool:
        # The weights of the rows follow the loss, and with them what "well scaled" means.
        patience = 8 if self.steps < 60 else 3
        return point.loss < built_at.loss / 4 or self._is_crawling(patience, 30)

    def describe(self) -> str:
        return "BFGS in whitened coordinates"


SOLVERS: dict[str, type[Directions]] = {"newton": Newton, "bfgs": BFGS}
