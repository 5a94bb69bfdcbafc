"""The rows that the map is learned from: each distinct training row once, in an order of their own.

So a count and as many repeats give the same map, bit for bit, as do the same rows in any order.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from logitflow.core.arrays import Array
from logitflow.data.observations import Observations
from logitflow.data.variety import variety_of
from logitflow.terms.base import Inputs

MOST_ROWS = 40_000  # a taller table is sampled: more rows change the fit, but hardly the map
MOST_CELLS = 40_000_000  # nor may the sample of a wide table outgrow this
SEED = 0
_ODD = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, the usual multiplier of a hash


@dataclass(frozen=True)
class Sample:
    inputs: Inputs
    positive: Array
    weights: Array  # counts times sampling weights
    counts: Array
    units: Array  # each row's group, counted from 0; without groups, each row is its own
    is_grouped: bool
    offset: Array | None
    order: list[str]  # in which the search takes the columns

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def groups(self) -> int:
        """0 without any."""
        return int(self.units.max()) + 1 if self.is_grouped else 0

    @property
    def _is_plain(self) -> bool:
        return not self.is_grouped and bool(
            ((self.weights == self.counts) | (self.weights == 0)).all()
        )

    def design_effects(self, columns: Array, residuals: Array) -> Array:
        """For each column, how many times groups and uneven weights make its score vary more than
        that of independent rows would (Kish, Survey Sampling, 8.2). Evidence is divided by it."""
        if self._is_plain:
            return np.ones(len(columns))
        spread = self.weights * np.square(residuals)
        centred = columns - (columns @ spread / spread.sum())[:, None].astype(np.float32)
        squares = np.square(centred)
        if self.is_grouped:
            sums = sparse.csr_array((self.weights * residuals, (self.units, np.arange(len(self)))))
            actual = np.square(sums @ centred.T).sum(axis=0)
        else:
            actual = squares @ (spread * self.weights / self.counts)
        return np.fmax(actual / np.fmax(squares @ spread, np.finfo(float).tiny), 1.0)

    def design_effect_of_levels(self, nodes: Array, residuals: Array) -> float:
        """The same for all indicators of a category together."""
        scores = self.weights * residuals
        if self.is_grouped:
            actual = np.square(sparse.csr_array((scores, (self.units, nodes))).data).sum()
        else:
            actual = scores**2 @ (1 / self.counts)
        return max(float(actual / (scores @ residuals)), 1.0)


def _seen_only(codes: Array) -> Array:
    """Counted from 1, so that what is held out does not shift them."""
    return (np.bincount(codes) > 0).cumsum()[codes]


def _columns(inputs: Inputs, training: Array) -> Iterator[tuple[str, Array]]:
    """Those with two values come last, by name and as 1 and 2, be they numbers or words."""
    flags = {}
    for name in inputs.numeric:
        values = inputs.number(name)[training]
        if not np.isnan(values).any() and variety_of(values) == "two_values":
            flags[name] = (values > values.min() / 2 + values.max() / 2) + np.uint8(1)
        else:
            yield name, values
    for name in inputs.categorical:
        if (codes := _seen_only(inputs.category(name)[0][training])).max() == 2:
            flags[name] = codes.astype(np.uint8)
        else:
            yield name, codes
    yield from ((name, flags[name]) for name in sorted(flags))


def _fingerprints(
    inputs: Inputs, rows: Observations, training: Array, classes: Array
) -> tuple[Array, list[str]]:
    """A number for each row, and the order in which the columns went into it."""
    order = []

    def parts() -> Iterator[Array]:
        yield classes
        for name, values in _columns(inputs, training):
            order.append(name)
            yield values
        if rows.group is not None:
            yield _seen_only(rows.group[training])
        if rows.offset is not None:
            yield rows.offset[training]
        if rows.weight is not None:  # their unit must not matter
            yield np.unique(rows.weight[training], return_inverse=True)[1]

    mixed = np.zeros(len(training), np.uint64)
    for part in parts():
        values = part + 0.0  # as a float, and without negative zeros
        values[np.isnan(values)] = np.nan  # there are many kinds
        mixed ^= values.view(np.uint64)
        for _ in range(2):
            mixed ^= mixed >> np.uint64(32)
            mixed *= _ODD
    return mixed, order


def _in_rarer_class(inputs: Inputs, rows: Observations, training: Array, counts: Array) -> Array:
    """Unlike `positive`, this does not depend on which class is called so."""
    positive = rows.positive[training]
    sizes = np.bincount(positive, counts, 2)
    if sizes[0] == sizes[1]:  # the rows' own values break the tie
        lots = _fingerprints(inputs, rows, training, np.zeros(len(training)))[0] >> np.uint64(48)
        sizes = np.bincount(positive, counts * lots, 2)
    return positive == bool(sizes.argmin())


def _thinned(counts: Array, positive: Array, most: int) -> Array:
    """About `most` observations, of which the rarer class has all that it can, up to half. Choosing
    rows by their class changes the intercept of a logistic model, and nothing else."""
    totals = np.bincount(positive, counts, 2)
    wanted = np.minimum(totals, most - min(totals.min(), most / 2))
    whole = np.ceil(counts)
    rates = (wanted / np.bincount(positive, whole, 2).clip(1))[positive.astype(int)]
    return np.random.default_rng(SEED).binomial(whole.astype(np.int64), rates) * (counts / whole)


def draw_sample(inputs: Inputs, rows: Observations) -> Sample:
    all_counts = rows.row_counts().astype(float)
    training = np.flatnonzero(all_counts if rows.weight is None else all_counts * rows.weight)
    classes = _in_rarer_class(inputs, rows, training, all_counts[training])
    fingerprints, order = _fingerprints(inputs, rows, training, classes)
    _, firsts, places = np.unique(fingerprints, True, True)
    at, counts = training[firsts], np.bincount(places, all_counts[training])
    most = min(MOST_ROWS, MOST_CELLS // max(1, len(inputs.numeric) + len(inputs.categorical)))
    if len(at) > most:
        counts = _thinned(counts, rows.positive[at], most)
        at, counts = at[counts > 0], counts[counts > 0]
    chosen = replace(rows[at], count=counts)
    units = np.arange(len(at))
    if chosen.group is not None:  # numbered by first row, which is as good as at random
        _, firsts, places = np.unique(chosen.group, True, True)
        units = firsts.argsort().argsort()[places]
    weights = chosen.weights()
    assert weights is not None
    columns = Inputs(chosen.columns, inputs.numeric, inputs.categorical)
    is_grouped = chosen.group is not None
    return Sample(
        columns, chosen.positive, weights, counts, units, is_grouped, chosen.offset, order
    )
