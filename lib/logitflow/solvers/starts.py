"""Guesses that save passes over X: from a miniature, from other λ, and from a fit to more rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from logitflow.core.arrays import Array
from logitflow.core.objective import Problem, variance
from logitflow.solvers.curvature import Curvature, gram_matrix
from logitflow.solvers.descent import Descent, Stop
from logitflow.solvers.directions import Directions, Newton
from logitflow.solvers.sampling import Rows, miniature

LARGE = 1_000_000  # cells of X


class Start(NamedTuple):
    """A θ believed to be near the optimum, such as that of a fit to similar rows."""

    theta: Array
    gram: Array | None = None  # the curvature there, if known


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


def for_folds(problem: Problem, theta: Array, held_out: Sequence[Array]) -> list[Start]:
    """Starts for Newton on each fold of `problem`. A fold's Hessian at θ is the sum of those of the
    other folds' held-out rows, so all of them together cost one."""
    newton = Newton(problem)
    if newton.cheap or len(held_out) * problem.size**2 > min(problem.X.size, 50 * LARGE):
        return [Start(theta)] * len(held_out)
    curvatures = variance(problem.evaluate(theta).margins)
    grams = []
    for counts in held_out:
        rows = np.flatnonzero(counts)
        grams.append(
            gram_matrix(problem, Rows(rows, curvatures[rows] * counts[rows]), newton.single)
        )
    with np.errstate(invalid="ignore"):
        return [
            Start(theta, np.sum(grams[:at] + grams[at + 1 :], axis=0)) for at in range(len(grams))
        ]
