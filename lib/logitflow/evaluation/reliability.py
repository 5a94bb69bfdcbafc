"""How far held-out scores can be trusted: intervals for them, and the model's calibration."""

import numpy as np
from scipy.special import expit, logit

from logitflow.core.arrays import Array
from logitflow.core.design import as_design
from logitflow.core.objective import Objective
from logitflow.evaluation.held_out import Scored
from logitflow.evaluation.pulls import MEASURES, spread
from logitflow.evaluation.records import Interval, Reliability
from logitflow.inference.wald import reach_of
from logitflow.runtime import single_threaded_blas
from logitflow.solvers.fitting import Settings, minimise
from logitflow.solvers.starts import Start

FEWEST_UNITS = 10  # groups or observations; the spread of fewer says too little
ABSURD = 1e6  # log odds; one such row drowns the loss of all the others
ROUNDING = 1e-12


def _interval(metric: str, lines: Scored) -> Interval | None:
    """Symmetric in the logarithm of a loss and in the log odds of an AUC. So it stays within the
    metric's range, and is longer on the side to which the metric strays further."""
    found = MEASURES[metric](lines) if lines.units >= FEWEST_UNITS else None
    error = found and spread(found.pulls, lines)
    if not found or not error or error.std_error <= ROUNDING * found.value:
        return None
    value, margin = found.value, reach_of(error.freedom) * error.std_error
    margins = np.array([-margin, margin])
    if metric == "auc":
        low, high = expit(logit(value) + margins / (value * (1 - value)))
    else:
        low, high = value * np.exp(margins / value)
    return Interval(float(low), float(high), error.std_error)


def _last_coefficient(lines: Scored, X: Array, offset: Array | None) -> float | None:
    weights = None if lines.weights is None else lines.weights.astype(float)
    objective = Objective.of(as_design(X), lines.positive, weights, offset=offset)
    if_calibrated = Start(np.arange(1.0 + X.shape[1]))
    fit = minimise(objective, Settings(explain=False), if_calibrated)
    return float(fit.theta[-1]) if fit.status == "converged" else None


def _has_slope(lines: Scored) -> bool:
    """Not if the scores separate the classes, nor if they differ only from fold to fold."""
    log_odds = lines.log_odds
    ones, zeros = log_odds[lines.positive], log_odds[~lines.positive]
    varies = (np.diff(log_odds) != 0) & (np.diff(lines.fold) == 0)
    return bool(ones.min() < zeros.max() and zeros.min() < ones.max() and varies.any())


@single_threaded_blas
def reliability(lines: Scored) -> Reliability:
    if not np.abs(lines.log_odds).max() < ABSURD:
        return Reliability(_interval("auc", lines), None, None, None, lines.units)
    slope = intercept = None
    if lines.positive.any() and not lines.positive.all():
        column = lines.log_odds[:, None]
        intercept = _last_coefficient(lines, column[:, :0], lines.log_odds)
        slope = _last_coefficient(lines, column, None) if _has_slope(lines) else None
    intervals = _interval("auc", lines), _interval("log_loss", lines)
    return Reliability(*intervals, slope, intercept, lines.units)
