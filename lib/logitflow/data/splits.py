"""Seeded, stratified splits that keep groups together and share out a row's count."""

from collections.abc import Sequence

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.observations import Observations

DEALT_SINGLY = 20_000  # groups; any beyond these are too small to upset the balance


def _part_sizes(total: int, shares: Sequence[float], rotation: int) -> Array:
    """Whole sizes, at least 1 where possible. Rotating evens out which parts get the remainder."""
    ends = np.ceil(np.cumsum(shares)[:-1] * total - 1e-9).astype(int).clip(0, max(total - 1, 1))
    sizes = np.diff(ends, prepend=0, append=total)
    return np.roll(sizes, rotation) if len(set(shares)) == 1 else sizes


def _deal_groups(
    rows: Observations, groups: Array, shares: Sequence[float], rng: np.random.Generator
) -> Array:
    """Give each group, largest first, to the part that is furthest behind on its classes."""
    weights = rows.row_counts()
    sizes = np.stack(
        [np.bincount(groups, weights * (rows.label == side)) for side in (0, 1)], axis=1
    )
    sizes = sizes / sizes.sum(axis=0)
    order = rng.permutation(len(sizes))
    order = order[np.argsort(-sizes.max(axis=1)[order], kind="stable")]
    held = [[0.0, 0.0] for _ in shares]
    part_of = np.empty(len(sizes), int)
    order, small = order[:DEALT_SINGLY], order[DEALT_SINGLY:]
    # Steps of the golden ratio spread any run of these evenly over the shares.
    places = np.arange(len(small)) * (5**0.5 - 1) / 2 % 1
    part_of[small] = np.searchsorted(np.cumsum(shares)[:-1], places)
    for group, (negatives, positives) in zip(order, sizes[order].tolist(), strict=True):
        load = [
            (n * negatives + p * positives) / share
            for (n, p), share in zip(held, shares, strict=True)
        ]
        part = part_of[group] = load.index(min(load))
        held[part][0] += negatives
        held[part][1] += positives
    return part_of[groups]


def split(rows: Observations, shares: Sequence[float], seed: int) -> Array:
    """parts x rows: how many of each row's observations fall in each part."""
    rng = np.random.default_rng(seed)
    counts = rows.row_counts()
    parts = np.zeros((len(shares), len(rows)), np.min_scalar_type(counts.max()))
    if rows.group is not None:
        parts[_deal_groups(rows, rows.group, shares, rng), np.arange(len(rows))] = counts
        return parts
    for side in (0, 1):
        members = np.flatnonzero(rows.label == side)
        sizes = _part_sizes(int(counts[members].sum()), shares, rotation=side)
        if rows.count is None:
            parts[
                rng.permutation(np.repeat(np.arange(len(shares), dtype=np.uint8), sizes)), members
            ] = 1
            continue
        left = counts[members].astype(np.int64)
        for part, size in enumerate(sizes):  # as if the expanded rows were shuffled and cut
            drawn = rng.multivariate_hypergeometric(left, size)
            parts[part, members] = drawn
            left -= drawn
    return parts


def smallest_class(rows: Observations) -> int:
    """The number of observations, or of groups, in the class that has fewest."""
    if rows.group is None:
        return min(rows.total(rows.label == side) for side in (0, 1))
    return min(
        int(np.count_nonzero(np.bincount(rows.group[rows.label == side]))) for side in (0, 1)
    )
