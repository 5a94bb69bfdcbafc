"""The test rows: a share of the main file, its late rows, or a file of their own."""

from dataclasses import dataclass, field, replace

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.columns import TrainedGaps, tells_case
from logitflow.data.description import ClassCounts, Dropped, HeldOut
from logitflow.data.groups import as_groups
from logitflow.data.keys import Key
from logitflow.data.labels import Labelling
from logitflow.data.missing import drop_incomplete
from logitflow.data.observations import Observations
from logitflow.data.overlap import (
    comparable,
    copied_rows,
    copied_stretches,
    is_same_table,
    shared_subjects,
)
from logitflow.data.scanning import Scan, scan_table
from logitflow.data.settling import Settled
from logitflow.data.spec import OFF, DataSpec
from logitflow.data.splits import smallest_class, split
from logitflow.data.trials import by_outcome
from logitflow.data.whole_rows import kept_whole_like
from logitflow.errors import InputError, setting
from logitflow.names import counted, listing
from logitflow.tables.table import Table


@dataclass(frozen=True)
class Parts:
    train: Observations
    test: Observations
    about: HeldOut | None = None
    test_ids: Key | None = None  # of a test file, if it has them
    notes: list[str] = field(default_factory=list)


def class_counts(rows: Observations) -> ClassCounts:
    return ClassCounts(rows.total(rows.label == 1), rows.total(rows.label == 0))


def _about(rows: Observations) -> HeldOut:
    return HeldOut(rows=rows.total(), class_counts=class_counts(rows), levels=rows.columns.levels)


def by_fraction(rows: Observations, fraction: float, seed: int) -> Parts:
    if smallest_class(rows) < 2:
        raise InputError(
            "`test_fraction` needs at least two rows, or groups, of each class. Remove it."
        )
    train, test = (
        replace(rows, count=None if rows.count is None else part.astype(np.int64))[part > 0]
        for part in split(rows, [1 - fraction, fraction], seed)
    )
    return Parts(train, test, replace(_about(test), fraction=fraction))


def by_cutoff(rows: Observations, late: Array, spec: DataSpec) -> Parts:
    """Subjects may come back after the cut, as they will when the model is in use."""
    assert spec.test_from
    late, start = late[rows.row - 1], str(spec.test_from["value"])
    if late.all() or not late.any():
        raise InputError(
            f"{spec.path}: {'every' if late.any() else 'no'} row has `{spec.test_from['column']}` "
            f"at {start} or beyond. Set `test_from.value` within the column's range."
        )
    train, test, notes = rows[~late], rows[late], []
    known = None if rows.group is None else np.isin(rows.group[late], rows.group[~late])
    if known is not None and known.any():
        notes.append(
            f"{test.total(known):,} of {counted(test.total(), 'test row')} belong to groups that "
            "training has seen. For new groups, trust the cross-validated score instead."
        )
    return Parts(train, test, replace(_about(test), start=start), notes=notes)


def from_file(
    train: Observations, main: Table, settled: Settled, labelling: Labelling, spec: DataSpec
) -> Parts:
    path, roles = str(spec.test_file), settled.roles
    table = spec.open(path)
    own = replace(roles, label=labelling.classes.column).found_in(table)
    keep_case = [tells_case(levels) for levels in train.columns.levels]
    scan = scan_table(table, own, keep_case, [main.unit(name) for name in roles.numeric])
    gaps = TrainedGaps(zip(train.columns.levels, keep_case, strict=True))
    rows = replace(
        scan.rows,
        columns=gaps.respelled(scan.rows.columns),
        label=labelling.labels(scan.rows.label, scan.label_levels, path),
        group=as_groups(scan.keys[own.group].codes) if own.group else None,
    )
    test, dropped, notes = drop_incomplete(
        by_outcome(rows, scan.successes), roles.numeric, labelling.classes, spec.missing, path
    )
    test = kept_whole_like(train, test, spec)
    alike = comparable(train, test)
    if is_same_table(train, alike):
        raise InputError(
            f"{path} has the same rows as {spec.path}, so it cannot test the model. Use rows that "
            "the model is not trained on, or `test_fraction`."
        )
    leaks = {} if spec.group == OFF else _leaks(train, alike, settled, scan, table)
    gone = np.zeros(len(test), bool)
    for reason, leaked in leaks.items():
        if len(new := np.unique(test.row[leaked & ~gone])):
            dropped.append(Dropped(reason, len(new), new[:10].tolist()))
            notes.append(
                f"Left out of the test score: {counted(len(new), 'row')} of {path} with {reason}."
            )
            gone |= leaked
    if gone.all():
        raise InputError(
            f"{path} cannot test the model: every row has {dropped[-1].reason}. Use other rows, "
            "or `test_fraction`. For later rows of the same subjects, join the files and use "
            "`test_from`. If each file numbers its subjects anew, remove that column from this one."
        )
    test = test[~gone] if gone.any() else test
    for name, found in ((roles.count, own.count), (roles.weight, own.weight)):
        if name and not found:
            notes.append(f"{path} has no column `{name}`, so each test row counts once.")
    if unknown := labelling.unknown(scan.label_levels):
        notes.append(
            f"Negative in {path}, being neither in training nor under {setting('positive')}: "
            f"{listing(f'`{each}`' for each in unknown)}."
        )
    about = replace(
        _about(test), path=path, rows_read=len(rows), dropped=tuple(dropped), read=table.how
    )
    return Parts(train, test, about, scan.keys.get(own.id or ""), notes + table.notes())


def _leaks(
    train: Observations, test: Observations, settled: Settled, scan: Scan, table: Table
) -> dict[str, Array]:
    """The test rows that training has seen, by what they share with it."""
    leaks = {}
    for name in dict.fromkeys([settled.roles.id, *settled.roles.keys]):
        if name and table.has(name):
            ours, theirs = settled.keys[name], scan.keys[table.find(name, "as in training")]
            if name in settled.subjects or ours.distinct > 0.7 * len(train):
                shared = shared_subjects(name, ours, theirs, train, name in settled.subjects)
                leaks[f"the same `{name}` as a training row"] = shared[test.row - 1]
    copied = copied_stretches(train, test)
    if not copied.all():  # the rest is judged alone, so that its natural matches stay
        copied[~copied] = copied_rows(train, test[~copied] if copied.any() else test)
    return leaks | {"the same values as a training row, beyond chance": copied}
