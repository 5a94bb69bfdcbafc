"""Large arrays between steps: .npy records one after another in a file, memory-mapped to read.

They are written with plain writes, since a full disk kills a process that writes through a map.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from logitflow.core.arrays import BLOCK_CELLS, Array
from logitflow.runtime import parallel_map, slices


def _aligned(offset: int) -> int:
    return -(-offset // npy.ARRAY_ALIGN) * npy.ARRAY_ALIGN


def append_blocks(
    file: IO[bytes], shape: tuple[int, ...], dtype: np.dtype, block: Callable[[slice], Array]
) -> None:
    """Append an array that is made a block of rows at a time, so it need not fit in memory."""
    header = {"descr": npy.dtype_to_descr(dtype), "fortran_order": False, "shape": shape}
    npy.write_array_header_1_0(file, header)
    file.flush()
    start, width = file.tell(), int(np.prod(shape[1:]))

    def write(rows: slice) -> None:
        data = np.ascontiguousarray(block(rows), dtype).reshape(-1).view(np.uint8)
        offset = start + rows.start * width * dtype.itemsize
        while len(data):
            written = os.pwrite(file.fileno(), data.data, offset)
            data, offset = data[written:], offset + written

    parallel_map(write, slices(shape[0], BLOCK_CELLS // 4 // max(1, width)))
    file.seek(_aligned(start + shape[0] * width * dtype.itemsize))


def append_array(file: IO[bytes], array: Array) -> None:
    append_blocks(file, array.shape, array.dtype, array.__getitem__)


def read_arrays(path: Path) -> list[Array]:
    arrays = []
    with path.open("rb") as file:
        while file.peek(1):
            npy.read_magic(file)
            shape, _, dtype = npy.read_array_header_1_0(file)
            start, size = file.tell(), int(np.prod(shape)) * dtype.itemsize
            mapped = np.memmap(path, dtype, "r", start, shape) if size else np.empty(shape, dtype)
            arrays.append(np.asarray(mapped))
            file.seek(_aligned(start + size))
    return arrays
