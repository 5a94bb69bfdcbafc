"""Named arrays in one file, memory-mapped to read.

They are written with plain writes, since a full disk kills a process that writes through a map.
"""

from pathlib import Path

import numpy as np

from logitflow.core.arrays import Array


def save_arrays(path: Path, **arrays: Array | None) -> None:
    """An array that is None is left out."""
    import joblib  # slow to load, and the commands do without it

    joblib.dump({name: array for name, array in arrays.items() if array is not None}, path)


def load_arrays(path: Path | str) -> dict[str, Array]:
    import joblib

    return {name: np.asarray(array) for name, array in joblib.load(path, mmap_mode="r").items()}
