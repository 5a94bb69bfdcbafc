"""One pass over a table, from its cells to arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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


def _counts(table: Table, batch: Batch, name: str) -> Array:
    counts = table.numbers(batch, [name])[:, 0]
    wrong = ~((counts >= 0) & (counts == np.round(counts)) & (counts <= limits.OBSERVATIONS))
    if wrong.any():
        problem = (
            f"is not a count. Write a whole number from 0 to {limits.OBSERVATIONS:,} or, for "
            f"sampling weights, set {setting('weight')} instead of {setting('count')}."
        )
        table.refuse(batch, int(wrong.argmax()), name, problem)
    return counts.astype(np.int64)


def _weights(table: Table, batch: Batch, name: str) -> Array:
    weights = table.numbers(batch, [name])[:, 0]
    if (wrong := ~(weights >= 0)).any():
        table.refuse(
            batch, int(wrong.argmax()), name, "is not a weight. Write a number, 0 or more."
        )
    return weights


def scan_table(
    table: Table,
    roles: Roles,
    keep_case: Sequence[bool] | None = None,
    units: Sequence[str | None] | None = None,
    cutoff: Cutoff | None = None,
) -> Scan:
    """For a test file, `keep_case` and `units` say how the training file was written."""
    coders = {name: Coder() for name in [*roles.categorical, roles.label] if name}
    keys = {name: Key() for name in [roles.id, roles.group, *roles.keys] if name}
    numbers, counts, weights = [], [], []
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
            counts.append(_counts(table, batch, roles.count))
        if roles.weight:
            weights.append(_weights(table, batch, roles.weight))
        if cutoff:
            cutoff.add(batch)
    if keep_case is None:
        keep_case = [case_matters(table, name, coders[name]) for name in roles.categorical]
    categories = [coders[name] for name in roles.categorical]
    columns = gather(np.concatenate(numbers), categories, keep_case)
    labels, levels = coders[roles.label].finish() if roles.label else (np.empty(0), [])
    rows = Observations(
        np.arange(1, len(columns) + 1, dtype=np.int32),
        labels,
        columns,
        count=np.concatenate(counts) if counts else None,
        weight=np.concatenate(weights) if weights else None,
    )
    if rows.total() > limits.OBSERVATIONS:
        raise InputError(
            f"{table.path}: the counts add up to more than the limit of {limits.OBSERVATIONS:,}."
        )
    return Scan(rows, levels, keys)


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
    return Scan(replace(scan.rows, label=labels.rows.label), labels.label_levels, scan.keys), name
