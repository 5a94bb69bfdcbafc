"""Which columns of new rows are distributed quite differently from the training rows.

A column is a few statements, such as "is above 40" or "is empty". It has drifted if the share of
rows of which one is true has changed by much, and by more than chance would change it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.columns import Columns
from logitflow.data.profile import FEWEST, LevelSpread, NumberSpread, Profile
from logitflow.names import level_in_words, listing, shorten
from logitflow.rounding import share
from logitflow.terms.axes import Levels
from logitflow.terms.encoder import Encoder
from logitflow.terms.sql import Words

LARGE = 0.35  # Cohen's h: from 50% to 67%, or a normal column moved by 0.45 standard deviations
LEAST_CHANGE = 0.05
FALSE_ALARMS = 0.001  # for a whole file


@dataclass(frozen=True)
class Change:
    column: str
    statement: str
    trained: float  # the share of rows of which it is true
    found: float
    among: tuple[float, float] = (1.0, 1.0)  # the shares of all rows that these are shares of
    choices: int = 1  # the statements that it was picked from, after a look at the new rows

    @property
    def size(self) -> float:
        before, after = (math.asin(min(1.0, each) ** 0.5) for each in (self.trained, self.found))
        return 2 * abs(after - before)

    def evidence(self, trained_rows: float, new_rows: float) -> float:
        """The log likelihood ratio of two shares against one. Chance exceeds x about once in eˣ."""
        sizes = np.multiply([trained_rows, new_rows], self.among)
        counts = sizes * [[self.trained, self.found], [1 - self.trained, 1 - self.found]]
        expected, seen = np.outer(counts.sum(axis=1), sizes / sizes.sum()), counts > 0
        return float(counts[seen] @ np.log(counts[seen] / expected[seen])) - math.log(self.choices)

    def __str__(self) -> str:
        return (
            f"`{shorten(self.column, 60)}` is {self.statement} in {share(self.found)} of these "
            f"rows, against {share(self.trained)} in training."
        )


class _NumberTally:
    def __init__(self, name: str, spread: NumberSpread) -> None:
        self._name, self._spread = name, spread
        self._totals = np.zeros(1 + 2 * len(spread.cuts))

    def add(self, values: Array, weights: Array | None) -> None:
        cuts = np.array(self._spread.cuts)[:, None]
        self._totals += [
            np.count_nonzero(rows) if weights is None else weights @ rows
            for rows in (np.isnan(values), *(values < cuts), *(values > cuts))
        ]

    def changes(self, total: float) -> Iterator[Change]:
        spread, (gaps, *shares) = self._spread, self._totals / total
        yield Change(self._name, "empty", spread.gaps, gaps)
        if gaps < 1 - 1e-9:
            among = 1 - spread.gaps, 1 - gaps
            sides = (f"{side} {cut:,.12g}" for side in ("below", "above") for cut in spread.cuts)
            for side, trained, found in zip(
                sides, spread.below + spread.above, shares, strict=True
            ):
                yield Change(self._name, side, trained, found / (1 - gaps), among)


class _LevelTally:
    def __init__(self, words: Words, spread: LevelSpread) -> None:
        self._name, self._spread = words.column, spread
        rare = [level for level in words.levels if level not in spread.common]
        self._axis = Levels(words.column, [*spread.common, *rare], words.keep_case)
        self._totals = np.zeros(self._axis.size)

    def add(self, codes: Array, levels: list[str], weights: Array | None) -> None:
        totals = np.bincount(codes, weights, len(levels))
        np.add.at(self._totals, self._axis.positions(levels), totals)

    def changes(self, total: float) -> Iterator[Change]:
        common, shares = self._spread.common, self._totals / total
        yield Change(self._name, "a value unseen in training", self._spread.unseen, shares[-1])
        risen = []
        for (level, trained), found in zip(common.items(), shares, strict=False):
            change = Change(self._name, level_in_words(level), trained, found)
            risen += [change] * bool(found > trained)
            yield change
        if len(risen) > 1:  # many small changes can add up
            risen.sort(key=lambda each: each.trained - each.found)
            trained, found = np.sum([(each.trained, each.found) for each in risen], axis=0)
            statement = f"one of {listing((each.statement for each in risen), 3)}"
            yield Change(self._name, statement, trained, found, choices=2 ** len(common))


class Drift:
    """Takes rows a batch at a time, and keeps a few totals for each column."""

    def __init__(self, profile: Profile, encoder: Encoder) -> None:
        self._profile, vocabulary = profile, encoder.vocabulary
        self._numbers = list(map(_NumberTally, encoder.numeric, profile.numbers))
        words = (vocabulary[name] for name in encoder.categorical)
        self._categories = list(map(_LevelTally, words, profile.categories))
        self._rows, self._total, self._squares = 0, 0.0, 0.0

    def add(self, columns: Columns, counts: Array | float, weight: Array | float) -> None:
        """Each row is `counts` observations, each of this sampling weight."""
        if self._profile.complete:
            counts = counts * ~np.isnan(columns.numbers).any(axis=1)
        weights = np.broadcast_to(counts * weight, len(columns))
        self._rows += int(np.count_nonzero(weights))
        self._total += weights.sum()
        self._squares += (weights * weight).sum()
        uneven = weights if np.ndim(counts * weight) else None
        for number, values in zip(self._numbers, columns.numbers.T, strict=True):
            number.add(values, uneven)
        for tally, codes, levels in zip(
            self._categories, columns.codes.T, columns.levels, strict=True
        ):
            tally.add(codes, levels, uneven)

    def findings(self) -> list[Change]:
        """Each drifted column's largest change, the largest first."""
        if self._rows < FEWEST or not self._squares:
            return []
        tallies: list[_NumberTally | _LevelTally] = [*self._numbers, *self._categories]
        changes = [change for tally in tallies for change in tally.changes(self._total)]
        rows = self._profile.size, self._total**2 / self._squares * self._profile.independence
        needed = math.log(max(1, len(changes)) / FALSE_ALARMS)
        largest: dict[str, Change] = {}
        for change in sorted(changes, key=lambda each: -each.size):
            is_large = change.size >= LARGE and abs(change.found - change.trained) >= LEAST_CHANGE
            if is_large and change.evidence(*rows) >= needed:
                largest.setdefault(change.column, change)
        return list(largest.values())
