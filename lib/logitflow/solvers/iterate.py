"""What a solver is: a function from an objective and a start to ever better points."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from logitflow.core.curvature import Curvature
from logitflow.core.objective import Objective, Point


class Iterate(NamedTuple):
    """A point, with what the solver learned on its way there. So it also serves as a start."""

    point: Point
    curvature: Curvature | None = None  # Newton's latest Hessian, or BFGS's coordinates
    method: str = ""
    memory: object = None  # whatever else this solver would like back
    lost: bool = False  # X and λ alone have proved a poor guide to the curvature here
    hessian: Curvature | None = None  # one that is known already, for a solver that wants it


# The first iterate is the start. A solver never judges itself: it ends only when it cannot go on.
Solver = Callable[[Objective, Iterate], Iterator[Iterate]]
