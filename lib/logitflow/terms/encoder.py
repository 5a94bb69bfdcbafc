"""A model's terms, side by side: all that is learned from the training rows before a fit."""

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise, takewhile
from typing import cast

import numpy as np

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.data.columns import Columns
from logitflow.errors import InputError
from logitflow.names import distinct
from logitflow.records import Record
from logitflow.terms.base import DenseTerm, Inputs, Remark
from logitflow.terms.boxes import Boxes
from logitflow.terms.category import Category
from logitflow.terms.gaps import Gaps
from logitflow.terms.learned import Curve, LevelEffects, Pair
from logitflow.terms.powers import Powers
from logitflow.terms.products import Interaction, Product
from logitflow.terms.sql import Vocabulary

AnyTerm = Powers | Gaps | Category | Curve | LevelEffects | Pair | Boxes | Product | Interaction


class Encoder(Record, frozen=True, dict=True):
    numeric: list[str]  # the raw columns, in the order of `Columns`
    categorical: list[str]
    terms: list[AnyTerm]

    def __post_init__(self) -> None:
        if len({*self.numeric, *self.categorical}) < len(self.numeric) + len(self.categorical):
            raise ValueError("a column is named twice")
        numeric = {name for term in self.terms for name in term.numeric}
        categorical = {name for term in self.terms for name in term.categorical}
        if (numeric, categorical) != (set(self.numeric), set(self.categorical)):
            raise ValueError("the terms do not use the columns that are listed")

    @cached_property
    def dense(self) -> list[DenseTerm]:
        """The dense terms that come before all others, and share one block."""
        leading = takewhile(lambda term: isinstance(term, DenseTerm), self.terms)
        return cast(list[DenseTerm], list(leading))

    @cached_property
    def firsts(self) -> list[int]:
        """Where each term begins in θ and, last, the size of θ."""
        return list(accumulate((term.width for term in self.terms), initial=1))

    @cached_property
    def placed(self) -> list[tuple[AnyTerm, slice]]:
        """Each term, with its part of θ."""
        spans = (slice(*ends) for ends in pairwise(self.firsts))
        return list(zip(self.terms, spans, strict=True))

    @property
    def size(self) -> int:
        return self.firsts[-1]

    @property
    def dense_width(self) -> int:
        return self.firsts[len(self.dense)] - 1

    @cached_property
    def names(self) -> list[str]:
        """A name for each entry of θ."""
        return distinct(["intercept", *(name for term in self.terms for name in term.names)])

    @property
    def vocabulary(self) -> Vocabulary:
        """Each category column's levels."""
        return {words.column: words for term in self.terms for words in term.words}

    def inputs(self, columns: Columns) -> Inputs:
        return Inputs.of(columns, self.numeric, self.categorical)

    def dense_values(self, columns: Columns) -> Array:
        """The dense terms' columns, for training rows."""
        inputs = self.inputs(columns)
        parts = [term.values(inputs) for term in self.dense] or [np.empty((len(columns), 0))]
        X = np.hstack(parts) if len(parts) > 1 else parts[0]
        if X.size and not max(X.max(), -X.min()) <= limits.MAGNITUDE:
            name = self.names[1 + np.argwhere(~(np.abs(X) <= limits.MAGNITUDE))[0, 1]]
            raise InputError(
                f"the term `{name}` exceeds {limits.MAGNITUDE:g}. Set `standardize: true` or "
                "lower `degree`."
            )
        return X

    def log_odds(self, theta: Array, columns: Columns) -> Array:
        """The score of any rows: NaN for one that cannot be scored."""
        inputs, total = self.inputs(columns), np.zeros(len(columns))
        with np.errstate(invalid="ignore", over="ignore"):
            for term, span in self.placed:
                total += term.log_odds(theta[span], inputs)
        return total + theta[0]

    def unseen(self, columns: Columns) -> Array:
        """The rows with a level that training lacked."""
        inputs, rows = self.inputs(columns), np.zeros(len(columns), bool)
        for term in self.terms:
            if (found := term.unseen(inputs)) is not None:
                rows |= found
        return rows

    def remarks(self, columns: Columns) -> Iterator[Remark]:
        """Each once, though several terms read its column."""
        inputs, said = self.inputs(columns), set()
        for remark in (remark for term in self.terms for remark in term.remarks(inputs)):
            opening = remark.text if isinstance(remark.text, str) else tuple(remark.text[:1])
            if opening not in said:
                said.add(opening)
                yield remark
