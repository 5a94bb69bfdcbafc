"""Read a dataset's files into training and test rows, and say what was done to them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from logitflow.data.columns import tells_case
from logitflow.data.description import ClassCounts, ColumnRole, Description, Dropped, HeldOut, Role
from logitflow.data.labels import Classes, find_classes
from logitflow.data.missing import drop_incomplete
from logitflow.data.observations import Observations
from logitflow.data.roles import Roles, assign_roles
from logitflow.data.scanning import Scan, add_labels_from_file, scan_table
from logitflow.data.screening import describe_features
from logitflow.data.spec import DataSpec
from logitflow.data.splits import smallest_class, split
from logitflow.errors import InputError
from logitflow.names import listing
from logitflow.tables.table import Table

FEATURE: Role = "feature"


@dataclass(frozen=True)
class Dataset:
    train: Observations
    test: Observations
    ids: pl.DataFrame  # `train` and `test` hold the id of each data row of their file
    description: Description


def _cleaned(
    scan: Scan, roles: Roles, classes: Classes, spec: DataSpec, path: str
) -> tuple[Observations, list[Dropped], list[str]]:
    rows = replace(scan.rows, label=classes.labels(scan.rows.label, scan.label_levels, path))
    return drop_incomplete(rows, roles.numeric, classes, spec.missing, path)


def _hold_out(rows: Observations, fraction: float, seed: int) -> list[Observations]:
    if smallest_class(rows) < 2:
        raise InputError(
            "`test_fraction` needs at least two rows, or groups, of each class. Remove it."
        )
    parts = split(rows, [1 - fraction, fraction], seed)
    return [
        replace(rows, count=None if rows.count is None else part.astype(np.int64))[part > 0]
        for part in parts
    ]


def _class_counts(rows: Observations) -> ClassCounts:
    return ClassCounts(rows.total(rows.label == 1), rows.total(rows.label == 0))


def _held_out(rows: Observations) -> HeldOut:
    return HeldOut(rows=rows.total(), class_counts=_class_counts(rows), levels=rows.columns.levels)


def load_dataset(spec: DataSpec, table: Table | None = None) -> Dataset:
    """`table` is the main file, if it is open already."""
    table = table or spec.open(spec.path)
    roles = assign_roles(table, spec)
    scan = scan_table(table, roles)
    label = roles.label or add_labels_from_file(scan, str(spec.label_file), spec)
    classes = find_classes(label, scan.rows.label, scan.label_levels, spec)
    train, dropped, notes = _cleaned(scan, roles, classes, spec, spec.path)
    test, ids = train[:0], {"train": scan.ids, "test": scan.ids[:0]}
    held_out = None
    if spec.test_fraction:
        train, test = _hold_out(train, spec.test_fraction, spec.seed)
        held_out, ids["test"] = replace(_held_out(test), fraction=spec.test_fraction), scan.ids
    elif spec.test_file:
        test_table = spec.open(spec.test_file)
        keep_case = [tells_case(levels) for levels in scan.rows.columns.levels]
        test_roles = replace(roles, label=label).found_in(test_table)
        test_scan = scan_table(test_table, test_roles, keep_case)
        test, gone, test_notes = _cleaned(test_scan, roles, classes, spec, spec.test_file)
        held_out = replace(
            _held_out(test),
            path=spec.test_file,
            rows_read=len(test_scan.rows),
            dropped=tuple(gone),
            read=test_table.how,
        )
        ids["test"] = test_scan.ids
        notes += test_notes + test_table.notes()
        if roles.count and test.count is None:
            notes.append(
                f"{spec.test_file} has no column `{roles.count}`, so each test row counts once."
            )
    if not smallest_class(train):
        raise InputError(f"{spec.path}: only one class has rows to train on. Both are needed.")

    features, feature_notes = describe_features(
        train, {name: table.unit(name) for name in roles.numeric}, roles.categorical
    )
    if unnamed := sorted(table.unnamed - {*roles.numeric, *roles.categorical, label, roles.id}):
        notes.append(
            f"Left out, having no name in the header: {listing(f'`{each}`' for each in unnamed)}."
        )
    notes += table.notes()
    special: dict[str | None, Role] = {
        roles.label: "label",
        roles.id: "id",
        roles.count: "count",
        roles.group: "group",
    }
    role_of = dict.fromkeys([*roles.numeric, *roles.categorical], FEATURE) | special
    numeric = (table.numeric - set(roles.categorical)) | set(roles.numeric)
    description = Description(
        path=spec.path,
        rows_read=len(scan.rows),
        dropped=tuple(dropped),
        read=table.how,
        columns=[
            ColumnRole(name, "number" if name in numeric else "text", role_of.get(name, "unused"))
            for name in table.columns
        ],
        label=classes,
        id=roles.id,
        rows=train.total(),
        class_counts=_class_counts(train),
        levels=train.columns.levels,
        features=features,
        test=held_out,
        notes=notes + feature_notes,
    )
    return Dataset(
        train,
        test,
        pl.DataFrame(
            {key: [pl.Series(each.tolist(), dtype=pl.String)] for key, each in ids.items()}
        ),
        description,
    )
