"""All that is learned from the training rows before a fit: fills, means, scales and levels."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.core.polynomial import count_terms, monomials, term_names
from logitflow.data.columns import Columns
from logitflow.data.description import Description
from logitflow.errors import InputError
from logitflow.names import distinct, fold_case, listing, suggestion
from logitflow.tables.cells import level_key

UNSEEN = -1


@dataclass(frozen=True)
class NumberColumn:
    name: str
    fill: float | None  # stands in for a gap
    mean: float
    scale: float


@dataclass(frozen=True)
class CategoryColumn:
    name: str
    reference: str  # the level without an indicator
    levels: list[str]  # the others, in the order of their terms

    def positions(self, levels: list[str]) -> Array:
        """For each of a file's levels: 0 for the reference, 1, 2, … for the others, or UNSEEN."""
        known = {level_key(level): at for at, level in enumerate([self.reference, *self.levels])}
        return np.array([known.get(level_key(level), UNSEEN) for level in levels], int)


@dataclass(frozen=True)
class Encoder:
    numeric: list[NumberColumn]
    categorical: list[CategoryColumn]
    degree: int

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Encoder":
        numeric = [NumberColumn(**column) for column in saved["numeric"]]
        return cls(
            numeric, [CategoryColumn(**each) for each in saved["categorical"]], saved["degree"]
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @cached_property
    def width(self) -> int:
        indicators = sum(len(column.levels) for column in self.categorical)
        return count_terms(len(self.numeric), self.degree) + indicators

    @cached_property
    def terms(self) -> list[str]:
        """A name for each entry of θ."""
        powers = term_names([column.name for column in self.numeric], self.degree)
        indicators = [
            f"{column.name}={level or '(empty)'}"
            for column in self.categorical
            for level in column.levels
        ]
        return distinct(["intercept", *powers, *indicators])

    @cached_property
    def _moments(self) -> Array:
        rows = [(column.fill, column.mean, column.scale) for column in self.numeric]
        return np.array(rows, float).reshape(-1, 3).T

    def transform(self, columns: Columns) -> Array:
        """A gap without a fill gives NaN, and an unseen level acts as the reference."""
        fills, means, scales = self._moments
        numbers = np.where(np.isnan(columns.numbers), fills, columns.numbers)
        if means.any() or (scales != 1).any():
            numbers = (numbers - means) / scales
        parts = [monomials(numbers, self.degree)]
        for column, codes, levels in zip(
            self.categorical, columns.codes.T, columns.levels, strict=True
        ):
            parts.append(
                column.positions(levels)[codes][:, None] == np.arange(1, len(column.levels) + 1)
            )
        return np.hstack(parts) if len(parts) > 1 else parts[0]


@dataclass(frozen=True)
class Recipe:
    """How to learn an encoder: the same for the full fit and for each fold."""

    numeric: list[str]
    categorical: list[str]
    degree: int
    standardize: bool
    impute: bool
    reference: Mapping[str, Any]

    @classmethod
    def of(cls, data: Description, **settings: Any) -> "Recipe":
        """For the features in a dataset's description."""
        numeric = [each.name for each in data.numeric]
        return cls(numeric, [each.name for each in data.categorical], **settings)

    def check(self, columns: Columns) -> None:
        """Refuse a `reference` that the data does not have."""
        levels_of = {
            fold_case(name): levels
            for name, levels in zip(self.categorical, columns.levels, strict=True)
        }
        for name, level in self.reference.items():
            levels = levels_of.get(fold_case(name))
            if levels is None:
                known = (
                    suggestion(name, self.categorical)
                    if self.categorical
                    else "List it under `categorical`."
                )
                raise InputError(f"`reference`: `{name}` is not a category column. {known}")
            if level_key(str(level)) not in map(level_key, levels):
                raise InputError(
                    f"`reference`: `{name}` has no level `{level}`, only {listing(levels)}."
                )

    def learn(self, columns: Columns, weights: Array | None) -> Encoder:
        """Rows of weight 0 have no influence."""
        numeric = [
            self._number(name, values, weights)
            for name, values in zip(self.numeric, columns.numbers.T, strict=True)
        ]
        references = {
            fold_case(name): level_key(str(level)) for name, level in self.reference.items()
        }
        categorical = []
        for name, codes, levels in zip(
            self.categorical, columns.codes.T, columns.levels, strict=True
        ):
            seen = [levels[code] for code in np.flatnonzero(np.bincount(codes, weights))]
            seen.sort(key=lambda level: level_key(level) != references.get(fold_case(name)))
            categorical.append(CategoryColumn(name, seen[0], seen[1:]))
        encoder = Encoder(numeric, categorical, self.degree)
        limits.check_feature_matrix(len(columns), encoder.width)
        return encoder

    def _number(self, name: str, values: Array, weights: Array | None) -> NumberColumn:
        if not (self.impute or self.standardize):
            return NumberColumn(name, None, 0.0, 1.0)
        total = len(values) if weights is None else weights.sum()
        known = ~np.isnan(values) if weights is None else ~np.isnan(values) & (weights > 0)
        values, weights = values[known], None if weights is None else weights[known]
        if not len(values) or values.min() == values.max():
            mean, scale = float(values[0]) if len(values) else 0.0, 1.0
        else:
            mean = float(np.average(values, weights=weights))
            squares = np.square(values - mean)  # filled gaps lie at the mean, and add 0
            scale = float(
                np.sqrt((squares if weights is None else squares * weights).sum() / total)
            )
        fill = mean if self.impute else None
        return NumberColumn(name, fill, *((mean, scale or 1.0) if self.standardize else (0.0, 1.0)))
