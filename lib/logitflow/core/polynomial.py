"""The polynomial feature map: x₁, x₂, x₁², x₁x₂, x₂², x₁³, …"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations_with_replacement
from math import comb
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from logitflow import limits
from logitflow.core import arrays
from logitflow.core.arrays import Array
from logitflow.errors import InputError
from logitflow.runtime import parallel_map


def count_terms(columns: int, degree: int) -> int:
    return comb(columns + degree, degree) - 1


def term_names(columns: Sequence[str], degree: int) -> list[str]:
    """Names such as `a`, `a^2` and `a^2*b`, in the map's order."""
    return [
        "*".join(name if power == 1 else f"{name}^{power}" for name, power in powers.items())
        for total in range(1, degree + 1)
        for powers in map(Counter, combinations_with_replacement(columns, total))
    ]


def monomials(raw: Array, degree: int) -> Array:
    """The map of one block of rows."""
    if degree == 1:
        return raw
    columns = raw.shape[1]
    terms = np.empty((count_terms(columns, degree), len(raw)))  # a term a row: faster to fill
    terms[:columns] = raw.T
    # starts[j]: where the last degree's terms without any column before j begin.
    starts, end = list(range(columns)), columns
    with np.errstate(over="ignore", invalid="ignore"):  # callers check the result
        for _ in range(degree - 1):
            previous_end = end
            for column, start in enumerate(starts):
                factors = terms[start:previous_end]
                np.multiply(factors, terms[column], out=terms[end : end + len(factors)])
                starts[column] = end
                end += len(factors)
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
