"""Metrics of rows that arrive in batches, in memory that does not grow with their number."""

import numpy as np

from logitflow.core.arrays import Array
from logitflow.evaluation.metrics import Predictions, reaches
from logitflow.evaluation.records import Metrics

MOST_HELD = 200_000  # scores. Up to here the metrics are exact
BINS = 10_000  # of equal weight, into which more are merged
STEPS = 256  # further bins for each unit of asinh(log odds), which keep the tails apart


class RunningMetrics:
    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._parts: list[Array] = []  # each has three rows: log odds, positives and negatives

    def add(self, log_odds: Array, positives: Array, negatives: Array) -> None:
        """The last two are each row's weight in either class."""
        counted = positives + negatives > 0
        finite = np.clip(log_odds, -1e150, 1e150)
        self._parts.append(np.stack([finite, positives, negatives]).compress(counted, axis=1))
        if sum(part.shape[1] for part in self._parts) > MOST_HELD:
            self._parts = [self._merged()]

    def _merged(self) -> Array:
        """Neighbouring scores become their mean. Equal ones stay together, and none crosses the
        threshold, so the confusion matrix stays exact."""
        held = np.hstack(self._parts)
        log_odds, positives, negatives = held.take(np.argsort(held[0]), axis=1)
        weights = positives + negatives
        bins = np.floor(np.cumsum(weights) * (BINS / weights.sum()))
        bins += np.floor(np.arcsinh(log_odds) * STEPS) + reaches(log_odds, self._threshold)
        ties = np.flatnonzero(np.diff(log_odds, prepend=-np.inf))
        starts = ties[np.diff(bins[ties], prepend=-np.inf) > 0]
        lowest = log_odds[starts]
        excess = (log_odds - np.repeat(lowest, np.diff(starts, append=len(log_odds)))) * weights
        sums = [np.add.reduceat(each, starts) for each in (excess, positives, negatives)]
        return np.stack([lowest + sums[0] / (sums[1] + sums[2]), *sums[1:]])

    def metrics(self) -> Metrics | None:
        """None if there are no observations."""
        held = np.hstack([np.empty((3, 0)), *self._parts])
        classes, at = np.nonzero(held[1:])
        if not len(at):
            return None
        log_odds, weights = held[0, at], held[1 + classes, at]
        predicted = reaches(log_odds, self._threshold)
        return Predictions(log_odds, classes == 0, predicted, weights).metrics()
