"""One pass over a table, from its cells to arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.data.columns import Coder, case_matters, gather
from logitflow.data.cutoff import Cutoff
from logitflow.data.keys import Key
from logitflow.data.observations import Observations
from logitflow.data.roles import Roles
from logitflow.data.spec import DataSpec
from logitflow.errors import InputError, setting
from logitflow.names import counted
from logitflow.tables.source import Batch
from logitflow.tables.table import Table, open_table


@dataclass(frozen=True)
class Scan:
    """One file, read. Its labels are still codes of `label_levels`."""

    rows: Observations
    label_levels: list[str]
    keys: dict[str, Key]  # the id, the group, and the columns that may prove to be either
    successes: Array | None = None  # with `trials`; the labels are then each row's commoner outcome
    spellings: dict[str, list[str]] = field(default_factory=dict)  # each category's odd ones


def _are_whole(values: Array, most: Array | int = limits.OBSERVATIONS) -> Array:
    return (values >= 0) & (values == np.round(values)) & (values <= most)


def read_counts(table: Table, batch: Batch, name: str) -> Array:
    counts = table.numbers(batch, [name])[:, 0]
    if (wrong := ~_are_whole(counts)).any():
        problem = (
            f"is not a count. Write a whole number from 0 to {limits.OBSERVATIONS:,} or, for "
            f"sampling weights, set {setting('weight')} instead of {setting('count')}."
        )
        table.refuse(batch, int(wrong.argmax()), name, problem)
    return counts.astype(np.int64)


def read_weights(table: Table, batch: Batch, name: str) -> Array:
    weights = table.numbers(batch, [name])[:, 0]
    if (wrong := ~(weights >= 0)).any():
        table.refuse(
            batch, int(wrong.argmax()), name, "is not a weight. Write a number, 0 or more."
        )
    return weights


def read_trials(table: Table, batch: Batch, label: str, name: str) -> tuple[Array, Array]:
    """Each row's successes, which are NaN where the label is empty, and its trials."""
    successes, trials = table.numbers(batch, [label, name]).T
    unlabelled = np.isnan(successes)
    trials = np.where(unlabelled & np.isnan(trials), 1.0, trials)
    if (wrong := ~_are_whole(trials)).any():
        problem = (
            f"is not a number of trials. Write a whole number from 0 to {limits.OBSERVATIONS:,}."
        )
        table.refuse(batch, int(wrong.argmax()), name, problem)
    if (wrong := ~(unlabelled | _are_whole(successes, trials))).any():
        at = int(wrong.argmax())
        problem = (
            f"is not a number of successes. Write a whole number from 0 to the row's `{name}`, "
            f"which is {trials[at]:,.0f} and must count successes and failures together."
        )
        if 0 < successes[at] < 1:
            problem += f" If it is a proportion, multiply it by `{name}`."
        table.refuse(batch, at, label, problem)
    return successes, trials.astype(np.int64)


def _offsets(table: Table, batch: Batch, name: str) -> Array:
    offsets = table.numbers(batch, [name])[:, 0]
    if (wrong := ~(np.abs(offsets) <= limits.OFFSET)).any():
        problem = (
            f"is not an offset. That is added to the log odds, so write a number from "
            f"-{limits.OFFSET} to {limits.OFFSET}: for an exposure, its logarithm."
        )
        table.refuse(batch, int(wrong.argmax()), name, problem)
    return offsets


def scan_table(
    table: Table,
    roles: Roles,
    keep_case: Sequence[bool] | None = None,
    units: Sequence[str | None] | None = None,
    cutoff: Cutoff | None = None,
) -> Scan:
    """For a test file, `keep_case` and `units` say how the training file was written."""
    label = None if roles.trials else roles.label
    coders = {name: Coder() for name in [*roles.categorical, label] if name}
    keys = {name: Key() for name in [roles.id, roles.group, *roles.keys] if name}
    numbers, counts, weights, offsets, outcomes = [], [], [], [], []
    table.expect_numbers(roles.numeric, units)
    for batch in table.batches():
        numbers.append(table.numbers(batch, roles.numeric))
        for name, coder in coders.items():
            coder.add(table.column(batch, name))
            if len(coder) > limits.LEVELS:
                raise InputError(
                    f"{table.path}: column `{name}` has more than the limit of {limits.LEVELS:,} "
                    f"different values. Leave it out with {setting('exclude')} or, if it was "
                    f"taken for the label, set {setting('label')}."
                )
        for name, key in keys.items():
            key.parts.append(table.column(batch, name))
        if roles.count:
            counts.append(read_counts(table, batch, roles.count))
        if roles.weight:
            weights.append(read_weights(table, batch, roles.weight))
        if roles.offset:
            offsets.append(_offsets(table, batch, roles.offset))
        if roles.trials and roles.label:
            outcomes.append(read_trials(table, batch, roles.label, roles.trials))
        if cutoff:
            cutoff.add(batch)
    if keep_case is None:
        keep_case = [case_matters(table, name, coders[name]) for name in roles.categorical]
    categories = [coders[name] for name in roles.categorical]
    columns = gather(np.concatenate(numbers), categories, keep_case)
    labels, levels = coders[label].finish() if label else (np.empty(0), [])
    count, successes = np.concatenate(counts) if counts else None, None
    if outcomes:
        successes, trials = (np.concatenate(each) for each in zip(*outcomes, strict=True))
        labels, levels = (2 * successes > trials).astype(np.uint8), ["0", "1"]
        repeats = 1 if count is None else count
        count, successes = trials * repeats, successes * repeats
    rows = Observations(
        np.arange(1, len(columns) + 1, dtype=np.int32),
        labels,
        columns,
        count=count,
        weight=np.concatenate(weights) if weights else None,
        offset=np.concatenate(offsets) if offsets else None,
    )
    if count is not None and count.sum(dtype=float) > limits.OBSERVATIONS:
        raise InputError(
            f"{table.path}: the counts add up to more than the limit of {limits.OBSERVATIONS:,}."
        )
    spellings = {name: coders[name].odd_spellings() for name in roles.categorical}
    return Scan(rows, levels, keys, successes, spellings)


def with_labels_from_file(scan: Scan, own_id: str | None, spec: DataSpec) -> tuple[Scan, str]:
    """The scan with its labels, and the name of their column."""
    path = str(spec.label_file)
    table = open_table(path)
    table.require_rows()
    if len(table.columns) > 1 and not spec.label:
        raise InputError(f"{path} has {len(table.columns)} columns. Name the labels' with `label`.")
    if not table.has_header and len(table.columns) == 1:
        table.rename([spec.label or "label"])
    name = table.find(spec.label or table.columns[0], "`label`")
    id_name = table.find(own_id, "`id`") if own_id and table.has(own_id) else None
    labels = scan_table(table, Roles(name, id=id_name))
    if len(labels.rows) != len(scan.rows):
        raise InputError(
            f"{path} has {counted(len(labels.rows), 'label')}, but {spec.path} has "
            f"{counted(len(scan.rows), 'row')}. They must match one to one."
        )
    if id_name and own_id:
        pairs = zip(labels.keys[id_name].text(), scan.keys[own_id].text(), strict=True)
        if row := next((row for row, (theirs, ours) in enumerate(pairs, 1) if theirs != ours), 0):
            raise InputError(
                f"{path} and {spec.path} differ in `{id_name}` at data row {row}. "
                "Sort both the same way."
            )
    rows = replace(scan.rows, label=labels.rows.label)
    return replace(scan, rows=rows, label_levels=labels.label_levels), name
