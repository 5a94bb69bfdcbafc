"""Which rows must stay together in a fold: those of one subject, and copies of one row."""

from collections.abc import Mapping

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.observations import Observations
from logitflow.data.repeats import has_copies, twins
from logitflow.errors import setting
from logitflow.names import counted

LARGEST = 0.2  # of the rows: a larger group would not fit in one of five folds


def as_groups(codes: Array) -> Array:
    """A row without a value is a group of its own."""
    if not (blank := codes < 0).any():
        return codes
    return np.where(blank, int(codes.max()) + np.cumsum(blank), codes)


def count_groups(groups: Array) -> int:
    return int(np.count_nonzero(np.bincount(groups)))


def _joined(first: Array, second: Array) -> Array | None:
    """Groups that respect both, or None if these would chain most rows together."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and seldom needed

    offset = int(first.max()) + 1
    nodes = offset + int(second.max()) + 1
    links = coo_array((np.ones(len(first)), (first, second + np.int64(offset))), (nodes, nodes))
    joined: Array = csgraph.connected_components(links, directed=False)[1][first]
    largest = max(LARGEST * len(first), np.bincount(first).max())
    return joined if np.bincount(joined).max() <= largest else None


def find_groups(
    rows: Observations, subjects: Mapping[str, Array]
) -> tuple[Array | None, list[str]]:
    """`subjects` has the codes of each column that names them, the most important first."""
    groupings = {f"with the same `{name}`": as_groups(codes) for name, codes in subjects.items()}
    same = twins(rows) if rows.count is None and has_copies(rows) else None  # see whole_rows.py
    if same is not None:
        groupings["that are copies"] = same
    groups, notes = None, []
    for which, grouping in groupings.items():
        joined = grouping if groups is None else _joined(groups, grouping)
        if joined is None:
            notes.append(
                f"Rows {which} may be in different folds, since the groups cut across them. "
                f"{setting('group')} chooses the column whose rows stay together."
            )
            continue
        if groups is not None and count_groups(joined) == count_groups(groups):
            continue
        if grouping is same:
            notes.append(
                f"Rows repeat beyond chance: {counted(len(rows) - same.max() - 1, 'row')} of "
                f"{len(rows):,} are copies of another. Copies stay in one fold, as a group. If "
                "they were pasted by mistake, remove them."
            )
        groups = joined
    return groups, notes
