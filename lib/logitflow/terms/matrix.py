"""The dense terms' columns on disk. Categories need none: the rows hold their codes."""

from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from logitflow.core.arrays import BLOCK_CELLS
from logitflow.data.columns import Columns
from logitflow.runtime import slices, tick
from logitflow.terms.encoder import Encoder


def write_features(path: Path, encoder: Encoder, columns: Columns) -> None:
    """A .npy file, made a block of rows at a time, so that it need not fit in memory."""

    header = {"descr": "<f8", "fortran_order": False, "shape": (len(columns), encoder.dense_width)}
    with path.open("wb") as file:
        npy.write_array_header_1_0(file, header)
        for rows in slices(len(columns), BLOCK_CELLS // 4 // max(1, encoder.dense_width)):
            tick()
            file.write(np.asarray(encoder.dense_values(columns[rows]), "<f8").tobytes())
