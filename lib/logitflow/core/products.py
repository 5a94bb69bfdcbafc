"""A matrix-vector product that survives cancellation.

The terms of a raw polynomial can be 1e10 times their sum, which a plain product then knows to six
digits. Splitting both factors so that their leading parts multiply and add without rounding gains
about 20 bits, with ordinary BLAS (the error-free splitting of Ozaki, Ogita, Oishi and Rump).
"""

import numpy as np

from logitflow.core.arrays import Array


def _leading_part(values: Array, bound: Array | float, bits: int) -> Array:
    """Round to `bits` bits below the power of two above `bound`."""
    shift = np.ldexp(1.5, np.frexp(bound)[1] + 52 - bits)
    leading = values + shift
    leading -= shift
    return leading


def precise_product(matrix: Array, vector: Array, offset: float = 0.0) -> Array:
    """matrix @ vector + offset."""
    bits = (52 - len(vector).bit_length()) // 2
    mantissas, exponents = np.frexp(vector)
    # Powers of two move each entry's size into the matrix exactly.
    terms = matrix * np.ldexp((mantissas != 0).astype(float), exponents)
    largest = np.abs(terms).max(axis=1, keepdims=True, initial=0.0)
    leading_terms = _leading_part(terms, largest, bits)
    leading_mantissas = _leading_part(mantissas, 0.5, bits)
    terms -= leading_terms
    remainder = terms @ mantissas + leading_terms @ (mantissas - leading_mantissas)
    return (leading_terms @ leading_mantissas + offset) + remainder
