"""Read a dataset's files into training and test rows, and say what was done to them."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from logitflow.data.columns import tells_case
from logitflow.data.labels import Classes, find_classes
from logitflow.data.missing import drop_incomplete
from logitflow.data.observations import Observations
from logitflow.data.roles import Roles, assign_roles
from logitflow.data.scanning import Scan, add_labels_from_file, scan_table
from logitflow.data.screening import GIVEAWAY, lone_accuracies
from logitflow.data.spec import DataSpec
from logitflow.data.splits import smallest_class, split
from logitflow.errors import InputError
from logitflow.names import counted, listing
from logitflow.tables.cells import GAPS, level_key
from logitflow.tables.table import Table


@dataclass(frozen=True)
class Dataset:
    train: Observations
    test: Observations
    ids: pl.DataFrame  # `train` and `test` hold the id of each data row of their file
    description: dict[str, Any]  # data.json


def _cleaned(
    scan: Scan, roles: Roles, classes: Classes, spec: DataSpec, path: str
) -> tuple[Observations, dict[str, Any], list[str]]:
    rows = replace(scan.rows, label=classes.labels(scan.rows.label, scan.label_levels, path))
    kept, dropped, notes = drop_incomplete(rows, roles.numeric, classes, spec.missing, path)
    return kept, {"path": path, "rows_read": len(rows), "dropped": dropped}, notes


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


def _sizes(rows: Observations) -> dict[str, Any]:
    counts = {"positive": rows.total(rows.label == 1), "negative": rows.total(rows.label == 0)}
    return {"rows": rows.total(), "class_counts": counts, "levels": rows.columns.levels}


def _describe_features(rows: Observations, roles: Roles) -> tuple[list[dict[str, Any]], list[str]]:
    features: list[dict[str, Any]] = []
    notes = []
    for name, values in zip(roles.numeric, rows.columns.numbers.T, strict=True):
        gaps = int(np.count_nonzero(np.isnan(values)))
        if gaps == len(values):
            raise InputError(f"column `{name}` is empty. Leave it out with `exclude`.")
        low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        features.append({"name": name, "type": "number", "missing": gaps, "min": low, "max": high})
        if gaps:
            notes.append(
                f"`{name}` has {counted(gaps, 'gap')}, filled with the training rows' mean."
            )
    for name, codes, levels in zip(
        roles.categorical, rows.columns.codes.T, rows.columns.levels, strict=True
    ):
        counts = {levels[at]: int(count) for at, count in enumerate(np.bincount(codes)) if count}
        features.append(
            {"name": name, "type": "category", "missing": counts.get("", 0), "levels": counts}
        )
        notes += [
            f"In `{name}`, `{level}` ({counted(count, 'row')}) is kept as a category of its own."
            for level, count in counts.items()
            if level and level_key(level) in GAPS
        ]
    for feature, accuracy in zip(features, lone_accuracies(rows), strict=True):
        feature |= {"accuracy_alone": accuracy, "gives_away_label": accuracy >= GIVEAWAY}
        if accuracy >= GIVEAWAY:
            notes.append(
                f"`{feature['name']}` all but gives away the label (balanced accuracy "
                f"{accuracy:.1%} on its own). If it is known only after the outcome, it is a "
                "leak: `exclude` it."
            )
    return features, notes


def load_dataset(spec: DataSpec, table: Table | None = None) -> Dataset:
    """`table` is the main file, if it is open already."""
    table = table or spec.open(spec.path)
    roles = assign_roles(table, spec)
    scan = scan_table(table, roles)
    label = roles.label or add_labels_from_file(scan, str(spec.label_file), spec)
    classes = find_classes(label, scan.rows.label, scan.label_levels, spec)
    train, facts, notes = _cleaned(scan, roles, classes, spec, spec.path)
    test, ids = train[:0], {"train": scan.ids, "test": scan.ids[:0]}
    test_facts: dict[str, Any] | None = None
    if spec.test_fraction:
        train, test = _hold_out(train, spec.test_fraction, spec.seed)
        test_facts, ids["test"] = {"fraction": spec.test_fraction}, scan.ids
    elif spec.test_file:
        test_table = spec.open(spec.test_file)
        keep_case = [tells_case(levels) for levels in scan.rows.columns.levels]
        test_roles = replace(roles, label=label).found_in(test_table)
        test_scan = scan_table(test_table, test_roles, keep_case)
        test, test_facts, test_notes = _cleaned(test_scan, roles, classes, spec, spec.test_file)
        test_facts["read"], ids["test"] = test_table.how, test_scan.ids
        notes += test_notes + test_table.notes()
        if roles.count and test.count is None:
            notes.append(
                f"{spec.test_file} has no column `{roles.count}`, so each test row counts once."
            )
    if not smallest_class(train):
        raise InputError(f"{spec.path}: only one class has rows to train on. Both are needed.")

    features, feature_notes = _describe_features(train, roles)
    if unnamed := sorted(table.unnamed - {*roles.numeric, *roles.categorical, label, roles.id}):
        notes.append(
            f"Left out, having no name in the header: {listing(f'`{each}`' for each in unnamed)}."
        )
    notes += table.notes()
    special = {roles.label: "label", roles.id: "id", roles.count: "count", roles.group: "group"}
    role_of = dict.fromkeys(roles.numeric + roles.categorical, "feature") | special
    numeric = (table.numeric - set(roles.categorical)) | set(roles.numeric)
    description = {
        **facts,
        "read": table.how,
        "columns": [
            {
                "name": name,
                "type": "number" if name in numeric else "text",
                "role": role_of.get(name, "unused"),
            }
            for name in table.columns
        ],
        "label": asdict(classes),
        "id": roles.id,
        **_sizes(train),
        "features": features,
        "test": test_facts and test_facts | _sizes(test),
        "notes": notes + feature_notes,
    }
    return Dataset(
        train,
        test,
        pl.DataFrame(
            {key: [pl.Series(each.tolist(), dtype=pl.String)] for key, each in ids.items()}
        ),
        description,
    )
