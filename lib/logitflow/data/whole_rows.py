"""Rows that stand for several observations, and must stay whole.

Were such a row shared out among the folds, a model could score well by remembering it, and then
fail on new ones. That holds for a row of trials, and for a count on values that would not repeat by
chance. A table of frequencies has every kind of row there is, so its counts are shared out.
"""

from dataclasses import replace

import numpy as np

from logitflow.data.observations import Observations
from logitflow.data.repeats import has_copies, twins
from logitflow.data.spec import OFF, DataSpec
from logitflow.data.splits import smallest_class
from logitflow.errors import setting

FEWEST_ROWS = 10  # with each outcome; folds of fewer could not spare a whole row


def _whole(rows: Observations, spec: DataSpec, are_copies: bool) -> Observations:
    # A sampling weight says that the row was drawn as one, so the errors take it as one too.
    is_drawn = bool(spec.trials) and rows.weight is not None
    group = twins(rows) if are_copies else rows.row - 1
    return replace(rows, group=group, is_kept_whole=not is_drawn)


def kept_whole_like(train: Observations, test: Observations, spec: DataSpec) -> Observations:
    if train.group is None or test.group is not None or test.count is None:
        return test
    return _whole(test, spec, not spec.trials)


def kept_whole(rows: Observations, spec: DataSpec) -> tuple[Observations, list[str]]:
    """The rows, which are `by_outcome`, and a note for the reader."""
    if rows.count is None or spec.group == OFF or rows.group is not None:
        return rows, []
    are_copies = has_copies(rows)
    if not are_copies and not (spec.trials and rows.total() > len(np.unique(rows.row))):
        return rows, []
    whole = _whole(rows, spec, are_copies)
    if not are_copies and smallest_class(whole) < FEWEST_ROWS:
        return rows, [
            f"Fewer than {FEWEST_ROWS} rows have one of the outcomes, so each row's trials are "
            "shared out among the folds. Held-out scores are for more trials of these same rows."
        ]
    parts = "trials" if spec.trials else "observations"
    note = f"Each row's {parts} stay in one fold, so held-out scores are for new rows. "
    if not whole.is_kept_whole:
        return whole, [f"{note}With sampling weights, standard errors take each row as one draw."]
    return whole, [
        f"{note}Standard errors take the {parts} to be independent; if they are not, name a "
        f"column that tells the rows apart as {setting('group')}."
    ]
