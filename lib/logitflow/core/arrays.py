"""Accept the arrays that NumPy and pandas users pass, without copying or changing them."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from logitflow import limits
from logitflow.errors import InputError
from logitflow.runtime import slices

Array = NDArray[Any]
EPSILON = float(np.finfo(float).eps)
BLOCK_CELLS = 1 << 19  # 4 MB of X: still in the cache when it is used a second time
RUN = 1 << 16  # rows at a time, for work on arrays with one number a row
SUSPICIOUS_SQUARE = 1e270  # a mean of cells whose square is below this hides none past the limit


def row_blocks(X: Array) -> list[slice]:
    """The fixed blocks of rows that every pass over X works in."""
    return slices(len(X), BLOCK_CELLS // (X.shape[1] + 8))


def take_rows(X: Array, positions: Array) -> Array:
    """`take` is faster than indexing, but would first copy all of an X in column order."""
    return X.take(positions, axis=0) if X.flags.c_contiguous else X[positions]


def _as_numbers(values: ArrayLike, name: str) -> Array:
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries: drop or fill them first")
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers, none missing: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers, not {array.dtype.name}")
    return array


def as_matrix(values: ArrayLike, name: str = "X") -> Array:
    """A 2-D array in its own type and order. `require_finite` checks the values."""
    array = _as_numbers(values, name)
    if array.ndim != 2:
        raise InputError(
            f"{name} must have 2 dimensions (rows, columns), but has shape {array.shape}. "
            "For one column use reshape(-1, 1); for one row, reshape(1, -1)"
        )
    return array


def _refuse(name: str, row: int, column: int, value: float) -> NoReturn:
    raise InputError(
        f"{name}[{row}, {column}] is {'NaN' if np.isnan(value) else value}: "
        f"values must be finite and at most {limits.MAGNITUDE:g} in size"
    )


def as_sparse(values: Any) -> Any:
    """Any of SciPy's sparse matrices, in rows, and with its values checked."""
    from scipy import sparse  # slow to load, and scoring a saved model does without it

    if values.ndim != 2:
        as_matrix(values.toarray())
    matrix = sparse.csr_array(values)
    data = _as_numbers(matrix.data, "X")
    if len(data) and not max(float(data.max()), -float(data.min())) <= limits.MAGNITUDE:
        at = int(np.argmin(np.abs(data) <= limits.MAGNITUDE))
        _refuse("X", int(matrix.tocoo().row[at]), matrix.indices[at], data[at])
    if not matrix.has_canonical_format:  # a cell that is stored twice is the sum of the two
        matrix = matrix.astype(float, copy=True)
        matrix.sum_duplicates()
    return matrix


def require_finite(X: Array, name: str = "X") -> None:
    """Name the first cell that is NaN, infinite or too large to square."""
    for rows in row_blocks(X):
        usable = np.abs(X[rows], dtype=float) <= limits.MAGNITUDE
        if not usable.all():
            row, column = np.argwhere(~usable)[0]
            _refuse(name, rows.start + row, column, X[rows][row, column])


def as_vector(values: ArrayLike, length: int | None, name: str) -> Array:
    array = _as_numbers(values, name)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1 or length not in (None, len(array)):
        wanted = "one dimension" if length is None else f"{length} entries"
        raise InputError(f"{name} must have {wanted}, but has shape {array.shape}")
    return array


def as_theta(values: ArrayLike, columns: int) -> Array:
    name = "theta (the intercept, then one entry for each column of X, which needs no ones)"
    theta = as_vector(values, columns + 1, name).astype(float)
    if not np.isfinite(theta).all():
        raise InputError("theta must be finite, without NaN")
    return theta


def as_labels(values: ArrayLike, length: int | None, name: str = "y") -> Array:
    """True for the positive rows, from 0/1, -1/+1 or booleans."""
    labels = as_vector(values, length, name)
    positive = labels == 1
    negatives = len(labels) - np.count_nonzero(positive)
    if np.count_nonzero(labels == 0) != negatives and np.count_nonzero(labels == -1) != negatives:
        found = ", ".join(f"{value:g}" for value in np.unique(labels)[:6])
        raise InputError(f"the labels in {name} must be 0/1, -1/+1 or booleans, but are {found}")
    return positive


def as_weights(values: ArrayLike | None, length: int) -> Array | None:
    if values is None:
        return None
    weights = as_vector(values, length, "weights").astype(float, copy=False)
    if not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise InputError("weights must be finite and at least 0, without NaN, and not all 0")
    return weights


def as_offset(values: ArrayLike | None, length: int) -> Array | None:
    if values is None:
        return None
    offset = as_vector(values, length, "offset").astype(float, copy=False)
    require_finite(offset[:, None], "offset")
    return offset


def as_penalty(lam: float) -> float:
    value = _as_numbers(lam, "lam")
    if value.ndim or not 0 <= float(value) < np.inf:
        raise InputError(f"lam must be one finite number, 0 or more, but is {lam}")
    return float(value)


def as_l1_ratio(l1_ratio: float) -> float:
    value = _as_numbers(l1_ratio, "l1_ratio")
    if value.ndim or not 0 <= float(value) <= 1:
        raise InputError(f"l1_ratio must be one number from 0 to 1, but is {l1_ratio}")
    return float(value)
