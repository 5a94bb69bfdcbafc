"""The feature matrix on disk."""

from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from logitflow import limits
from logitflow.core.arrays import BLOCK_CELLS, Array
from logitflow.data.columns import Columns
from logitflow.data.encoder import Encoder
from logitflow.errors import InputError
from logitflow.runtime import slices, tick


def write_features(path: Path, encoder: Encoder, columns: Columns) -> None:
    """A .npy file, made a block of rows at a time, so that it need not fit in memory."""

    def block(rows: slice) -> Array:
        X = encoder.transform(columns[rows])
        if X.size and not max(X.max(), -X.min()) <= limits.MAGNITUDE:
            term = encoder.terms[1 + np.argwhere(~(np.abs(X) <= limits.MAGNITUDE))[0, 1]]
            raise InputError(
                f"the term `{term}` exceeds {limits.MAGNITUDE:g}. Set `standardize: true` or "
                "lower `degree`."
            )
        return X

    header = {"descr": "<f8", "fortran_order": False, "shape": (len(columns), encoder.width)}
    with path.open("wb") as file:
        npy.write_array_header_1_0(file, header)
        for rows in slices(len(columns), BLOCK_CELLS // 4 // max(1, encoder.width)):
            tick()
            file.write(np.asarray(block(rows), "<f8").tobytes())
