"""Rows that repeat: copies of one observation, or different observations that happen to agree?"""

from collections.abc import Callable

import numpy as np

from logitflow.core.arrays import BLOCK_CELLS, Array
from logitflow.data.columns import Columns
from logitflow.data.observations import Observations
from logitflow.runtime import slices

SAMPLE = 4_000  # rows that speak for a larger table
WORK = 10_000_000  # cells compared to judge it
FALSE_SHARE = 0.01  # of the repeats that are called copies, chance may explain this many
NOTICEABLE = 0.02  # of the different rows; fewer copies than this move no score
ENOUGH_PATTERNS = 20
OUT_OF_THE_QUESTION = 1e-9  # a chance that no dependence between columns would make up for


def scrambled(values: Array, salt: int = 0) -> Array:
    """A 64-bit hash of each number. Zeros of either sign agree, and so do all gaps."""
    floats = values + 0.0
    floats[np.isnan(floats)] = np.nan
    bits = floats.view(np.uint64) + np.uint64(salt)
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= np.uint64(0x9E3779B97F4A7C15)
    return bits


def fingerprints(
    columns: Columns, *more: Array, rounded: Callable[[Array], Array] = np.asarray
) -> Array:
    """A number for each row, the same for rows that agree in `columns` and in `more`."""
    width = columns.numbers.shape[1] + columns.codes.shape[1] + len(more)
    factors = np.random.default_rng(0).integers(2**63, size=width, dtype=np.uint64) * 2 + 1
    prints = np.empty(len(columns), np.uint64)
    for part in slices(len(columns), max(1, BLOCK_CELLS // 16 // width)):
        block = [
            rounded(columns.numbers[part]),
            columns.codes[part],
            *(each[part] for each in more),
        ]
        bits = scrambled(np.column_stack(block))
        prints[part] = (bits ^ bits >> np.uint64(32)) @ factors
    return prints


def _sample(rows: Observations) -> Observations:
    """Rows picked by their values, so that a row's copies and most of its neighbours come too."""
    kept: slice | Array = slice(None)
    size = len(rows)
    for salt, column in enumerate([*rows.columns.numbers.T, *rows.columns.codes.T], 1):
        if size <= 2 * SAMPLE:
            break
        ranks = scrambled(column[kept], salt)
        picked = np.flatnonzero(ranks <= np.partition(ranks, SAMPLE)[SAMPLE])
        kept, size = picked if isinstance(kept, slice) else kept[picked], len(picked)
    return rows[kept]


def _commonness(values: Array, is_number: bool) -> tuple[Array, Array]:
    """Each row's value as a code, and the chance that another row has that value."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    # A value that no other row has is as easily hit as its column is coarse around it.
    grain = np.ones(len(distinct))
    if is_number and len(gaps := np.diff(distinct[np.isfinite(distinct)])) >= ENOUGH_PATTERNS:
        around = np.minimum(np.r_[gaps, np.inf], np.r_[np.inf, gaps])
        grain[: len(around)] = np.maximum(gaps.min() / around, 1e-9)
    return codes.astype(np.int16), ((counts - 1 + grain) / len(values))[codes]


def _expected_twins(patterns: Columns, asked: Array) -> Array:
    """For some of a table's different rows, how many others would equal them by chance.

    Every other row counts with the chance that it would have agreed in the columns where it does
    not. Taking the agreements as given allows for columns that depend on each other.
    """
    found = [_commonness(values, True) for values in patterns.numbers.T]
    found += [_commonness(values, False) for values in patterns.codes.T]
    codes, chances = (np.column_stack(each) for each in zip(*found, strict=True))
    logs = np.log(chances[asked]).astype(np.float32)
    return np.array(
        [
            np.exp(np.delete((codes != codes[at]) @ log, at), dtype=float).sum()
            for at, log in zip(asked, logs, strict=True)
        ]
    )


def _all_pasted(rows: Observations) -> bool:
    """Does every row, most of them rare, stand there twice, or three times, or a multiple?"""
    pattern = np.unique(fingerprints(rows.columns, rows.label), return_inverse=True)[1]
    times = np.bincount(pattern, rows.count).astype(np.int64)
    step = np.gcd.reduce(times)
    rare = np.count_nonzero(times == step)
    return bool(step > 1 and rare >= ENOUGH_PATTERNS and 4 * rare * step >= rows.total())


def has_copies(rows: Observations, noticeable: float = NOTICEABLE) -> bool:
    """Do rows repeat beyond chance? Each repeat is a test, and Benjamini–Hochberg joins them.
    A row with a count is judged as so many rows."""
    rows = _sample(rows)
    _, first, pattern = np.unique(fingerprints(rows.columns), True, True)
    times = np.bincount(pattern, rows.count)
    repeated = np.flatnonzero(times > 1)
    if len(repeated) <= noticeable * len(first) or len(first) < ENOUGH_PATTERNS:
        return False
    if _all_pasted(rows):
        return True
    patterns = rows.columns[first]
    # The order of fingerprints is random, so the first few are a fair sample.
    asked = repeated[: np.clip(WORK // (patterns.numbers.size + patterns.codes.size), 8, 100)]
    chances = _expected_twins(patterns, asked)
    asked, chances = asked[np.argsort(chances)], np.sort(chances)
    shares = np.arange(1, len(asked) + 1) * len(repeated) / len(asked) / len(first)
    # A column that is computed from others makes a twin look less likely than it is. Such twins
    # give themselves away by their labels, which differ where those of copies would agree.
    positives = np.bincount(pattern, rows.positive * (1 if rows.count is None else rows.count))
    positives, share = positives[asked], positives.sum() / times.sum()
    mixed = np.cumsum((positives > 0) & (positives < times[asked]))
    by_chance = np.cumsum(1 - share ** times[asked] - (1 - share) ** times[asked])
    allowed = np.where(mixed <= by_chance / 5, FALSE_SHARE, OUT_OF_THE_QUESTION)
    return bool(((chances <= allowed * shares) & (shares > noticeable)).any())


def are_commonplace(times: Array) -> Array:
    """Which patterns, given the rows of each, are too frequent for copies, as all zeros may be?"""
    return times > max(NOTICEABLE * times.sum(), 5 * np.median(times), ENOUGH_PATTERNS)


def twins(rows: Observations) -> Array:
    """A group for each row, shared by those with the same values."""
    _, first, pattern, times = np.unique(fingerprints(rows.columns), True, True, True)
    leader = np.where(are_commonplace(times)[pattern], rows.row, rows.row[first][pattern])
    return np.unique(leader, return_inverse=True)[1]
