"""A category: an indicator for each level but the reference, held as one integer a row."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import numpy as np
from msgspec import Meta

from logitflow.core.arrays import Array
from logitflow.data.columns import tells_case
from logitflow.errors import InputError
from logitflow.names import EMPTY, level_in_words, listing
from logitflow.tables.cells import GAPS, level_key
from logitflow.terms.axes import Levels
from logitflow.terms.base import Combination, Inputs, Oddity, Remark, Shared, Term
from logitflow.terms.meaning import Meaning
from logitflow.terms.sql import Part, Vocabulary, Words, real

if TYPE_CHECKING:
    from logitflow.core.blocks import Block

UNSEEN = -1
MOST_EXPORTED = 50  # indicators; a larger category is exported as one column of its levels
_UNKNOWN = GAPS - {"none"}  # which is often an answer, and the natural reference
AVERAGE = "given the column's average effect"


def level_name(column: str, level: str) -> str:
    return f"{column}={level or EMPTY}"


def level_column(column: str, inputs: Inputs) -> Array:
    codes, levels = inputs.category(column)
    return np.array([level or None for level in levels], object)[codes]


def unseen_remark(column: str, inputs: Inputs, rows: Array, action: str = AVERAGE) -> Remark:
    codes, levels = inputs.category(column)
    texts = np.empty(len(levels), object)
    for code in np.flatnonzero(np.bincount(codes[rows])).tolist():
        texts[code] = f"{column} is {level_in_words(levels[code])}, unseen in training: {action}"
    return Remark(Oddity.UNSEEN_LEVEL, rows, texts[codes[rows]])


class Category(Term, frozen=True, tag="category"):
    """A level that training lacked has the average effect of the training rows."""

    column: str
    reference: str  # the level without an indicator
    levels: list[str]  # the others, in the order of their coefficients
    # Each level's share of the training rows, the reference first. Format 1 did not keep them.
    shares: list[Annotated[float, Meta(ge=0, le=1)]] | None
    keep_case: bool  # `Aa` and `AA` are different levels

    def __post_init__(self) -> None:
        _ = self._axis  # which refuses a level that is there twice
        if self.shares is not None and not (
            len(self.shares) == len(self.levels) + 1 and math.isclose(math.fsum(self.shares), 1)
        ):
            raise ValueError(f"`{self.column}` needs a share for each level, adding up to 1")

    @property
    def categorical(self) -> list[str]:
        return [self.column]

    @property
    def width(self) -> int:
        return len(self.levels)

    @property
    def names(self) -> list[str]:
        return [self.name_of(level) for level in self.levels]

    def name_of(self, level: str) -> str:
        return level_name(self.column, level)

    def meanings(self) -> list[Meaning]:
        name, reference = self.column, self.reference or EMPTY
        return [
            Meaning(name, name, frozenset([name]), level or EMPTY, reference)
            for level in self.levels
        ]

    @cached_property
    def _axis(self) -> Levels:
        return Levels(self.column, [self.reference, *self.levels], self.keep_case)

    def positions(self, levels: Sequence[str]) -> Array:
        """For each of a file's levels: 0 for the reference, 1, 2, … for the others, or UNSEEN."""
        nodes = self._axis.positions(levels).astype(int)
        return np.where(nodes > self.width, UNSEEN, nodes)

    def positions_of_rows(self, inputs: Inputs) -> Array:
        codes, levels = inputs.category(self.column)
        return self.positions(levels)[codes]

    def block(self, inputs: Inputs) -> "Block":
        from logitflow.core.blocks import Coded  # with SciPy, which scoring can do without

        codes, levels = inputs.category(self.column)
        return Coded(codes, np.maximum(self.positions(levels) - 1, -1), self.width)

    def log_odds(self, theta: Array, inputs: Inputs) -> Array:
        effects = np.r_[0.0, theta]
        average = np.nan if self.shares is None else (effects * self.shares).sum()
        return np.r_[effects, average][self.positions_of_rows(inputs)]  # UNSEEN is the last

    @property
    def words(self) -> Sequence[Words]:
        return [Words(self.column, self.keep_case, [self.reference, *self.levels])]

    def sql(self, theta: Sequence[float], vocabulary: Vocabulary) -> Iterator[Part]:
        words, effects = vocabulary[self.column], np.r_[0.0, theta]
        average = "NULL" if self.shares is None else real((effects * self.shares).sum())
        results = dict(zip(words.levels, map(real, effects), strict=True))
        yield Part(self.column, words.choose(results, average))

    def combination(self, shared: Shared) -> Combination:
        full, first = shared.terms[self.key]
        assert isinstance(full, Category)
        sources = first - 1 + full.positions(self.levels)
        return Combination(sources, np.arange(self.width), np.ones(self.width))

    def unseen(self, inputs: Inputs) -> Array:
        return self.positions_of_rows(inputs) == UNSEEN

    def remarks(self, inputs: Inputs) -> Iterator[Remark]:
        action = AVERAGE if self.shares else "not scored until the model is trained anew"
        yield unseen_remark(self.column, inputs, self.unseen(inputs), action)

    @property
    def exported_names(self) -> list[str]:
        return self.names if self.width <= MOST_EXPORTED else [self.column]

    def exported(self, inputs: Inputs) -> list[Array]:
        if self.width > MOST_EXPORTED:
            return [level_column(self.column, inputs)]
        positions = self.positions_of_rows(inputs)
        return [(positions == at).astype(np.int8) for at in range(1, self.width + 1)]


def learn_category(
    name: str, inputs: Inputs, weights: Array | None, reference: str | None
) -> Category:
    """Where the training rows lack the wanted reference, the first level takes its place.

    Gaps come last, however they are written: nobody wants a comparison with them.
    """
    codes, levels = inputs.category(name)
    keep_case = tells_case(levels)
    totals = np.bincount(codes, weights)
    seen = np.flatnonzero(totals).tolist()
    seen.sort(key=lambda code: levels[code].lower() in _UNKNOWN)
    if reference is not None:
        keys = [level_key(level, keep_case) for level in levels]
        if (wanted := level_key(reference, keep_case)) not in keys:
            raise InputError(
                f"`reference`: `{name}` has no level `{reference}`, only {listing(levels)}."
            )
        seen.sort(key=lambda code: keys[code] != wanted)
    first, *others = (levels[code] for code in seen)
    return Category(name, first, others, (totals[seen] / totals.sum()).tolist(), keep_case)
