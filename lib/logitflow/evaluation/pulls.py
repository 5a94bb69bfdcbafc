"""The standard error of a held-out metric.

Each metric is, to first order, a sum of one pull for each observation. Its variance is then that of
the pulls, added up within each group. For a mean this is the t-test's; for the AUC it is that of
DeLong, DeLong and Clarke-Pearson (1988).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.objective import loss_and_miss
from logitflow.evaluation.held_out import Scored


class Pulls(NamedTuple):
    value: float
    pulls: Array  # what each line adds to the value, with all its weight


class Spread(NamedTuple):
    std_error: float
    freedom: float  # the degrees of freedom of that estimate


def _weights(lines: Scored) -> Array:
    return np.ones(len(lines.row)) if lines.weights is None else lines.weights


def _bessel(units: int) -> float:
    return units / max(units - 1, 1)


def _mean(values: Array, lines: Scored) -> Pulls:
    shares = _weights(lines) / _weights(lines).sum()
    mean = float((shares * values).sum())
    return Pulls(mean, shares * (values - mean))


def _loss_and_miss(lines: Scored) -> tuple[Array, Array]:
    return loss_and_miss(lines.log_odds * (2.0 * lines.positive - 1))


def _outranked(log_odds: Array, weights: Array) -> Array:
    """For each of these ascending scores, the weight below it, and half of that level with it."""
    running = np.cumsum(weights)
    if (rises := log_odds[1:] > log_odds[:-1]).all():
        return running - weights / 2
    ends = np.flatnonzero(np.append(rises, True))
    return np.repeat(
        (running[ends] + np.append(0, running[ends[:-1]])) / 2, np.diff(ends, prepend=-1)
    )


def _auc(lines: Scored) -> Pulls | None:
    """Rows meet those of the other class in their own fold only, as for `cv_auc`."""
    weights = _weights(lines)
    won, met = np.zeros(len(weights)), np.zeros(len(weights))
    for fold in range(int(lines.fold.max()) + 1):
        here = np.flatnonzero(lines.fold == fold)
        here = here[np.argsort(lines.log_odds[here])]
        log_odds, positive, own = lines.log_odds[here], lines.positive[here], weights[here]
        ones, zeros = own * positive, own * ~positive
        beaten_by = ones.sum() - _outranked(log_odds, ones)
        won[here] = ones * _outranked(log_odds, zeros) + zeros * beaten_by
        met[here] = ones * zeros.sum() + zeros * ones.sum()
    if not (pairs := met.sum() / 2):
        return None
    auc = float(won.sum() / 2 / pairs)
    # Each class takes its own Bessel's correction, in place of the one that `spread` applies.
    bessel = [_bessel(lines.units_in(rows)) for rows in (~lines.positive, lines.positive)]
    corrections = np.sqrt(np.array(bessel) / _bessel(lines.units)).take(lines.positive)
    return Pulls(auc, corrections * (won - auc * met) / pairs)


MEASURES: dict[str, Callable[[Scored], Pulls | None]] = {
    "log_loss": lambda lines: _mean(_loss_and_miss(lines)[0], lines),
    "brier": lambda lines: _mean(_loss_and_miss(lines)[1] ** 2, lines),
    "accuracy": lambda lines: _mean(lines.predicted == lines.positive, lines),
    "auc": _auc,
}


def spread(pulls: Array, lines: Scored) -> Spread | None:
    """Where a few groups, weights or rare cases make most of the variance, it is itself unsure.
    The degrees of freedom are those of a χ² that varies as much (Satterthwaite)."""
    if (units := lines.units) < 2:
        return None
    counts: Array | int = 1
    if lines.group is not None:
        pulls = np.bincount(lines.group, pulls)
    elif lines.count is not None:
        counts = lines.count
    squares = np.square(pulls) / counts
    if not (total := float(squares.sum())):
        return Spread(0.0, units - 1)
    unevenness = float((np.square(squares / total) / counts).sum()) - 1 / units
    return Spread((total * _bessel(units)) ** 0.5, 2 / max(unevenness, 2 / (units - 1)))
