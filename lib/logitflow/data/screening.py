"""What each feature holds, and how much it alone says about the label."""

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.description import CategoryFeature, NumberFeature, leak_warning
from logitflow.data.observations import Observations
from logitflow.data.variety import variety_of
from logitflow.errors import InputError, setting
from logitflow.names import counted, listing, shorten
from logitflow.tables.cells import GAPS, level_key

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
    weights, positive = sample.weights(), sample.positive
    weights = np.ones(len(sample)) if weights is None else weights
    # Each class sums to 1, with opposite signs: a group's sum is what a rule gains from it.
    lean = np.where(
        positive, weights / weights[positive].sum(), -weights / weights[~positive].sum()
    )

    def by_cut(values: Array) -> float:
        gap = np.isnan(values)
        distinct, ranks = np.unique(values[~gap], return_inverse=True)
        if variety_of(distinct) == "constant":  # no model sees its rounding
            ranks[:] = 0
        below = np.cumsum(np.bincount(ranks, lean[~gap], 1))
        return float(abs(lean[gap].sum()) + (np.abs(below) + np.abs(below[-1] - below)).max())

    gains = [by_cut(values) for values in sample.columns.numbers.T]
    gains += [float(np.abs(np.bincount(codes, lean)).sum()) for codes in sample.columns.codes.T]
    return [round(0.5 + gain / 4, 6) for gain in gains]


def describe_features(
    rows: Observations, units: dict[str, str | None], categorical: list[str]
) -> tuple[list[NumberFeature | CategoryFeature], list[str]]:
    """The features, and notes for the reader. `units` has each numeric column's."""
    numeric = list(units)
    for name, values in zip(numeric, rows.columns.numbers.T, strict=True):
        if np.isnan(values[0]) and np.isnan(values).all():
            raise InputError(f"column `{name}` is empty. Leave it out with {setting('exclude')}.")
    accuracy = dict(zip(numeric + categorical, lone_accuracies(rows), strict=True))
    features: list[NumberFeature | CategoryFeature] = []
    notes, filled = [], []
    for name, values in zip(numeric, rows.columns.numbers.T, strict=True):
        gaps = int(np.count_nonzero(np.isnan(values)))
        features.append(
            NumberFeature(
                name=name,
                missing=gaps,
                min=float(np.fmin.reduce(values)),
                max=float(np.fmax.reduce(values)),
                unit=units[name],
                accuracy_alone=accuracy[name],
                gives_away_label=accuracy[name] >= GIVEAWAY,
            )
        )
        if gaps:
            found = f"`{shorten(name, 36)}` has {counted(gaps, 'gap')}"
            if variety_of(values[~np.isnan(values)]) == "two_values":
                notes.append(f"{found}, taken as a third value.")
            else:
                filled.append(found)
    if filled:
        notes.append(
            f"{listing(filled)}. The learned map gives gaps an effect of their own. Other models "
            "fill them with the training rows' mean."
        )
    for name, codes, levels in zip(
        categorical, rows.columns.codes.T, rows.columns.levels, strict=True
    ):
        counts = {levels[at]: int(count) for at, count in enumerate(np.bincount(codes)) if count}
        features.append(
            CategoryFeature(
                name=name,
                missing=counts.get("", 0),
                levels=counts,
                accuracy_alone=accuracy[name],
                gives_away_label=accuracy[name] >= GIVEAWAY,
            )
        )
        notes += [
            f"In `{name}`, `{level}` ({counted(count, 'row')}) is kept as a category of its own."
            for level, count in counts.items()
            if level and level_key(level) in GAPS
        ]
    notes += [" ".join(leak_warning(each)) for each in features if each.gives_away_label]
    return features, notes
