"""The numeric columns, and their powers and products."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.terms.base import Combination, DenseTerm, Inputs, Oddity, Remark, Shared
from logitflow.terms.meaning import Meaning
from logitflow.terms.numbers import Number
from logitflow.terms.polynomial import count_terms, factors, monomials, term_names
from logitflow.terms.sql import Part, Vocabulary, power, real

# A fold's centre or fill that lies far from the full fit's, as with an outlier among the held-out
# rows, makes its columns differences of much larger numbers. Up to this factor costs one digit.
MOST_CANCELLATION = 10


class Powers(DenseTerm, frozen=True, tag="powers"):
    columns: list[Number]
    degree: Annotated[int, Meta(ge=1, le=limits.TERMS)]

    @property
    def numeric(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def _linear(self) -> set[int]:
        """The square of a column with two values is the column again."""
        return {at for at, column in enumerate(self.columns) if column.variety != "many"}

    @property
    def width(self) -> int:
        return count_terms(len(self.columns), self.degree, len(self._linear))

    @property
    def names(self) -> list[str]:
        return term_names(self.numeric, self.degree, self._linear)

    @cached_property
    def _moments(self) -> Array:
        """Fills, centres and scales. An infinite scale makes a column 0, and keeps its NaN."""
        rows = [
            (each.fill, each.centre, np.inf if each.variety == "constant" else each.scale)
            for each in self.columns
        ]
        return np.array(rows, float).reshape(-1, 3).T

    def values(self, inputs: Inputs) -> Array:
        """A gap without a fill gives NaN."""
        fills, centres, scales = self._moments
        numbers = inputs.numbers(self.numeric)
        if not np.isnan(fills).all():
            numbers = np.where(np.isnan(numbers), fills, numbers)
        if centres.any() or (scales != 1).any():
            numbers = (numbers - centres) / scales
        return monomials(numbers, self.degree, self._linear)

    def sql(self, theta: Sequence[float], vocabulary: Vocabulary) -> Iterator[Part]:
        lines = [column.sql() for column in self.columns]
        terms = factors(len(self.columns), self.degree, self._linear)
        for name, term, coefficient in zip(self.names, terms, theta, strict=True):
            powers = (power(lines[at], times) for at, times in Counter(term).items())
            if coefficient:
                yield Part(name, " * ".join([real(coefficient), *powers]))

    def sql_unscored(self) -> Iterator[str]:
        return (each for column in self.columns for each in column.sql_unscored(self.degree))

    def pieces(self) -> list[tuple["Monomials", list[int]]]:
        terms, positions = factors(len(self.columns), self.degree, self._linear), defaultdict(list)
        for at, term in enumerate(terms):
            positions[tuple(sorted(set(term)))].append(at)
        return [
            (
                Monomials(
                    Powers([self.columns[at] for at in used], 1),
                    [[used.index(column) for column in terms[at]] for at in places],
                ),
                places,
            )
            for used, places in positions.items()
        ]

    def meanings(self) -> list[Meaning]:
        found: dict[int, Meaning] = {}
        for piece, places in self.pieces():
            names, is_alone = tuple(piece.numeric), len(places) == 1
            meaning = Meaning(
                ":".join(names), "*".join(names), frozenset(names), None, None, names, is_alone
            )
            found |= dict.fromkeys(places, meaning)
        return [found[at] for at in range(self.width)]

    def remarks(self, inputs: Inputs) -> Iterator[Remark]:
        for column in self.columns:
            action = "not scored" if column.fill is None else f"filled with {column.fill:.6g}"
            gaps = np.isnan(inputs.number(column.name))
            yield Remark(Oddity.GAP, gaps, f"{column.name} is empty: {action}")

    def combination(self, shared: Shared) -> Combination | None:
        """Each of a fold's columns is slope × the full fit's + shift + refill × its gap flag."""
        full, first = shared.terms[self.key]
        assert isinstance(full, Powers)
        fills, centres, scales = self._moments
        old_fills, old_centres, old_scales = full._moments
        if (np.isinf(old_scales) > np.isinf(scales)).any() or not full._linear <= self._linear:
            return None  # the full fit lacks a column that this fold needs
        slopes = np.where(np.isinf(old_scales), 1.0, old_scales) / scales
        shifts = (old_centres - centres) / scales
        has_gaps = np.array([name in shared.gaps for name in self.numeric], bool)
        refills = np.where(has_gaps, (fills - old_fills) / scales, 0.0)
        sizes = np.fmax(1.0, np.abs(fills - centres) / scales)
        cancellation = 1 + np.abs(shifts) + np.abs(refills) / sizes
        if not cancellation.max(initial=1.0) <= MOST_CANCELLATION ** (1 / self.degree):
            return None
        if shifts[sorted(self._linear)].any():  # its zeros would be rounding noise, not zeros
            return None
        if self.degree > 1 and refills.any():  # would need the flags' products with the columns
            return None
        places = factors(len(self.columns), self.degree, full._linear)
        source = {(): 0} | {term: first + at for at, term in enumerate(places)}
        entries = [
            (source[part], target, factor)
            for target, term in enumerate(factors(len(self.columns), self.degree, self._linear))
            for part, factor in _expand(term, slopes, shifts).items()
        ]
        entries += [
            (shared.gaps[self.columns[at].name], at, refills[at])
            for at in np.flatnonzero(refills).tolist()
        ]
        return Combination(*zip(*entries, strict=True))


class Monomials(DenseTerm, frozen=True):
    """Those of the columns of `Powers` that multiply the same raw columns. It is never saved."""

    lines: Powers
    factors: list[list[int]]

    @property
    def numeric(self) -> list[str]:
        return self.lines.numeric

    def values(self, inputs: Inputs) -> Array:
        lines = self.lines.values(inputs).T
        return np.column_stack([lines[term].prod(axis=0) for term in self.factors])


def _expand(term: tuple[int, ...], slopes: Array, shifts: Array) -> dict[tuple[int, ...], float]:
    """Multiply out Π (slope × x + shift) over a term's columns."""
    product: dict[tuple[int, ...], float] = {(): 1.0}
    for column in term:
        grown: dict[tuple[int, ...], float] = defaultdict(float)
        for part, factor in product.items():
            grown[*part, column] += factor * slopes[column]
            if shifts[column]:
                grown[part] += factor * shifts[column]
        product = grown
    return product
