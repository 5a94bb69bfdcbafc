"""Rows whose label counts successes. Each becomes a row of successes and a row of failures."""

from dataclasses import replace

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.column_names import names_trials
from logitflow.data.labels import UNLABELLED, Classes, Labelling
from logitflow.data.observations import Observations
from logitflow.data.roles import Roles
from logitflow.data.scanning import Scan
from logitflow.data.spec import DataSpec
from logitflow.errors import InputError, setting


def trial_labelling(column: str, spec: DataSpec) -> Labelling:
    positive = str(spec.class_names.get("positive", column))
    negative = str(spec.class_names.get("negative", f"not {column}"))
    return Labelling(Classes(column, "1", "0", positive, negative), ["1"], ["0"], False)


def by_outcome(rows: Observations, successes: Array | None) -> Observations:
    """`rows.count` has the trials, and `successes` is NaN where the label is empty."""
    if successes is None:
        return rows
    assert rows.count is not None
    wins = np.nan_to_num(successes).astype(np.int64)
    counts = np.column_stack([wins, rows.count - wins])
    # A row of no trials stays for now, to be reported with the others that are dropped.
    at, failed = np.nonzero(np.column_stack([wins > 0, (wins < rows.count) | (wins == 0)]))
    label = np.where(np.isnan(successes[at]), UNLABELLED, 1 - failed).astype(np.int8)
    return replace(rows[at], label=label, count=counts[at, failed])


def ask_about_trials(label: str, scan: Scan, roles: Roles, spec: DataSpec) -> None:
    """A label of many whole numbers may count successes, if another column bounds it: one that is
    named like trials, or that the label reaches."""
    values = np.array([float(each) if each.isdecimal() else np.nan for each in scan.label_levels])
    if np.count_nonzero(values >= 0) <= 2 or spec.positive is not None or spec.label_file:
        return
    successes = values[scan.rows.label]
    known = successes >= 0
    columns = dict(zip(roles.numeric, scan.rows.columns.numbers.T, strict=True))
    if roles.count and scan.rows.count is not None:
        columns[roles.count] = scan.rows.count
    for name in sorted(columns, key=names_trials, reverse=True):
        trials = columns[name][known]
        failures = trials - successes[known]
        is_bound = ((failures >= 0) & (failures % 1 == 0)).all() and failures.any()
        if is_bound and (names_trials(name) or (failures[trials > 1] == 0).any()):
            instead = f" instead of {setting('count')}" if name == roles.count else ""
            raise InputError(
                f"{spec.path}: the label `{label}` has more than two values, and none exceeds its "
                f"row's `{name}`. Does it count successes? If so, set {setting('trials', name)}"
                f"{instead}. To fit some values against the rest, list them under "
                f"{setting('positive')}."
            )
