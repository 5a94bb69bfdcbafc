"""The logistic function. It stands alone so that scoring a saved model need not load SciPy."""

import numpy as np
from numpy.typing import ArrayLike

from logitflow.core.arrays import Array


def sigmoid(z: ArrayLike) -> Array:
    """1 / (1 + exp(-z)), without overflow and precise on both tails."""
    z = np.asarray(z, dtype=float)
    tail = np.exp(-np.abs(z))
    return np.maximum(tail, z >= 0) / (1.0 + tail)
