"""Is a column whose values repeat a category, or does it name the subject of several rows?

A category's levels come back in new data, so a model may learn from them. Subjects do not, and a
model that is scored on subjects that it was trained on looks better than it is.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.column_names import Hint, hint, names_a_scale, names_a_serial
from logitflow.data.observations import Observations

FEWEST_GROUPS = 5  # fewer could not fill the folds
FEW_LEVELS = 10  # fewer than this are a category, unless the name leaves no doubt
MANY_LEVELS = 30
FEW_ROWS = 20  # of one level; a subject with more shows in the label or the other columns
LABEL_ALIKE, COLUMN_ALIKE = 0.9, 0.8  # the share of a variance that lies between the levels
CONSTANT = 0.99  # the same share, for what is fixed but for a slip
SAMPLE = 20_000
COLUMNS_TRIED = 32
PAIRS_TRIED = 100
QUICK_LOOK = 4_000  # rows


def _in_unit_range(values: Array) -> Array:
    """So that squares neither overflow nor vanish. A power of two changes no digit."""
    return np.ldexp(values, -np.frexp(np.fmax.reduce(np.abs(values)))[1], dtype=float)


@dataclass(frozen=True)
class Levels:
    """A column's values, and what the rows that share one have in common."""

    codes: Array  # negative where blank
    rows: Observations  # labelled 1, 0 or, without a label, -1
    own: int | None = None  # the column's place among the rows' numbers and then categories

    @cached_property
    def sizes(self) -> Array:
        sizes = np.bincount(self.codes[self.codes >= 0], minlength=1)
        return sizes[sizes > 0]

    @property
    def count(self) -> int:
        return len(self.sizes)

    @property
    def size(self) -> float:
        return float(self.sizes.sum() / max(1, self.count))

    @property
    def nearly_unique(self) -> bool:
        filled = self.sizes.sum()
        return bool(filled >= FEW_LEVELS and self.count > (0.9 if filled < 50 else 0.7) * filled)

    @cached_property
    def _sample(self) -> tuple[Array, Array]:
        """Some whole levels: their rows, and their codes counted from 0."""
        step = max(1, min(len(self.codes) // SAMPLE, self.count // (2 * MANY_LEVELS)))
        picked = np.flatnonzero((self.codes >= 0) & (self.codes % np.int32(step) == 0))
        picked = picked[self.rows.label[picked] >= 0]
        picked = picked[:: len(picked) // (2 * SAMPLE) + 1]
        return picked, np.unique(self.codes[picked], return_inverse=True)[1]

    def _alike(self, column: Array) -> float | None:
        """1 if a level fixes the column's value, about 0 if it says nothing; None if unknown."""
        picked, codes = self._sample
        values = column[picked].astype(float)
        known = ~np.isnan(values)
        values, codes = values[known], codes[known]
        sizes = np.bincount(codes)
        freedom = len(values) - np.count_nonzero(sizes)
        if freedom < FEW_LEVELS or values.min() == values.max():
            return None
        values = _in_unit_range(values)
        means = np.bincount(codes, values) / sizes.clip(1)
        return float(1 - np.square(values - means[codes]).sum() / freedom / values.var())

    @property
    def label_alike(self) -> float:
        return self._alike(self.rows.label) or 0.0

    @cached_property
    def fix_the_label(self) -> bool:
        picked, codes = self._sample
        if len(picked) == 0:
            return False
        share = self.rows.label[picked].mean()
        would_differ = (len(picked) - codes.max() - 1) * 2 * share * (1 - share)  # by chance
        return would_differ >= FEW_LEVELS and self.label_alike >= LABEL_ALIKE

    @cached_property
    def _columns_alike(self) -> Array:
        columns = [*self.rows.columns.numbers.T, *self.rows.columns.codes.T]
        others = [column for at, column in enumerate(columns) if at != self.own]
        found = (self._alike(column) for column in others[:: len(others) // COLUMNS_TRIED + 1])
        return np.array([each for each in found if each is not None])

    @property
    def constants(self) -> int:
        """How many other columns never change within a level, as sex and birth year do not."""
        return int(np.count_nonzero(self._columns_alike >= CONSTANT))

    @property
    def alike_in(self) -> int:
        """In how many other columns a level's rows are the same or nearly so."""
        return int(np.count_nonzero(self._columns_alike >= COLUMN_ALIKE))

    @property
    def fix_the_columns(self) -> bool:
        return self.alike_in >= max(3, len(self._columns_alike) / 2)

    @property
    def are_measured_again(self) -> bool:
        """Nearly the same throughout, but not quite: a product's attributes would be exactly so."""
        near = (self._columns_alike >= LABEL_ALIKE) & (self._columns_alike < 1 - 1e-9)
        return bool(near.sum() >= max(5, 0.8 * len(near)))

    @property
    def are_thin(self) -> bool:
        """Many levels with a few rows each, and none of the common ones that a category has."""
        is_flat = self.count >= 2 * MANY_LEVELS and self.size <= 5 and self.are_even
        is_planned = self.size <= FEW_ROWS and self.sizes.var() < self.size / 4
        return is_flat or bool(self.count >= MANY_LEVELS and is_planned)

    @property
    def are_even(self) -> bool:
        return bool(self.sizes.max() <= 3 * self.size + 5)


def are_subjects(levels: Levels, named: Hint, has_digits: bool) -> bool:
    """For words, or for numbers that are named as a key."""
    if levels.size <= 1 or levels.count < FEWEST_GROUPS:
        return False
    if named is Hint.SUBJECT_KEY or (named is Hint.PERSON and has_digits):
        return True
    if levels.count < FEW_LEVELS:
        return False
    is_name = named is Hint.NAME and not levels.nearly_unique
    if (is_name or named in (Hint.PERSON, Hint.UNIT)) and levels.count >= MANY_LEVELS:
        return bool(levels.sizes.max() <= levels.sizes.sum() / FEWEST_GROUPS)
    if levels.rows.count is not None:  # a table of counts has few rows for any level
        return False
    if named is Hint.KEY and levels.size < FEW_ROWS:
        return True
    is_kind = named in (Hint.KIND, Hint.KIND_KEY)
    if levels.fix_the_label:  # so may a category, which is then flagged as giving it away
        if levels.count >= 2 * FEW_LEVELS:
            return levels.are_even or levels.fix_the_columns
        return not is_kind and levels.are_even and levels.fix_the_columns
    if is_kind:
        return False
    if (levels.are_thin and not levels.nearly_unique) or levels.are_measured_again:
        return True
    if has_digits and _have_traits(levels):
        return True
    return (named is not Hint.NONE or levels.size <= FEW_ROWS) and levels.fix_the_columns


def _have_traits(levels: Levels) -> bool:
    """A few rows each, which agree in some columns however many others are measured anew."""
    return 1.5 <= levels.size <= FEW_ROWS and levels.are_even and levels.constants >= 2


def numbered_subjects(
    rows: Observations, name: str, values: Array, at: int | None = None
) -> Array | None:
    """A column's codes, if it numbers subjects rather than measures anything. `at` is its place
    among the rows' numbers, if it is one of them."""
    first = values[:QUICK_LOOK]
    first = first[~np.isnan(first)]
    if not len(first) or (np.floor(first) < first).any() or first.min() < 0:
        return None
    is_named = (named := hint(name)) in (Hint.PERSON, Hint.UNIT)
    if not is_named and (np.ptp(first) < FEW_LEVELS - 1 or not _others_follow(rows, values, at)):
        return None
    distinct, codes = np.unique(values, return_inverse=True)
    levels = Levels(np.where(np.isnan(values), -1, codes), rows, at)
    distinct = distinct[: levels.count]
    is_serial = levels.count >= 0.8 * (np.ptp(distinct) + 1)
    if is_named and levels.size >= (1 if named is Hint.PERSON else 1.5):
        is_sorted = np.count_nonzero(np.diff(codes)) < len(distinct) + FEW_LEVELS
        could_be_keys = is_serial or is_sorted or levels.are_even or distinct[0] >= 1000
        if could_be_keys and are_subjects(levels, named, True):
            return levels.codes
    is_long = distinct[0] >= 1e5 and distinct[-1] < 10 * distinct[0] and (distinct % 10).any()
    if not (is_serial or is_long) or levels.size < 1.5 or levels.count < FEW_LEVELS:
        return None
    # Rows with nearly the same measurement are alike too; those with nearly the same number not.
    neighbours = Levels(levels.codes // 4, rows, at)
    if levels.count >= 2 * FEW_LEVELS and levels.fix_the_label:
        is_key = levels.fix_the_columns or neighbours.label_alike < LABEL_ALIKE / 2
    else:
        is_key = levels.are_measured_again and not neighbours.fix_the_columns
    # A long number that goes with a few rows may also be an amount, such as their team's payroll.
    is_code = names_a_serial(name) or (is_serial and not names_a_scale(name))
    if not is_key and is_code and named is Hint.NONE and _have_traits(levels):
        is_key = levels.constants - neighbours.alike_in >= 2
    return levels.codes if is_key else None


def _others_follow(rows: Observations, values: Array, at: int | None) -> bool:
    """A quick look: do rows with the same value agree in the label or in other columns?"""
    numbers = rows.columns.numbers[:QUICK_LOOK]
    order = np.argsort(values[:QUICK_LOOK])
    same = np.diff(values[order]) == 0
    if not same.any():
        return False
    pairs = np.flatnonzero(same)
    pairs = pairs[:: len(pairs) // PAIRS_TRIED + 1]
    constants = 0
    for block in (numbers[:, :COLUMNS_TRIED], rows.columns.codes[:QUICK_LOOK, :COLUMNS_TRIED]):
        one, other = block[order[pairs]], block[order[pairs + 1]]
        agree, by_chance = (one == other).mean(axis=0), (one == other[::-1]).mean(axis=0)
        constants += int(np.count_nonzero((agree > 0.9) & (by_chance < 0.8)))
    if constants >= 2 + (at is not None and at < COLUMNS_TRIED):  # it agrees with itself
        return True
    others = [rows.label[order], *([numbers[order, (at or 0) - 1]] if numbers.shape[1] > 1 else [])]
    return any(
        np.square(np.diff(each)[same]).mean() <= each.var() / 2
        for each in map(_in_unit_range, others)
    )
