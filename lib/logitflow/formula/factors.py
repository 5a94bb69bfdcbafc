"""A formula as data: a sum of terms, each a product of factors."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from logitflow.core.arrays import Array

MOST_DEGREE = 100  # of `poly`, and the degrees of freedom of `spline`

Function = Literal["log", "sqrt"]


@dataclass(frozen=True)
class Factor:
    """`a`, `log(a)`, `poly(a, 2)` or `spline(log(a), 4)`."""

    column: str
    function: Function | None = None
    basis: Literal["poly", "spline"] | None = None
    width: int = 1  # of the basis

    @property
    def inner(self) -> str:
        return f"{self.function}({self.column})" if self.function else self.column

    @property
    def name(self) -> str:
        return f"{self.basis}({self.inner}, {self.width})" if self.basis else self.inner

    @property
    def need(self) -> str:
        """What the function asks of its column."""
        return (
            f"{self.inner} needs a value {'above 0' if self.function == 'log' else 'of 0 or more'}"
        )

    def undefined(self, values: Array) -> Array:
        """Where the function has no value. A gap is not such a place."""
        return values <= 0 if self.function == "log" else values < 0

    def applied(self, values: Array) -> Array:
        """The function's values, with NaN where it has none."""
        if not self.function:
            return values
        values = np.where(self.undefined(values), np.nan, values)
        return np.log(values) if self.function == "log" else np.sqrt(values)

    def undone(self, value: float) -> float:
        """The column's value at which the function has this one."""
        if not self.function:
            return value
        with np.errstate(over="ignore"):
            return float(np.exp(value) if self.function == "log" else np.square(value))


@dataclass(frozen=True)
class AsCategory(Factor):
    """`factor(a)`. It is not `a`, so that `. - a + factor(a)` means what it does in R."""


FormulaTerm = tuple[Factor, ...]


def term_name(term: FormulaTerm) -> str:
    return ":".join(factor.name for factor in term)
