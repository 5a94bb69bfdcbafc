"""What a lasso solver is. As for ridge, it only produces points, and never judges itself."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from logitflow.core.objective import Objective, Point
from logitflow.solvers.lasso.hessian import Hessian
from logitflow.solvers.lasso.proximal import Step


class Iterate(NamedTuple):
    point: Point
    step: Step  # that the solver would take next
    hessian: Hessian  # Newton's latest, or the one that BFGS started from
    method: str
    is_newton_step: bool  # with that Hessian, so that the proof can use both


# From a start, and a Hessian of the same rows and terms if an earlier λ has left one.
Solver = Callable[[Objective, Point, Hessian | None], Iterator[Iterate]]
