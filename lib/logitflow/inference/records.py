"""The effects of a dataset, as they are saved: effects.json, effects.csv and tests.csv."""

import math
from typing import Literal

from logitflow.records import Record

# Where an interval and a p-value come from.
Method = Literal["profile", "wald", "firth", "robust", "jackknife"]
TestMethod = Literal["likelihood ratio", "firth", "robust", "jackknife"]


class Estimate(Record, frozen=True, kw_only=True):
    """One term. Its numbers are log odds for `per` units, and None where there is none to give."""

    term: str  # as in model.json
    column: str | None = None  # None for the intercept
    level: str | None = None
    reference: str | None = None
    per: float | None = None  # None for the intercept and for a category
    estimate: float | None = None
    std_error: float | None = None
    low: float | None = None  # the 95% interval
    high: float | None = None
    p_value: float | None = None
    method: Method | None = None
    note: str | None = None
    has_odds_ratio: bool = True
    test: str | None = None  # the joint test that it is part of, if there is one
    multiple: float = 1.0  # a round number of units to show, where one unit would be unreadable

    def odds_ratios(self, multiple: float = 1.0) -> tuple[float | None, ...]:
        """The odds ratio and its two bounds, for `multiple` × `per` units."""
        return tuple(
            math.exp(value * multiple)
            if self.has_odds_ratio and value is not None and value * multiple < 709
            else None
            for value in (self.estimate, self.low, self.high)
        )


class JointTest(Record, frozen=True, kw_only=True):
    """A row of tests.csv: are all the columns of a term 0?"""

    term: str
    df: int
    statistic: float | None = None  # χ²
    p_value: float | None = None
    method: TestMethod | None = None
    note: str | None = None


class NestedTest(Record, frozen=True):
    """A row of nested.csv: is all that `dataset` adds to the model of `versus` 0?"""

    dataset: str
    versus: str
    df: int | None = None
    statistic: float | None = None  # χ²
    p_value: float | None = None
    method: TestMethod | None = None
    note: str | None = None  # why there is no test


class EffectTable(Record, frozen=True, kw_only=True):
    """effects.json. Where no table can be made, it has only its notes."""

    method: Method | None = None  # under `profile`, single rows may have `wald`
    description: str = ""  # the method, as a sentence
    notes: tuple[str, ...] = ()  # sentences about the whole table
    estimates: tuple[Estimate, ...] = ()  # the intercept first
    tests: tuple[JointTest, ...] = ()
    observations: int = 0
    separated: bool = False
