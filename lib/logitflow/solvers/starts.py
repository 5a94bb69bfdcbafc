"""Guesses that save passes over X: from a miniature of the rows, and from fits at other λ."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from logitflow.core.arrays import Array
from logitflow.core.objective import Problem
from logitflow.solvers.curvature import Curvature
from logitflow.solvers.descent import Descent, Stop
from logitflow.solvers.directions import Directions
from logitflow.solvers.sampling import miniature

LARGE = 1_000_000  # cells of X


class Solved(NamedTuple):
    theta: Array
    loss_gradient: Array


def from_miniature(problem: Problem, kind: type[Directions]) -> Array | None:
    """The optimum of a few percent of the rows, where there are enough for it to be close."""
    wanted = max(len(problem.X) // 40, 50 * problem.size, 3000)
    if problem.X.size < LARGE or 8 * wanted > len(problem.X):
        return None
    small = miniature(problem, wanted)
    descent = Descent(small, small.origin(), kind(small), max_iter=25)
    return (
        descent.point.theta if descent.run(1e-3, wary=True, prove=False) is Stop.CONVERGED else None
    )


def from_other_penalties(problem: Problem, curvature: Curvature, solved: Sequence[Solved]) -> Array:
    """Extrapolate along the path (Anderson mixing). Each earlier θ has a known gradient at this λ
    too, so take the mix of them whose gradient is least, and a Newton step from there."""
    thetas = np.array([each.theta for each in solved])
    gradients = np.array([each.loss_gradient for each in solved]) * problem.total
    gradients[:, 1:] += problem.lam * thetas[:, 1:]
    whitened = blas.dtrsm(1.0, curvature.factor, gradients.T, trans_a=1)
    theta, rest = thetas[-1], whitened[:, -1]
    if len(solved) > 1:
        changes = whitened[:, :-1] - whitened[:, -1:]
        normal = changes.T @ changes
        normal.reshape(-1)[:: len(solved)] *= 1 + 1e-13  # the changes are nearly parallel
        _, shares, failed = lapack.dposv(normal, rest @ changes)
        if not failed:
            theta, rest = theta - shares @ (thetas[:-1] - theta), rest - changes @ shares
    return theta - curvature.unwhiten(rest)
