"""How much each column alone says about the label."""

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.observations import Observations

GIVEAWAY = 0.98  # balanced accuracy of a rule on one column
SAMPLE = 4_000  # rows of each class


def class_sample(rows: Observations, total: int, least: int) -> Observations:
    """About `total` rows in the classes' proportions, but `least` of each if it has so many."""
    rng = np.random.default_rng(0)
    members = [np.flatnonzero(rows.label == side) for side in (0, 1)]
    sizes = [min(len(each), max(least, total * len(each) // len(rows))) for each in members]
    picks = [
        each[rng.choice(len(each), size, False)] for each, size in zip(members, sizes, strict=True)
    ]
    return rows[np.sort(np.concatenate(picks))]


def lone_accuracies(rows: Observations) -> list[float]:
    """For each numeric and then each category column, the best balanced accuracy of a rule on it:
    a cut through its numbers, with gaps as a group of their own, or a verdict for each level."""
    sample = class_sample(rows, SAMPLE, SAMPLE)
    weights, positive = (
        np.ones(len(sample)) if sample.count is None else sample.count,
        sample.positive,
    )
    # Each class sums to 1, with opposite signs: a group's sum is what a rule gains from it.
    lean = np.where(
        positive, weights / weights[positive].sum(), -weights / weights[~positive].sum()
    )

    def by_cut(values: Array) -> float:
        gap = np.isnan(values)
        below = np.cumsum(
            np.bincount(np.unique(values[~gap], return_inverse=True)[1], lean[~gap], 1)
        )
        return float(abs(lean[gap].sum()) + (np.abs(below) + np.abs(below[-1] - below)).max())

    gains = [by_cut(values) for values in sample.columns.numbers.T]
    gains += [float(np.abs(np.bincount(codes, lean)).sum()) for codes in sample.columns.codes.T]
    return [round(0.5 + gain / 4, 6) for gain in gains]
