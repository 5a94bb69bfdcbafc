"""What happens to rows that lack a number or a label."""

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.description import Dropped
from logitflow.data.labels import UNLABELLED, Classes
from logitflow.data.observations import Observations
from logitflow.errors import InputError
from logitflow.names import counted, listing

FEW = 0.05  # of the rows; and twice this of a class


def _is_bunched(lost: list[int], sizes: list[int]) -> bool:
    """Does one class lose more than chance (three standard deviations) or than it can spare?"""
    if any(
        gone > max(1, 2 * FEW * size) or 0 < gone == size
        for gone, size in zip(lost, sizes, strict=True)
    ):
        return True
    share = sizes[1] / max(1, sum(sizes))
    spread = (sum(lost) * share * (1 - share)) ** 0.5
    return bool(abs(lost[1] - sum(lost) * share) > 3 * spread + 0.5)


def drop_incomplete(
    rows: Observations, names: list[str], classes: Classes, policy: str | None, path: str
) -> tuple[Observations, list[Dropped], list[str]]:
    """The rows that stay, each reason for which others went, and notes for the reader."""
    reasons: dict[str, Array] = {"no label": rows.label == UNLABELLED}
    if policy != "impute" and (gaps := np.isnan(rows.columns.numbers)).any():
        reasons |= {
            f"no number in `{names[at]}`": gaps[:, at] for at in np.flatnonzero(gaps.any(axis=0))
        }
    multipliers = {"a count of 0": rows.count, "a weight of 0": rows.weight}
    empty = {reason: each == 0 for reason, each in multipliers.items() if each is not None}
    gone, dropped = np.zeros(len(rows), bool), []
    for reason, affected in (empty | reasons).items():
        if affected.any() and len(new := np.unique(rows.row[affected & ~gone])):
            dropped.append(Dropped(reason, len(new), new[:10].tolist()))
            gone |= affected
    if not dropped:
        return rows, [], []

    counting = ~np.any([np.zeros(len(rows), bool), *empty.values()], axis=0)
    members = [counting & (rows.label == side) for side in (0, 1)]
    lost, sizes = (
        [rows.total(gone & each) for each in members],
        [rows.total(each) for each in members],
    )
    why = listing(f"{counted(each.rows, 'row')} with {each.reason}" for each in dropped)
    by_class = (
        f"{lost[1]:,} of {sizes[1]:,} in `{classes.positive}`, "
        f"{lost[0]:,} of {sizes[0]:,} in `{classes.negative}`"
    )
    bunched = _is_bunched(lost, sizes)
    if policy is None and (bunched or rows.total(gone & counting) > max(1, FEW * rows.total())):
        raise InputError(
            f"{path} has {why} (first: data row {dropped[0].first_rows[0]}; "
            f"{by_class}). Dropping "
            "them unasked could bias the model. Set `missing: impute` or `missing: drop`, or "
            "`exclude` the column."
        )
    if any(0 < gone_here == size for gone_here, size in zip(lost, sizes, strict=True)):
        raise InputError(
            f"{path}: dropping {why} would leave one class only ({by_class}). `exclude` the column."
        )
    notes = [f"Dropped from {path}: {why}."]
    if bunched:
        notes.append(
            f"The dropped rows are bunched in one class ({by_class}), which biases the model."
        )
    return rows[~gone], dropped, notes
