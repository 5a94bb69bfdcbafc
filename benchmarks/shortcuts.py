"""What each shortcut around Newton's method saves: the time without it, over the time with it."""

import math
import timeit
from collections.abc import Sequence
from unittest.mock import patch

import numpy as np

from logitflow import fit_path
from logitflow.core.arrays import Array
from logitflow.solvers.mixing import Mix
from measure import heading, row
from shapes import SHAPES
from solvers import ACCURACY, PATH


def _unmixed(thetas: Sequence[Array], gradients: Sequence[Array], _: object) -> Mix:
    return Mix(np.zeros(len(thetas[-1])), gradients[-1])


# Each with a shape and the λ that it is for, and the name and value that turn it off.
SHORTCUTS: dict[str, tuple[str, list[float], str, object]] = {
    "reusing H": ("20,000 × 500", [1], "solvers.hessians.TROUBLED", 0),
    "rescaling it": ("20,000 × 500", [1], "solvers.hessians.MOVED", math.inf),
    "mixing the last points": ("200,000 × 100 correlated", [1], "solvers.hessians.mix", _unmixed),
    "H from a sample": ("200,000 × 100 correlated", [1], "core.sampling.ROWS_PER_TERM", 10**9),
    "H in single precision": ("20,000 × 500", [1], "core.curvature.SINGLE_TERMS", math.inf),
    "a longer first step": ("5,000 × 50", [1], "solvers.hessians.LONGEST_FIRST_STEP", 1),
    "a start from a few rows": ("200,000 × 50, 1% positive", [1], "solvers.starts.LARGE", math.inf),
    "extrapolating a path": ("20,000 × 500", PATH, "solvers.starts.mix", _unmixed),
    "one matrix for small data": ("118 × 27 polynomial", [1], "core.design.SMALL_CELLS", 0),
}


def _seconds(X: Array, y: Array, lams: list[float]) -> float:
    timer = timeit.Timer(lambda: fit_path(X, y, lams, tolerance=ACCURACY))
    return min(timer.repeat(max(5, int(0.3 / timer.timeit(1))), 1))


def main() -> None:
    heading("What each shortcut saves", "shortcut", "shape", "λ values", "time without it")
    for name, (shape, lams, target, off) in SHORTCUTS.items():
        X, y = SHAPES[shape]()
        with patch(f"logitflow.{target}", off):
            without = _seconds(X, y, lams)
        row(name, shape, len(lams), f"{without / _seconds(X, y, lams):.2f}×")
