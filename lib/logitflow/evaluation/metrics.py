"""Metrics and diagnostic curves of a set of predictions, right under ties and weights."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from logitflow.core.arrays import RUN, Array
from logitflow.core.objective import loss_and_miss
from logitflow.core.sigmoid import sigmoid
from logitflow.data.observations import Observations, scaled_weights
from logitflow.evaluation.records import Confusion, Curves, Metrics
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

        return np.sum(parallel_map(part, slices(len(log_odds), RUN)), axis=0)


def fraction(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


class Predictions:
    """Ranking uses the log-odds, which still tell rows apart where probabilities round to 1."""

    def __init__(
        self, log_odds: Array, positive: Array, predicted: Array, weights: Array | None
    ) -> None:
        """`weights` are above 0: whole numbers for counts, floats for sampling weights."""

        def total(rows: Array) -> float:
            return int(np.count_nonzero(rows)) if weights is None else weights[rows].sum().item()

        def ranked(rows: Array) -> Ranked:
            return Ranked(log_odds[rows], None if weights is None else weights[rows])

        negative, rejected = ~positive, ~predicted
        self.positives, self.negatives = parallel_map(ranked, [positive, negative])
        self.total = self.positives.total + self.negatives.total
        self.pairs = self.positives.total * self.negatives.total
        self.confusion = Confusion(
            *(
                total(actual & said)
                for said in (predicted, rejected)
                for actual in (positive, negative)
            )
        )

    @classmethod
    def at_threshold(cls, log_odds: Array, rows: Observations, threshold: float) -> "Predictions":
        weights = metric_weights(rows.count, rows.weight)
        return cls(log_odds, rows.positive, reaches(log_odds, threshold), weights)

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
        hits, alarms = (side.total - side.below(cuts) for side in (self.positives, self.negatives))
        return hits, alarms

    @cached_property
    def _ranking(self) -> Array:
        def wins_and_precision(cuts: Array) -> Array:
            hits, alarms = self._above(cuts)
            beaten = self.negatives.total - alarms + self.negatives.below(cuts, or_equal=True)
            return np.stack([beaten / 2, hits / (hits + alarms)])  # a tie is half a win

        return self.positives.sum(wins_and_precision)

    def metrics(self, folds: Sequence["Predictions"] = ()) -> Metrics:
        """If these predictions are those of `folds` together, rows are ranked within their fold.

        Each fold's model has its own intercept and scale, so ranking across folds is biased
        (Parker, Günter and Bedo, BMC Bioinformatics 8:326).
        """
        tp, fp, fn, tn = astuple(self.confusion)
        positives, negatives = tp + fn, tn + fp
        parts = folds or [self]
        wins, precisions = np.sum([part._ranking for part in parts], axis=0)
        return Metrics(
            accuracy=(tp + tn) / (positives + negatives),
            log_loss=float(self._losses[0] / self.total),
            auc=fraction(wins, sum(part.pairs for part in parts)),
            majority_accuracy=max(positives, negatives) / (positives + negatives),
            balanced_accuracy=fraction(tp * negatives + tn * positives, 2 * positives * negatives),
            precision=fraction(tp, tp + fp),
            recall=fraction(tp, positives),
            f1=fraction(2 * tp, 2 * tp + fp + fn),
            brier=float(self._losses[1] / self.total),
            average_precision=fraction(precisions, positives),
            confusion=self.confusion,
        )

    @cached_property
    def _cuts(self) -> Array:
        """A few hundred of the scores, from the highest down."""
        picks = [
            side.log_odds[np.linspace(0, len(side.log_odds) - 1, CURVE_POINTS).astype(int)]
            for side in (self.positives, self.negatives)
            if side.total
        ]
        return np.unique(np.concatenate(picks))[::-1]

    def _ranking_curves(self) -> tuple[Array, Array, Array]:
        """The false positive rate, recall and precision at each cut."""
        hits, alarms = self._above(self._cuts)
        return (
            alarms / (self.negatives.total or 1),
            hits / self.positives.total,
            hits / (hits + alarms),
        )

    def _at_recalls(self, wanted: Array) -> Array:
        """The false positive rate and the precision on reaching each recall."""
        rates, recalls, precisions = (np.r_[0.0, each] for each in self._ranking_curves())
        after = np.searchsorted(recalls, wanted - 1e-12)
        way = (wanted - recalls[after - 1]) / (recalls[after] - recalls[after - 1])
        return np.stack([rates[after - 1] + way * np.diff(rates)[after - 1], precisions[after]])

    def _calibration(self) -> tuple[Array, Array]:
        """In bins of about equal numbers of observations; tied scores stay in one bin."""
        sides, cuts = (self.positives, self.negatives), self._cuts
        marks = np.arange(CALIBRATION_BINS, 0, -1) / CALIBRATION_BINS * self.total
        above = np.add(*self._above(cuts))
        edges = np.r_[np.unique(cuts[np.searchsorted(above, marks * (1 - 1e-12))]), np.inf]
        sizes = [np.diff(side.below(edges)) for side in sides]
        expected = np.zeros(len(edges) - 1)
        for side in sides:
            ends = np.searchsorted(side.log_odds, np.array(edges)).tolist()
            expected += [side.sum(lambda z: loss_and_miss(-z)[1], *span) for span in pairwise(ends)]
        return expected / sum(sizes), sizes[0] / sum(sizes)

    def curves(self, folds: Sequence["Predictions"] = ()) -> Curves | None:
        """ROC, precision-recall and calibration. With `folds`, the first two are their averages."""
        if not any(part.pairs for part in folds or [self]):
            return None
        ranking = _average_curves(folds) if folds else self._ranking_curves()
        return Curves(*(np.round(each, 5).tolist() for each in (*ranking, *self._calibration())))


def _average_curves(folds: Sequence[Predictions]) -> tuple[Array, Array, Array]:
    """At each recall, weighted so that the areas are the AUC and the average precision."""
    recalls = np.linspace(0, 1, CURVE_POINTS + 1)[1:]
    ranked = [fold for fold in folds if fold.positives.total]
    curves = np.array([fold._at_recalls(recalls) for fold in ranked])
    rates = np.average(curves[:, 0], 0, [fold.pairs for fold in ranked])
    precisions = np.average(curves[:, 1], 0, [fold.positives.total for fold in ranked])
    share = sum(fold.positives.total for fold in folds) / sum(fold.total for fold in folds)
    return np.r_[rates, 1.0], np.r_[recalls, 1.0], np.r_[precisions, share]


def metric_weights(count: Array | None, weight: Array | None) -> Array | None:
    """Counts stay whole numbers, so that the confusion matrix does."""
    return count if weight is None else scaled_weights(count, weight)


def reaches(log_odds: Array, threshold: float) -> Array:
    """Which rows are predicted positive."""
    parts = slices(len(log_odds), RUN)
    return np.concatenate(parallel_map(lambda part: sigmoid(log_odds[part]) >= threshold, parts))
