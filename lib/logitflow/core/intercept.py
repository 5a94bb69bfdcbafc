"""The fit of an intercept alone."""

import math

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.sigmoid import sigmoid


def intercept_beside(offset: Array, share: float, weights: Array | None) -> float:
    """At the optimum, the average probability is the positive `share`."""
    from scipy.optimize import brentq  # slow to import, and only an offset needs it

    def excess(intercept: float) -> float:
        return float(np.average(sigmoid(intercept + offset), weights=weights)) - share

    log_odds = math.log(share / (1 - share))
    return float(brentq(excess, log_odds - offset.max() - 1, log_odds - offset.min() + 1))
