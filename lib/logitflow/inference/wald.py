"""Intervals and p-values from a standard error: by Student's t on `df`, or else by the normal."""

from statistics import NormalDist

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from logitflow.core.arrays import Array

Z95 = NormalDist().inv_cdf(0.975)


def reach_of(df: float | None) -> float:
    """Of a 95% interval, in standard errors."""
    return Z95 if df is None else float(stdtrit(df, 0.975))


def two_sided(z: Array | float, df: float | None) -> Array:
    return np.asarray(2 * (ndtr(-np.abs(z)) if df is None else stdtr(df, -np.abs(z))))
