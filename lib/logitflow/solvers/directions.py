"""The part of a solver that varies: which way to step.

Both solvers step along -B g. B starts as the inverse of a curvature model, and BFGS updates keep it
current until the model is rebuilt. Newton rebuilds it whenever that pays; BFGS only when lost.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import blas

from logitflow.core.arrays import Array
from logitflow.core.objective import Point, Problem
from logitflow.solvers.curvature import SUSPECT, Curvature
from logitflow.solvers.sampling import hessian_rows

CHEAP_HESSIAN = 1_000_000  # rows x coefficients²: up to here, Newton's method is the textbook's
FAR_MARGIN = 15.0


class Directions:
    """A curvature model, and the secant updates made to its inverse since it was built."""

    curvature: Curvature

    def __init__(self, problem: Problem) -> None:
        rows, size = len(problem.X), problem.size
        self.cheap = rows * size**2 <= CHEAP_HESSIAN
        # Enough rows to be a good model, at about the cost of one pass over X where that can be.
        self.sample = rows if self.cheap else max(30 * size, rows // 8, 1000)
        self.price = min(self.sample, rows) / rows * (4 + size / 25)  # of a model, in passes
        self.builds = 0
        self.steps = 0
        self.age = 0  # steps since the model was built
        self.built_at: float | None = None  # the loss then
        self.inverse: Array | None = None  # B in whitened coordinates; None is the identity
        self._decrements: list[float] = []  # gᵀBg, for each step since then
        self.single = not self.cheap and size > 32  # try forming M in single precision
        self._misled = False
        self._damped_at: Point | None = None
        self._gradient = self._step = np.empty(0)  # whitened, from the last direction
        self._previous: Array | None = None  # the whitened gradient before the last step

    def is_stale(self, drift: float) -> bool:
        """Should the model be rebuilt? The loss has changed by the factor `drift` since it was."""
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    @property
    def is_textbook(self) -> bool:
        return False

    def direction(self, problem: Problem, point: Point) -> Array:
        if self.built_at is None:
            self.rebuild(problem, point)
        elif self.age and (self._misled or self.is_stale(point.loss / self.built_at)):
            self.sample *= 4 if self._misled else 1
            self.rebuild(problem, point)
        gradient = self._gradient = self.curvature.whiten(point.gradient * -problem.total)
        if self._previous is not None:
            self._update(self._step, self._previous - gradient)
            self._previous = None
        self._step = gradient if self.inverse is None else blas.dsymv(1.0, self.inverse, gradient)
        return self.curvature.unwhiten(self._step)

    def stepped(self, length: float, decrement: float) -> None:
        """Learn from a step of `length` times the last direction."""
        self.age += 1
        self.steps += 1
        self._misled = length < 0.01
        self._decrements.append(decrement)
        self._previous = self._gradient
        if length != 1:
            self._step = self._step * length

    def jumped(self) -> None:
        """The point has moved, but not by a step along the last direction."""
        self.age += 1
        self._previous = None

    def _update(self, step: Array, change: Array) -> None:
        """The BFGS update (Nocedal and Wright, 6.17), after which B change = step."""
        rise = blas.ddot(step, change)
        if not rise > 1e-290:  # only rounding or underflow can make a convex function look flat
            return
        if self.inverse is None:
            self.inverse = np.eye(len(step), order="F")
        mapped = blas.dsymv(1.0, self.inverse, change)
        expected = blas.ddot(mapped, change)
        # BFGS is slow to grow a B that is too small, so scale it up. With a sampled model, a small
        # shortfall after the first step is more likely the sample's noise.
        if 0 < expected * (2 if self.age > 1 and self.sampled else 1) < rise:
            self.inverse *= rise / expected
            mapped *= rise / expected
            expected = rise
        correction = step * (0.5 + 0.5 * expected / rise) - mapped
        self.inverse = blas.dsyr2(1 / rise, step, correction, a=self.inverse, overwrite_a=True)

    def rebuild(self, problem: Problem, point: Point, gram: Array | None = None) -> None:
        """`gram` is that of all rows at `point`, if it is known."""
        rows = hessian_rows(problem, point, self.sample if gram is None else len(problem.X))
        self.curvature = Curvature(problem, rows, self.single, gram)
        if rows.positions is not None and self.curvature.condition > SUSPECT:
            self.sample = len(problem.X)  # the sample may have missed a rare column
            self.rebuild(problem, point)
            return
        self.single = self.curvature.single
        self.builds += 1
        self.built_at, self.age, self._decrements = max(point.loss, 1e-300), 0, []
        self.inverse = self._previous = None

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

    def damp(self, problem: Problem, point: Point) -> bool:
        """A row far on the wrong side pulls on θ but has no curvature, so Newton's step can be
        boundless. Once for each point, try a model in which no row is that far out."""
        if self._damped_at is point or not point.margins.min() < -FAR_MARGIN:
            return False
        self._damped_at = point
        self.rebuild(problem, replace(point, margins=point.margins.clip(-FAR_MARGIN, FAR_MARGIN)))
        return True

    def change_penalty(self, problem: Problem) -> None:
        """Carry what is known about the loss over to another λ."""
        self.curvature.factorise(problem)
        self._previous, self._decrements = None, []
        self.builds = self.steps = 0

    def _is_crawling(self, steps: int, factor: float) -> bool:
        """Have the last `steps` steps cut the decrement by less than `factor`?"""
        recent = self._decrements
        return len(recent) > steps and recent[-1] * factor > recent[-1 - steps]


class Newton(Directions):
    """d = -H⁻¹g, with H rebuilt at every step where that is cheap."""

    @property
    def is_textbook(self) -> bool:
        return self.cheap

    def is_stale(self, drift: float) -> bool:
        if self.cheap or self.steps > 20:
            return True
        if self._is_crawling(2, 8 if self.price < 4 else 5):
            self.sample *= 2
            return True
        return not 1 / (limit := 1 + self.price / 3) < drift < limit

    def describe(self) -> str:
        if self.cheap:
            return "Newton"
        return f"Newton, {'sampled' if self.sampled else 'reused'} Hessian with secant updates"


class BFGS(Directions):
    """Quasi-Newton steps, in coordinates that make the columns uncorrelated and equally scaled."""

    def is_stale(self, drift: float) -> bool:
        # The weights of the rows follow the loss, and with them what "well scaled" means.
        if self.steps > 100:  # a hard problem, on which the updates soon mislead
            return self.age >= 2
        return drift < 1 / 4 or self._is_crawling(8 if self.steps < 60 else 3, 30)

    def describe(self) -> str:
        return "BFGS in whitened coordinates"


SOLVERS: dict[str, type[Directions]] = {"newton": Newton, "bfgs": BFGS}
