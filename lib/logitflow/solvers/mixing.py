"""Near the optimum the gradient is linear in θ, so a mix of points has that mix of their gradients.
The mix with the least gradient is a better place to step from than any (Anderson mixing)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from logitflow.core.arrays import Array

DEPTH = 6  # points that are worth mixing
NEARLY_PARALLEL = 1e-13  # a ridge, since their differences often are


class Mix(NamedTuple):
    shift: Array  # from the last point to the mix
    gradient: Array


def mix(thetas: Sequence[Array], gradients: Sequence[Array], whitened: Sequence[Array]) -> Mix:
    """`whitened` are the gradients in the coordinates in which their lengths are compared."""
    if len(thetas) > 1:
        points = np.array([thetas, gradients, whitened])
        moves, changes, measured = points[:, :-1] - points[:, -1:]
        normal = measured.dot(measured.T)
        normal.reshape(-1)[:: len(normal) + 1] *= 1 + NEARLY_PARALLEL
        _, shares, failed = lapack.dposv(normal, measured.dot(whitened[-1]))
        if not failed:
            return Mix(-shares.dot(moves), gradients[-1] - shares.dot(changes))
    return Mix(np.zeros(len(thetas[-1])), gradients[-1])
