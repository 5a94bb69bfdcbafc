"""A matrix-vector product that survives cancellation.

The terms of a raw polynomial can be 1e10 times their sum, which a plain product then knows to six
digits. Splitting both factors so that their leading parts multiply and add without rounding gains
about 20 bits, with ordinary BLAS (the error-free splitting of Ozaki, Ogita, Oishi and Rump).
"""

import numpy as np
from scipy import sparse

from logitflow.core.arrays import Array


def _leading_part(values: Array, bound: Array | float, bits: int) -> Array:
    """Round to `bits` bits below the power of two above `bound`."""
    shift = np.ldexp(1.5, np.frexp(bound)[1] + 52 - bits)
    leading = values + shift
    leading -= shift
    return leading


def _split(matrix: Array | sparse.sparray, scales: Array, bits: int) -> tuple[Array, Array]:
    """The matrix with its columns scaled, as each row's leading bits and the rest."""
    if isinstance(matrix, np.ndarray):
        terms = matrix * scales
        leading = _leading_part(terms, np.abs(terms).max(axis=1, keepdims=True, initial=0.0), bits)
        return leading, terms - leading
    rest = sparse.csr_array(matrix, copy=True)
    rest.data *= scales[rest.indices]
    lengths = np.diff(rest.indptr)
    largest = np.maximum.reduceat(np.abs(rest.data), rest.indptr[:-1][lengths > 0])
    leading = rest.copy()
    leading.data = _leading_part(rest.data, largest.repeat(lengths[lengths > 0]), bits)
    rest.data -= leading.data
    return leading, rest


def precise_product(matrix: Array | sparse.sparray, vector: Array) -> Array:
    """matrix @ vector."""
    bits = (52 - len(vector).bit_length()) // 2
    mantissas, exponents = np.frexp(vector)
    # Powers of two move each entry's size into the matrix exactly.
    leading_terms, rest = _split(matrix, np.ldexp((mantissas != 0).astype(float), exponents), bits)
    leading_mantissas = _leading_part(mantissas, 0.5, bits)
    remainder = rest @ mantissas + leading_terms @ (mantissas - leading_mantissas)
    return leading_terms @ leading_mantissas + remainder
