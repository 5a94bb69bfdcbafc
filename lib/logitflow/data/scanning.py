"""One pass over a table, from its cells to arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.data.columns import Coder, case_matters, gather
from logitflow.data.observations import Observations
from logitflow.data.roles import Roles
from logitflow.data.spec import DataSpec
from logitflow.errors import InputError
from logitflow.names import counted
from logitflow.tables.source import Batch
from logitflow.tables.table import Table, open_table


@dataclass
class Scan:
    """One file, read. Its labels are still codes of `label_levels`."""

    rows: Observations
    label_levels: list[str]
    ids: Array


def _counts(table: Table, batch: Batch, name: str) -> Array:
    counts = table.numbers(batch, [name])[:, 0]
    wrong = ~((counts >= 0) & (counts == np.round(counts)) & (counts <= limits.OBSERVATIONS))
    if wrong.any():
        problem = f"is not a count. Write a whole number from 0 to {limits.OBSERVATIONS:,}."
        table.refuse(batch, int(wrong.argmax()), name, problem)
    return counts.astype(np.int64)


def scan_table(table: Table, roles: Roles, keep_case: Sequence[bool] | None = None) -> Scan:
    """`keep_case` is the training file's decision for each category column, if this is another."""
    coders = {name: Coder() for name in [*roles.categorical, roles.label, roles.group] if name}
    numbers, counts = [], []
    ids: list[Array] = [np.empty(0, np.dtypes.StringDType())]
    table.expect_numbers(roles.numeric)
    for batch in table.batches():
        numbers.append(table.numbers(batch, roles.numeric))
        for name, coder in coders.items():
            coder.add(table.column(batch, name))
            if len(coder) > limits.LEVELS and name != roles.group:
                raise InputError(
                    f"{table.path}: column `{name}` has more than the limit of {limits.LEVELS:,} "
                    "different values. `exclude` it or, if it was taken for the label, set `label`."
                )
        if roles.count:
            counts.append(_counts(table, batch, roles.count))
        if roles.id:
            ids.append(table.column(batch, roles.id).strings())
        if roles.group and (blank := table.column(batch, roles.group).matches("^$")).any():
            table.refuse(
                batch, int(blank.argmax()), roles.group, "is empty. Give every row a group."
            )
    if keep_case is None:
        keep_case = [case_matters(table, name, coders[name]) for name in roles.categorical]
    categories = [coders[name] for name in roles.categorical]
    columns = gather(np.concatenate(numbers), categories, keep_case)
    labels, levels = coders[roles.label].finish() if roles.label else (np.empty(0), [])
    rows = Observations(
        np.arange(1, len(columns) + 1, dtype=np.int32),
        labels,
        columns,
        np.concatenate(counts) if counts else None,
        coders[roles.group].finish()[0] if roles.group else None,
    )
    if rows.total() > limits.OBSERVATIONS:
        raise InputError(
            f"{table.path}: the counts add up to more than the limit of {limits.OBSERVATIONS:,}."
        )
    return Scan(rows, levels, np.concatenate(ids))


def add_labels_from_file(scan: Scan, path: str, spec: DataSpec) -> str:
    table = open_table(path)
    table.require_rows()
    if len(table.columns) > 1 and not spec.label:
        raise InputError(f"{path} has {len(table.columns)} columns. Name the labels' with `label`.")
    if not table.has_header and len(table.columns) == 1:
        table.rename([spec.label or "label"])
    name = table.find(spec.label or table.columns[0], "`label`")
    id_name = table.find(spec.id, "`id`") if spec.id and table.has(spec.id) else None
    labels = scan_table(table, Roles(name, [], [], id_name, None, None))
    if len(labels.rows) != len(scan.rows):
        raise InputError(
            f"{path} has {counted(len(labels.rows), 'label')}, but {spec.path} has "
            f"{counted(len(scan.rows), 'row')}. They must match one to one."
        )
    if id_name and len(differing := np.flatnonzero(labels.ids != scan.ids)):
        raise InputError(
            f"{path} and {spec.path} differ in `{id_name}` at data row {differing[0] + 1}. "
            "Sort both the same way."
        )
    scan.rows, scan.label_levels = replace(scan.rows, label=labels.rows.label), labels.label_levels
    return name
