"""The polynomial feature map: x₁, x₂, x₁², x₁x₂, x₂², x₁³, …"""

from collections import Counter
from collections.abc import Collection, Sequence
from math import comb
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from logitflow import limits
from logitflow.core import arrays
from logitflow.core.arrays import Array
from logitflow.errors import InputError
from logitflow.runtime import parallel_map


def count_terms(columns: int, degree: int, linear: int = 0) -> int:
    """`linear` of the columns are never raised to a power above 1."""
    free = columns - linear
    ways = (comb(linear, k) * comb(free + degree - k, free) for k in range(min(linear, degree) + 1))
    return sum(ways) - 1


def factors(columns: int, degree: int, linear: Collection[int] = ()) -> list[tuple[int, ...]]:
    """Each term as the columns that it multiplies, in the map's order: (0, 0, 1) is x₁²x₂."""
    terms: list[tuple[int, ...]] = []
    last: list[tuple[int, ...]] = [(column,) for column in range(columns)]
    for _ in range(degree - 1):
        terms += last
        last = [
            (*term, column)
            for term in last
            for column in range(term[-1] + (term[-1] in linear), columns)
        ]
    return terms + last


def term_names(columns: Sequence[str], degree: int, linear: Collection[int] = ()) -> list[str]:
    """Names such as `a`, `a^2` and `a^2*b`, in the map's order."""
    return [
        "*".join(columns[at] + f"^{power}" * (power > 1) for at, power in powers.items())
        for powers in map(Counter, factors(len(columns), degree, linear))
    ]


def monomials(raw: Array, degree: int, linear: Collection[int] = ()) -> Array:
    """The map of one block of rows."""
    if degree == 1:
        return raw
    columns = raw.shape[1]
    terms = np.empty((count_terms(columns, degree, len(linear)), len(raw)))  # rows fill faster
    terms[:columns] = raw.T
    # starts[j]: where the last degree's terms without any column before j begin.
    starts, end = list(range(columns + 1)), columns
    with np.errstate(over="ignore", invalid="ignore"):  # callers check the result
        for _ in range(degree - 1):
            for column in range(columns):
                others = terms[starts[column + (column in linear)] : starts[-1]]
                np.multiply(others, terms[column], out=terms[end : end + len(others)])
                starts[column] = end
                end += len(others)
            starts[-1] = end
    return terms.T


def map_features(raw: ArrayLike, degree: int = 1) -> Array:
    """Every monomial of the columns up to `degree`, lowest degree first, without the constant."""
    if not isinstance(degree, Integral) or degree < 1:
        raise InputError(f"degree must be a whole number, 1 or more, but is {degree!r}")
    matrix = arrays.as_matrix(raw, "raw")
    terms = count_terms(matrix.shape[1], degree)
    limits.check_feature_matrix(len(matrix), terms)
    arrays.require_finite(matrix, "raw")
    X = np.empty((len(matrix), terms))

    def fill(rows: slice) -> None:
        X[rows] = block = monomials(matrix[rows], degree)
        if not np.isfinite(block).all():
            raise InputError(f"raw is too large for degree {degree}: a term overflows. Rescale it")

    parallel_map(fill, arrays.row_blocks(X))
    return X
