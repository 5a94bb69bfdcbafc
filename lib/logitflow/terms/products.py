"""A formula's terms: products of numbers, and products that have categories in them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from itertools import product
from typing import TYPE_CHECKING, Annotated, TypeVar

import numpy as np
from msgspec import Meta

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.formula.factors import term_name
from logitflow.names import EMPTY
from logitflow.terms.base import DenseTerm, Inputs, Oddity, Remark, Term
from logitflow.terms.category import MOST_EXPORTED, UNSEEN, Category, level_column
from logitflow.terms.meaning import Meaning
from logitflow.terms.sql import Part, Vocabulary, Words, real
from logitflow.terms.variables import Indicators, Variable

if TYPE_CHECKING:
    from logitflow.core.blocks import Block

Item = TypeVar("Item")


def _crossed(lists: Sequence[Sequence[Item]]) -> list[tuple[Item, ...]]:
    """Every choice of one from each. As in R, the first changes fastest."""
    return [choice[::-1] for choice in product(*reversed(lists))]


def _meanings(factors: Sequence[Variable | Indicators]) -> list[Meaning]:
    term = tuple(each.factor for each in factors)
    shared = Meaning(
        column=":".join(dict.fromkeys(each.column for each in term)),
        test=term_name(term),
        factors=frozenset(each.name for each in term),
        numbers=tuple(each.factor.name for each in factors if isinstance(each, Variable)),
        has_odds_ratio=not any(each.basis for each in term),
    )
    indicators = [each for each in factors if isinstance(each, Indicators)]
    compared = sum(not each.all_levels for each in indicators)

    def of_cell(choice: tuple[str | None, ...]) -> Meaning:
        """A category with an indicator for every level is not compared, but held at its level.
        If two are compared, the cell is a ratio of odds ratios, which has no reference."""
        levels = [level for level in choice if level is not None]
        against = [
            level if each.all_levels else each.category.reference
            for each, level in zip(indicators, levels, strict=True)
        ]
        level, reference = (":".join(part or EMPTY for part in each) for each in (levels, against))
        return replace(shared, level=level or None, reference=reference if compared == 1 else None)

    choices = [
        each.levels if isinstance(each, Indicators) else [None] * each.width for each in factors
    ]
    return list(map(of_cell, _crossed(choices)))


class _Crossing(Term, frozen=True):
    """Each column of each factor times each of the others'. The first factor changes fastest."""

    factors: Sequence[Variable | Indicators]

    @property
    def title(self) -> str:
        return term_name(tuple(each.factor for each in self.factors))

    @property
    def width(self) -> int:
        return math.prod(each.width for each in self.factors)

    @property
    def names(self) -> list[str]:
        return [":".join(parts) for parts in _crossed([each.names for each in self.factors])]

    def meanings(self) -> list[Meaning]:
        return _meanings(self.factors)


class Product(_Crossing, DenseTerm, frozen=True, tag="product"):
    """Of numbers alone."""

    factors: Annotated[list[Variable], Meta(min_length=1)]

    def __post_init__(self) -> None:
        if self.width > limits.TERMS:
            raise ValueError("a product has too many columns")

    @property
    def numeric(self) -> list[str]:
        return list(dict.fromkeys(each.number.name for each in self.factors))

    def values(self, inputs: Inputs) -> Array:
        def times(fast: Array, slow: Array) -> Array:
            width = fast.shape[1] * slow.shape[1]
            return (slow[:, :, None] * fast[:, None, :]).reshape(len(inputs), width)

        with np.errstate(invalid="ignore", over="ignore"):  # callers check the result
            return reduce(times, (each.values(inputs) for each in self.factors))

    def block(self, inputs: Inputs) -> "Block":
        from logitflow.core.blocks import Dense  # with SciPy, which scoring can do without

        return Dense(self.values(inputs))

    def sql_columns(self) -> list[str]:
        return list(map(" * ".join, _crossed([each.sql_columns() for each in self.factors])))

    def sql(self, theta: Sequence[float], vocabulary: Vocabulary) -> Iterator[Part]:
        first, *others = self.factors
        if first.spline and not others:
            yield Part(self.title, first.sql_spline(np.array(theta)))
            return
        for name, column, coefficient in zip(self.names, self.sql_columns(), theta, strict=True):
            if coefficient:
                yield Part(name, f"{real(coefficient)} * {column}")

    def sql_unscored(self) -> Iterator[str]:
        degree = sum(each.degree for each in self.factors)  # far out, a spline is a line
        return (condition for each in self.factors for condition in each.sql_unscored(degree))

    def remarks(self, inputs: Inputs) -> Iterator[Remark]:
        return (remark for each in self.factors for remark in each.remarks(inputs))


