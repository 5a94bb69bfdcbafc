"""Test rows that the model has in effect been trained on."""

from dataclasses import replace

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.column_names import Hint, hint
from logitflow.data.columns import Columns, tells_case
from logitflow.data.keys import Key
from logitflow.data.observations import Observations
from logitflow.data.repeats import are_commonplace, fingerprints, has_copies
from logitflow.tables.cells import level_key

STRETCH = 32  # rows, a power of 2
TURNS = 12  # of the label within a stretch: no design or sorting would repeat so many
GLANCE = 100  # rows
DEVIATIONS = 5  # by which the matches must exceed what is expected
EXCESS = 1.5  # and the factor, since test rows seldom come from quite the same population


def _coded_like(train: Columns, test: Columns) -> Columns:
    """The test columns with the training rows' codes, and further codes for new levels."""
    codes = np.empty_like(test.codes)
    for at, (known, found) in enumerate(zip(train.levels, test.levels, strict=True)):
        keep_case = tells_case(known)
        code_of = {level_key(level, keep_case): code for code, level in enumerate(known)}
        keys = (level_key(level, keep_case) for level in found)
        recoded = [code_of.get(key, len(known) + code) for code, key in enumerate(keys)]
        codes[:, at] = np.take(recoded, test.codes[:, at])
    return Columns(test.numbers, codes, train.levels)


def _single(numbers: Array) -> Array:
    """Fractions to about seven digits."""
    with np.errstate(over="ignore"):
        return np.where(np.floor(numbers) < numbers, numbers.astype(np.float32), numbers)


def comparable(train: Observations, test: Observations) -> Observations:
    """The test rows as training writes them. A spreadsheet saves fewer digits than it was given,
    so a row that differs from just one training row by such rounding takes its numbers."""
    columns = _coded_like(train.columns, test.columns)
    first = train.columns.numbers[:GLANCE]
    if (np.round(first, 6) != first)[~np.isnan(first)].any():
        ours, theirs = (fingerprints(each, rounded=_single) for each in (train.columns, columns))
        ours, rows, times = np.unique(ours, return_index=True, return_counts=True)
        found = np.searchsorted(ours, theirs).clip(max=len(ours) - 1)
        if (same := (ours[found] == theirs) & (times[found] == 1)).any():
            columns = replace(columns, numbers=columns.numbers.copy())
            columns.numbers[same] = train.columns.numbers[rows[found[same]]]
    return replace(test, columns=columns)


def _counts(rows: Observations) -> Array:
    return np.ones(len(rows)) if rows.count is None else rows.count


def is_same_table(train: Observations, test: Observations) -> bool:
    """The same rows, in any order. Here and below, `test` is `comparable`."""
    if len(train) != len(test):
        return False
    theirs = fingerprints(test.columns, test.label, _counts(test))
    ours = fingerprints(train.columns, train.label, _counts(train))
    return bool(ours.sum() == theirs.sum())


def _too_many(matches: float, tested: float, twins: float, trained: float) -> bool:
    """Were all rows drawn alike, a test row would match a training row as often as a training row
    matches another (Good–Turing). That needs no model of the columns."""
    chance = (twins + 1) / (trained + 2)
    expected = tested * chance
    spread = np.sqrt(expected * (1 - chance) * (1 + 2 * tested / trained))
    is_large = matches > EXCESS * expected or EXCESS * (tested - matches) < tested - expected
    return bool(is_large and matches - expected > DEVIATIONS * spread + 1)


def copied_rows(train: Observations, test: Observations) -> Array:
    """Which test rows match a training row beyond chance."""
    ours, theirs = fingerprints(train.columns), fingerprints(test.columns)
    ordered = np.sort(ours)
    matched = ordered[np.searchsorted(ordered, theirs).clip(max=len(ours) - 1)] == theirs
    if not matched.any():
        return matched
    patterns, pattern = np.unique(ours, return_inverse=True)
    times = np.bincount(pattern, _counts(train))
    found = np.searchsorted(patterns, theirs).clip(max=len(patterns) - 1)
    matches, twins = test.total(matched), times[times > 1].sum()
    if has_copies(train):
        return matched & ~are_commonplace(np.bincount(pattern))[found]
    if _too_many(matches, test.total(), twins, train.total()) or (
        matches / test.total() > 2 * twins / train.total()
        and has_copies(_together(train, test[matched]), noticeable=0.0)
    ):
        paired = _found_in(test, train)
        if paired.sum() == min(len(train), len(test)):  # one file holds all of the other
            return paired
        # A row that training holds many times would have come again anyway.
        return matched & (times[found] <= 2)
    return np.zeros(len(test), bool)


def _stretches(rows: Observations) -> Array:
    """A fingerprint of each run of STRETCH rows, labels, counts and order included."""
    prints = fingerprints(rows.columns, rows.label, _counts(rows))
    for step in 2 ** np.arange(STRETCH.bit_length() - 1):
        mixed = (prints ^ prints >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
        prints = mixed[:-step] + prints[step:]
    return prints


def copied_stretches(train: Observations, test: Observations) -> Array:
    """Which test rows follow each other just as training rows do. That shows a copied block even
    in a table so coarse that any one row would match by nature."""
    copied = np.zeros(len(test), bool)
    if min(len(train), len(test)) < STRETCH:
        return copied
    ours, theirs = np.sort(_stretches(train)), _stretches(test)
    once = np.searchsorted(ours, theirs, "right") - np.searchsorted(ours, theirs) == 1
    for start, end in np.flatnonzero(np.diff(once, prepend=False, append=False)).reshape(-1, 2):
        block = slice(start, end + STRETCH - 1)
        turns = (np.diff(test.label[block]) != 0) & (np.diff(fingerprints(test.columns[block])) > 0)
        copied[block] |= turns.sum() >= TURNS
    return copied


def _together(train: Observations, test: Observations) -> Observations:
    numbers = np.concatenate([train.columns.numbers, test.columns.numbers])
    codes = np.concatenate([train.columns.codes, test.columns.codes])
    label = np.concatenate([train.label, test.label])
    return Observations(np.arange(len(label)), label, Columns(numbers, codes, []))


def _found_in(rows: Observations, other: Observations) -> Array:
    """Which rows are among the other's, label and all, if each of those may be used once."""
    ours = fingerprints(rows.columns, rows.label)
    theirs = np.sort(fingerprints(other.columns, other.label))
    order = np.argsort(ours, kind="stable")
    ours = ours[order]
    earlier = np.arange(len(ours)) - np.searchsorted(ours, ours)
    available = np.searchsorted(theirs, ours, "right") - np.searchsorted(theirs, ours)
    found = np.empty(len(ours), bool)
    found[order] = earlier < available
    return found


def _number_rows(ids: list[str]) -> bool:
    """Are these a file's own 1, 2, 3, …, in any order?"""
    present = set(ids)
    return all(str(number) in present for number in range(1, len(ids)))


def shared_subjects(
    name: str, ours: Key, theirs: Key, train: Observations, is_group: bool
) -> Array:
    """Which rows of the test file are about a subject of the training rows."""
    known, found = ours.comparable(), theirs.comparable()
    is_subject = is_group or (hint(name) in (Hint.SUBJECT_KEY, Hint.PERSON) and len(name) > 3)
    if not is_subject and (known[:2] == found[:2] or all(map(_number_rows, (known, found)))):
        return np.zeros(len(found), bool)
    trained = {known[row] for row in (train.row - 1).tolist()} - {""}
    return np.fromiter(map(trained.__contains__, found), bool, len(found))
