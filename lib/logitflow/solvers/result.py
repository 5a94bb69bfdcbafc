"""What a fit returns."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from logitflow.core.arrays import Array

Status = Literal["converged", "separated", "max_iter", "stalled"]
PROVED = ("converged", "separated")
TRACE = np.dtype([("iteration", int), ("cost", float), ("gradient_norm", float)])


def as_trace(history: list[tuple[float, float]]) -> Array:
    return np.array([(step, *values) for step, values in enumerate(history)], TRACE).view(
        np.recarray
    )


@dataclass(frozen=True)
class FitResult:
    """Terms are given by their positions in `theta`: 0 is the intercept, j is column j - 1 of X."""

    theta: Array
    cost: float
    status: Status
    gap: float  # a proved bound on cost - min J if converged or separated, else an estimate
    iterations: int
    trace: Array  # iteration, cost and gradient_norm, from iteration 0
    lam: float
    solver: str
    method: str
    factorisations: int  # Hessians (Newton) or sets of coordinates (BFGS)
    separation: Literal["complete", "partial"] | None = None
    separating_terms: tuple[int, ...] = ()
    redundant_terms: tuple[int, ...] = ()  # at λ = 0: these add nothing, and are held at 0
    direction: Array | None = None  # where the classes separate: the cost falls for ever along this


@dataclass(frozen=True)
class Certificate:
    """What can be proved about one θ."""

    cost: float
    gap: float  # the cost is at most this far above the lowest that any θ can approach
    direction: Array | None = None  # where no optimum exists: the cost falls for ever along this
