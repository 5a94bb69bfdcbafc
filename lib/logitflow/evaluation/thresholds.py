"""Whom a model would flag at each threshold, among rows that it was not trained on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from logitflow.core.sigmoid import sigmoid
from logitflow.evaluation.held_out import Scored
from logitflow.evaluation.metrics import fraction

Part = Literal["fold", "test"]
STEPS = (*range(10, 20), *range(20, 100, 5))  # the digits of the thresholds for a rare class
REACH = 10  # the thresholds go on to this many times rarer than the rarer class


@dataclass(frozen=True)
class Cut:
    """A row of thresholds.csv. The counts are whole, unless there are sampling weights."""

    part: Part
    threshold: float
    flagged: int | float
    precision: float | None
    recall: float | None
    specificity: float | None
    lift: float | None  # the precision over that of flagging at random
    true_positive: int | float
    false_positive: int | float
    false_negative: int | float
    true_negative: int | float
    flagged_share: float
    is_models: bool  # whether it is the threshold in model.json


@dataclass(frozen=True)
class Thresholds:
    lam: float | None  # the chosen one. Without it there are no cuts
    cuts: list[Cut]  # the folds' and then the test rows', each by ascending threshold


def round_thresholds(share: float) -> list[float]:
    """Every hundredth, and finer steps at the end where a class is rare. They depend on nothing but
    the positive `share` in training."""
    found = {step / 100 for step in range(1, 100)}
    rarer = min(share, 1 - share)
    for digits in range(3, 13) if rarer < 0.1 else ():
        small = [each for step in STEPS if (each := step / 10**digits) >= rarer / REACH]
        found |= {round(each if share < 0.5 else 1 - each, digits) for each in small}
    return sorted(found)


def cuts(part: Part, lines: Scored, thresholds: list[float], own: float) -> Iterator[Cut]:
    """A row is flagged if its probability reaches the threshold, as in `predict`."""
    thresholds = sorted({*thresholds, own})
    reached = np.searchsorted(thresholds, sigmoid(lines.log_odds), "right")
    sums = np.bincount(2 * reached + lines.positive, lines.weights, 2 * len(thresholds) + 2)
    by_class = sums.reshape(-1, 2).astype(int if lines.weight is None else float)
    passed, flagged = by_class.cumsum(axis=0)[:-1], by_class[::-1].cumsum(axis=0)[-2::-1]
    for threshold, (tn, fn), (fp, tp) in zip(
        thresholds, passed.tolist(), flagged.tolist(), strict=True
    ):
        share, recall = (tp + fp) / (tp + fp + fn + tn), fraction(tp, tp + fn)
        yield Cut(
            part,
            threshold,
            flagged=tp + fp,
            precision=fraction(tp, tp + fp),
            recall=recall,
            specificity=fraction(tn, tn + fp),
            lift=None if recall is None else fraction(recall, share),
            true_positive=tp,
            false_positive=fp,
            false_negative=fn,
            true_negative=tn,
            flagged_share=share,
            is_models=threshold == own,
        )