class Interaction(_Crossing, frozen=True, tag="interaction"):
    """For each cell of its categories, an indicator or the numbers' product in that cell's rows.

    A level that training lacked has the average of the levels' effects, as in a `Category`.
    """

    factors: list[Variable | Indicators]
    empty: list[int]  # the cells of `shape` that no training row is in, as flat positions

    def __post_init__(self) -> None:
        if not self.indicators or len(set(self.categorical)) < len(self.indicators):
            raise ValueError("an interaction needs one or more categories, all different")
        if max(self.width, math.prod(self.shape)) > limits.ALL_TERMS:
            raise ValueError("an interaction has too many columns")

    @cached_property
    def indicators(self) -> list[Indicators]:
        return [each for each in self.factors if isinstance(each, Indicators)]

    @property
    def categories(self) -> list[Category]:
        return [each.category for each in self.indicators]

    @cached_property
    def numbers(self) -> Product | None:
        variables = [each for each in self.factors if isinstance(each, Variable)]
        return Product(variables) if variables else None

    @property
    def numeric(self) -> list[str]:
        return self.numbers.numeric if self.numbers else []

    @property
    def categorical(self) -> list[str]:
        return [each.column for each in self.categories]

    @property
    def shape(self) -> list[int]:
        """The number of levels of each category."""
        return [each.width + 1 for each in self.categories]

    @cached_property
    def _columns(self) -> Array:
        """`shape` x the numbers' columns: where each stands in this term, or -1 if nowhere."""
        places = np.arange(self.width).reshape([each.width for each in self.factors], order="F")
        axes = [at for at, each in enumerate(self.factors) if isinstance(each, Indicators)]
        places = np.moveaxis(places, axes, range(len(axes)))
        per_cell = self.numbers.width if self.numbers else 1
        places = places.reshape((*places.shape[: len(axes)], per_cell), order="F")
        references = [(int(not each.all_levels), 0) for each in self.indicators]
        return np.pad(places, [*references, (0, 0)], constant_values=-1)

    def table(self, theta: Array) -> Array:
        """The coefficients by level, with an axis for each category and a last one for the numbers'
        columns. Each category's reference comes first, and last the entry for an unseen level."""
        table = np.append(theta, 0.0)[self._columns]
        for axis, category in enumerate(self.categories):
            average = np.average(table, axis, category.shares, keepdims=True)
            table = np.concatenate([table, average], axis)
        return table

    def _positions(self, inputs: Inputs) -> tuple[Array, ...]:
        return tuple(each.positions_of_rows(inputs) for each in self.categories)

    def cells(self, inputs: Inputs) -> Array:
        """Each row's flat position in `shape`, or UNSEEN."""
        positions = self._positions(inputs)
        cells = np.ravel_multi_index(positions, self.shape, "clip")
        return np.where(np.min(positions, axis=0) == UNSEEN, UNSEEN, cells)

    def name_of(self, cell: int) -> str:
        places = zip(self.categories, np.unravel_index(cell, self.shape), strict=True)
        return ":".join(each.name_of([each.reference, *each.levels][at]) for each, at in places)

    def block(self, inputs: Inputs) -> "Block":
        from scipy import sparse  # scoring can do without SciPy

        from logitflow.core.blocks import Coded, Sparse

        by_cell = self._columns.reshape(-1, self._columns.shape[-1])
        by_cell = np.pad(by_cell, [(0, 1), (0, 0)], constant_values=-1)  # for UNSEEN
        cells = self.cells(inputs) % len(by_cell)
        if not self.numbers:
            return Coded(cells, by_cell[:, 0], self.width)
        columns = by_cell[cells]
        has_any = columns[:, 0] >= 0
        ends = np.r_[0, np.cumsum(has_any)] * columns.shape[1]
        entries = self.numbers.values(inputs)[has_any].ravel(), columns[has_any].ravel(), ends
        return Sparse(sparse.csr_array(entries, (len(inputs), self.width)))

    def log_odds(self, theta: Array, inputs: Inputs) -> Array:
        coefficients = self.table(theta)[self._positions(inputs)]  # UNSEEN is the last
        if not self.numbers:
            return coefficients[:, 0]
        return (coefficients * self.numbers.values(inputs)).sum(axis=1)

    @property
    def words(self) -> Sequence[Words]:
        return [words for each in self.categories for words in each.words]

    def sql(self, theta: Sequence[float], vocabulary: Vocabulary) -> Iterator[Part]:
        def chosen(table: Array, categories: Sequence[Words]) -> str:
            if not categories:
                return real(table.item())
            *seen, unseen = (chosen(each, categories[1:]) for each in table)
            return categories[0].choose(dict(zip(categories[0].levels, seen, strict=True)), unseen)

        words = [vocabulary[name] for name in self.categorical]
        tables = np.moveaxis(self.table(np.array(theta)), -1, 0)
        if not self.numbers:
            yield Part(self.title, chosen(tables[0], words))
            return
        columns = zip(self.numbers.names, self.numbers.sql_columns(), tables, strict=True)
        for name, column, table in columns:
            by = " and ".join(self.categorical)
            yield Part(f"{name}, by {by}", f"{chosen(table, words)} * {column}")

    def sql_unscored(self) -> Iterator[str]:
        return self.numbers.sql_unscored() if self.numbers else iter(())

    def unseen(self, inputs: Inputs) -> Array:
        return self.cells(inputs) == UNSEEN

    def remarks(self, inputs: Inputs) -> Iterator[Remark]:
        for term in filter(None, [self.numbers, *self.categories]):
            yield from term.remarks(inputs)
        if self.empty:
            text = f"no training row has this combination of {' and '.join(self.categorical)}"
            yield Remark(Oddity.UNSEEN_LEVEL, np.isin(self.cells(inputs), self.empty), text)

    @property
    def exported_names(self) -> list[str]:
        if self.width <= MOST_EXPORTED:
            return self.names
        numbers = self.numbers.names if self.numbers else []
        return [f"{self.title}: {name}" for name in self.categorical + numbers]

    def exported(self, inputs: Inputs) -> list[Array]:
        """A wide one gives its ingredients."""
        if self.width > MOST_EXPORTED:
            numbers = self.numbers.exported(inputs) if self.numbers else []
            return [level_column(name, inputs) for name in self.categorical] + numbers
        values = np.zeros((len(inputs), self.width), float if self.numbers else np.int8)
        if self.width:
            self.block(inputs).write(values)
        return list(values.T)
