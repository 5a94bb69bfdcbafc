"""The feature matrix on disk."""

from typing import IO

import numpy as np

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.data.array_file import append_blocks
from logitflow.data.columns import Columns
from logitflow.data.encoder import Encoder
from logitflow.errors import InputError


def append_features(file: IO[bytes], encoder: Encoder, columns: Columns) -> None:
    def block(rows: slice) -> Array:
        X = encoder.transform(columns[rows])
        if X.size and not max(X.max(), -X.min()) <= limits.MAGNITUDE:
            term = encoder.terms[1 + np.argwhere(~(np.abs(X) <= limits.MAGNITUDE))[0, 1]]
            raise InputError(
                f"the term `{term}` exceeds {limits.MAGNITUDE:g}. Set `standardize: true` or "
                "lower `degree`."
            )
        return X

    append_blocks(file, (len(columns), encoder.width), np.dtype(float), block)
