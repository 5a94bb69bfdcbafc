"""Dealing the rows into folds, and what each fold learns before any fit."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.array_file import load_arrays, save_arrays
from logitflow.data.observations import Observations
from logitflow.data.splits import smallest_class, split
from logitflow.names import counted
from logitflow.terms.encoder import Encoder


@dataclass(frozen=True)
class FoldPlan:
    """folds.json: the same for every λ."""

    note: str | None
    encoders: list[Encoder]  # each learned from its fold's training rows alone


@dataclass(frozen=True)
class FoldFits:
    """With the plan's encoders, these give any row's out-of-fold log odds at one λ. They take no
    more room for more rows."""

    thetas: list[Array]
    thresholds: list[float]

    def save(self, path: Path) -> None:
        thetas = {f"theta_{fold}": theta for fold, theta in enumerate(self.thetas)}
        save_arrays(path, thresholds=np.array(self.thresholds), **thetas)

    @classmethod
    def load(cls, path: Path | str) -> "FoldFits":
        arrays = load_arrays(path)
        thresholds = arrays.pop("thresholds").tolist()
        return cls(list(arrays.values()), thresholds)


def make_folds(rows: Observations, wanted: int, seed: int) -> tuple[Array, str | None]:
    """folds x rows of held-out counts, and a note if there are fewer folds than wanted."""
    smallest = smallest_class(rows)
    size = (
        "For training, the smaller class has only "
        f"{counted(smallest, 'row' if rows.group is None else 'group')}"
    )
    if smallest >= 2:
        folds = min(wanted, smallest)
        held_out = split(rows, [1 / folds] * folds, seed)
        counts = held_out.sum(axis=0, dtype=held_out.dtype)
        trainable = all(
            (counts > held)[rows.label == side].any() for held in held_out for side in (0, 1)
        )
        if trainable and held_out.any(axis=1).all():
            note = f"{size}, so cross-validation uses {folds} folds, not {wanted}."
            return held_out, note if folds < wanted else None
    note = f"{size}, too few to cross-validate. Add rows, or set `folds: 0`."
    return np.empty((0, len(rows)), np.uint8), note


def without(rows: Observations, held_out: Array) -> Observations:
    """A fold's training rows. The others stay in place with a count of 0, so nothing is copied."""
    return replace(rows, count=rows.row_counts() - held_out)
