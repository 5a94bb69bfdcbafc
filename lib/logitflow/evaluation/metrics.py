"""Metrics and diagnostic curves of a set of predictions, right under ties and counts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from logitflow.core.arrays import Array
from logitflow.core.objective import loss_and_miss
from logitflow.core.prediction import sigmoid
from logitflow.data.observations import Observations
from logitflow.runtime import parallel_map, slices

CURVE_POINTS = 200
CALIBRATION_BINS = 10


class Ranked:
    """One class's log-odds in ascending order, with their counts."""

    def __init__(self, log_odds: Array, counts: Array | None) -> None:
        if counts is None:
            self.log_odds, self._running = np.sort(log_odds), None
        else:
            order = np.argsort(log_odds, kind="stable")
            self.log_odds, self._running = (
                log_odds[order],
                np.r_[0.0, np.cumsum(counts[order], dtype=float)],
            )
        self.total = float(self._before(np.array(len(log_odds))))

    def _before(self, positions: Array) -> Array:
        return positions if self._running is None else self._running[positions]

    def below(self, cuts: Array, or_equal: bool = False) -> Array:
        """How many observations score below each cut."""
        return self._before(np.searchsorted(self.log_odds, cuts, "right" if or_equal else "left"))

    def sum(self, value: Callable[[Array], Array], start: int = 0, stop: int | None = None) -> Any:
        """The sum of value(log-odds) over the observations, in blocks."""
        log_odds = self.log_odds[start:stop]

        def part(rows: slice) -> Array:
            values = value(log_odds[rows])
            if self._running is not None:
                values = values * np.diff(self._running[start + rows.start : start + rows.stop + 1])
            return values.sum(axis=-1)

        return np.sum(parallel_map(part, slices(len(log_odds), 1 << 16)), axis=0)


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


@dataclass(frozen=True)
class Confusion:
    true_positive: int
    false_positive: int
    false_negative: int
    true_negative: int


class Predictions:
    """Ranking uses the log-odds, which still tell rows apart where probabilities round to 1."""

    def __init__(
        self, log_odds: Array, positive: Array, predicted: Array, counts: Array | None
    ) -> None:
        def total(rows: Array) -> int:
            return int(np.count_nonzero(rows) if counts is None else counts[rows].sum())

        def ranked(rows: Array) -> Ranked:
            return Ranked(log_odds[rows], None if counts is None else counts[rows])

        self.positives, self.negatives = parallel_map(ranked, [positive, ~positive])
        self.total = self.positives.total + self.negatives.total
        hits, alarms = total(positive & predicted), total(~positive & predicted)
        self.confusion = Confusion(
            hits, alarms, int(self.positives.total) - hits, int(self.negatives.total) - alarms
        )

    @classmethod
    def at_threshold(cls, log_odds: Array, rows: Observations, threshold: float) -> "Predictions":
        return cls(log_odds, rows.positive, reaches(log_odds, threshold), rows.count)

    @cached_property
    def _losses(self) -> Array:
        def log_and_squared(margins: Array) -> Array:
            loss, miss = loss_and_miss(margins)
            return np.stack([loss, miss**2])

        return self.positives.sum(log_and_squared) + self.negatives.sum(
            lambda z: log_and_squared(-z)
        )

    def _above(self, cuts: Array) -> tuple[Array, Array]:
        """The true and the false positives when every score from the cut up counts as positive."""
        return self.positives.total - self.positives.below(
            cuts
        ), self.negatives.total - self.negatives.below(cuts)

    @cached_property
    def _ranking(self) -> Array:
        def wins_and_precision(cuts: Array) -> Array:
            hits, alarms = self._above(cuts)
            beaten = self.negatives.total - alarms + self.negatives.below(cuts, or_equal=True)
            return np.stack([beaten / 2, hits / (hits + alarms)])  # a tie is half a win

        return self.positives.sum(wins_and_precision)

    def metrics(self) -> dict[str, Any]:
        """None where undefined, such as precision when nothing is predicted positive."""
        tp, fp, fn, tn = vars(self.confusion).values()
        positives, negatives = tp + fn, tn + fp
        return {
            "accuracy": _ratio(tp + tn, self.total),
            "log_loss": _ratio(self._losses[0], self.total),
            "auc": _ratio(self._ranking[0], positives * negatives),
            "majority_accuracy": _ratio(max(positives, negatives), self.total),
            "balanced_accuracy": _ratio(tp * negatives + tn * positives, 2 * positives * negatives),
            "precision": _ratio(tp, tp + fp),
            "recall": _ratio(tp, positives),
            "f1": _ratio(2 * tp, 2 * tp + fp + fn),
            "brier": _ratio(self._losses[1], self.total),
            "average_precision": _ratio(self._ranking[1], positives),
            "confusion": vars(self.confusion),
        }

    def curves(self) -> dict[str, list[float]] | None:
        """ROC, precision-recall and calibration, thinned to a few hundred points."""
        sides = (self.positives, self.negatives)
        if not all(side.total for side in sides):
            return None
        picks = [
            side.log_odds[np.linspace(0, len(side.log_odds) - 1, CURVE_POINTS).astype(int)]
            for side in sides
        ]
        cuts = np.unique(np.concatenate(picks))[::-1]
        hits, alarms = self._above(cuts)

        # Bins of about equal numbers of observations; tied scores stay in one bin.
        marks = np.arange(CALIBRATION_BINS, 0, -1) / CALIBRATION_BINS * self.total
        edges = np.r_[np.unique(cuts[np.searchsorted(hits + alarms, marks * (1 - 1e-12))]), np.inf]
        sizes = [np.diff(side.below(edges)) for side in sides]
        expected = np.zeros(len(edges) - 1)
        for side in sides:
            ends = np.searchsorted(side.log_odds, np.array(edges)).tolist()
            expected += [side.sum(lambda z: loss_and_miss(-z)[1], *span) for span in pairwise(ends)]
        curves = {
            "false_positive_rate": alarms / self.negatives.total,
            "recall": hits / self.positives.total,
            "precision": hits / (hits + alarms),
            "predicted_share": expected / sum(sizes),
            "observed_share": sizes[0] / sum(sizes),
        }
        return {name: np.round(values, 5).tolist() for name, values in curves.items()}


def reaches(log_odds: Array, threshold: float) -> Array:
    """Which rows are predicted positive."""
    parts = slices(len(log_odds), 1 << 16)
    return np.concatenate(parallel_map(lambda part: sigmoid(log_odds[part]) >= threshold, parts))


def decision_threshold(setting: float | str, positive: Array, weights: Array | None) -> float:
    """`balanced` is the positive class's share of the training rows."""
    return float(np.average(positive, weights=weights)) if setting == "balanced" else float(setting)
