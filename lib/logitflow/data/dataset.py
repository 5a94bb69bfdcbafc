"""Read a dataset's files into training and test rows, and say what was done to them."""

from dataclasses import dataclass, replace

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data import held_out
from logitflow.data.column_names import Hint, hint
from logitflow.data.cutoff import Cutoff
from logitflow.data.description import CategoryFeature, ColumnRole, Description, NumberFeature, Role
from logitflow.data.formula_columns import fitted_terms, require_defined
from logitflow.data.groups import count_groups, find_groups
from logitflow.data.identifiers import Levels
from logitflow.data.keys import Key
from logitflow.data.labels import Labelling, find_labelling
from logitflow.data.missing import drop_incomplete
from logitflow.data.multipliers import ask_about_count, ask_about_frequencies, ask_about_weights
from logitflow.data.observations import Observations
from logitflow.data.profile import profile_of
from logitflow.data.roles import Plan, Roles, plan_roles
from logitflow.data.scanning import Scan, scan_table, with_labels_from_file
from logitflow.data.screening import describe_features
from logitflow.data.settling import Settled, settle
from logitflow.data.spec import OFF, DataSpec
from logitflow.data.splits import smallest_class
from logitflow.data.suspects import Reason
from logitflow.data.trials import ask_about_trials, by_outcome, trial_labelling
from logitflow.data.whole_rows import kept_whole
from logitflow.errors import InputError, setting
from logitflow.names import counted, listing
from logitflow.tables.cells import level_key
from logitflow.tables.numbers import LateText
from logitflow.tables.table import Table


@dataclass(frozen=True)
class Dataset:
    train: Observations
    test: Observations
    ids: dict[str, Key | None]  # `train` and `test` have the id of each data row of their file
    description: Description
    roles: Roles
    labelling: Labelling
    left_out: dict[str, Reason]  # the columns that were set aside unasked


def _role_notes(table: Table, plan: Plan, settled: Settled) -> list[str]:
    """What was decided that the config does not say."""
    roles, notes = settled.roles, []
    for name, codes in settled.subjects.items():
        if name != plan.roles.group:
            values = counted(Levels(codes, settled.rows).count, "value")
            notes.append(
                f"`{name}` is an identifier that repeats ({values} in {len(codes):,} rows), so it "
                "is a group: it is not fitted, and the rows of each value stay in one fold. To "
                f"fit it instead, list it under {setting('categorical')}."
            )
    notes += [
        f"Left out `{name}`: it {reason.text}."
        for name, reason in settled.left_out.items()
        if name not in settled.subjects
    ]
    notes += [
        f"`{name}` is named like a code, so its numbers are fitted as categories."
        for name in roles.categorical
        if name in table.numeric and name not in plan.insisted
    ]
    used = {*roles.numeric, *roles.categorical, roles.label, roles.id, roles.group}
    if unnamed := sorted(table.unnamed - used):
        names = listing(f"`{each}`" for each in unnamed)
        notes.append(f"Left out, having no name in the header: {names}.")
    return notes + settled.notes


def _columns(table: Table, roles: Roles) -> list[ColumnRole]:
    role_of: dict[str | None, Role] = {roles.test_from: "test_from", roles.id: "id"}
    role_of |= {roles.count: "count", roles.weight: "weight", roles.group: "group"}
    role_of |= {roles.trials: "trials", roles.offset: "offset"}
    role_of[roles.label] = "label"
    for name in roles.numeric + roles.categorical:
        role_of[name] = "feature"
    numeric = (table.numeric - set(roles.categorical)) | set(roles.numeric)
    return [
        ColumnRole(name, "number" if name in numeric else "text", role_of.get(name, "unused"))
        for name in table.columns
    ]


def _spellings(scan: Scan, features: list[NumberFeature | CategoryFeature]) -> dict[str, list[str]]:
    found = {}
    for each in features:
        if isinstance(each, CategoryFeature) and (odd := scan.spellings.get(each.name)):
            trained = set(map(level_key, each.levels))
            found[each.name] = [spelling for spelling in odd if level_key(spelling) in trained]
    return found


def _ask_about_multipliers(plan: Plan, settled: Settled, labels: Array, spec: DataSpec) -> None:
    """`labels` are the file's own, of which there may be more than two."""
    rows, roles = replace(settled.rows, label=labels), settled.roles
    doubted = set(roles.numeric) - plan.insisted
    if spec.weight != OFF:
        ask_about_weights(rows, roles.numeric, doubted, spec.path)
    if rows.count is None:
        # In a table of frequencies, a long category has as few rows to a level as subjects have.
        thin = [codes for name, codes in settled.subjects.items() if hint(name) is Hint.NONE]
        codes = np.column_stack([rows.columns.codes, *thin]) if thin else rows.columns.codes
        rows = replace(rows, columns=replace(rows.columns, codes=codes))
        ask_about_frequencies(rows, roles.numeric, doubted, spec.path)
    elif roles.count and not roles.trials and spec.weight is None:
        ask_about_count(rows, roles.count, spec.path)


def load_dataset(spec: DataSpec, table: Table | None = None) -> Dataset:
    """`table` is the main file, if it is open already."""
    table = table or spec.open(spec.path)
    try:
        return _load(spec, table)
    except LateText as late:
        if late.table is not table or late.name not in table.numeric:
            raise
        again = spec.open(spec.path)
        again.numeric = table.numeric - {late.name}
    return load_dataset(spec, again)


def _load(spec: DataSpec, table: Table) -> Dataset:
    plan = plan_roles(table, spec)
    cutoff = None
    if spec.test_from and plan.roles.test_from:
        cutoff = Cutoff(table, plan.roles.test_from, spec.test_from["value"])
    scan, label = scan_table(table, plan.roles, cutoff=cutoff), plan.roles.label
    if label is None:
        scan, label = with_labels_from_file(scan, plan.roles.id, spec)
    if plan.roles.trials:
        labelling = trial_labelling(label, spec)
    else:
        ask_about_trials(label, scan, plan.roles, spec)
        labelling = find_labelling(label, scan.rows.label, scan.label_levels, spec)
    labels = labelling.labels(scan.rows.label, scan.label_levels, spec.path)
    settled = settle(table, plan, replace(scan.rows, label=labels), scan.keys, spec)
    rows, roles = settled.rows, settled.roles

    _ask_about_multipliers(plan, settled, scan.rows.label, spec)
    notes = _role_notes(table, plan, settled)
    if spec.group != OFF or settled.subjects:
        groups, group_notes = find_groups(rows, settled.subjects)
        rows, notes = replace(rows, group=groups), notes + group_notes
    rows, dropped, gap_notes = drop_incomplete(
        by_outcome(rows, scan.successes), roles.numeric, labelling.classes, spec.missing, spec.path
    )
    rows, whole_notes = kept_whole(rows, spec)

    if spec.test_fraction:
        parts = held_out.by_fraction(rows, spec.test_fraction, spec.seed)
    elif cutoff:
        parts = held_out.by_cutoff(rows, cutoff.finish(), spec)
    elif spec.test_file:
        parts = held_out.from_file(rows, table, settled, labelling, spec)
    else:
        parts = held_out.Parts(rows, rows[:0])
    train = parts.train
    if not smallest_class(train):
        raise InputError(f"{spec.path}: only one class has rows to train on. Both are needed.")

    formula = plan.formula and fitted_terms(
        plan.formula, roles.numeric, roles.categorical, spec.path
    )
    if formula:
        require_defined(formula, roles.numeric, rows, spec.path)
        require_defined(formula, roles.numeric, parts.test, spec.test_file or spec.path)

    units = {name: table.unit(name) for name in roles.numeric}
    features, feature_notes = describe_features(train, units, roles.categorical)
    lost_gaps = spec.missing != "impute" and bool(np.isnan(settled.rows.columns.numbers).any())
    description = Description(
        path=spec.path,
        rows_read=len(scan.rows),
        dropped=tuple(dropped),
        read=table.how,
        columns=_columns(table, roles),
        label=labelling.classes,
        positives=labelling.positives if labelling.against_the_rest else None,
        id=roles.id,
        groups=None if train.group is None else count_groups(train.group),
        rows=train.total(),
        class_counts=held_out.class_counts(train),
        levels=train.columns.levels,
        spellings=_spellings(scan, features),
        features=features,
        profile=profile_of(train, bool(roles.trials), lost_gaps),
        test=parts.about,
        notes=notes + whole_notes + gap_notes + table.notes() + parts.notes + feature_notes,
        formula=formula,
    )
    own_ids = settled.keys.get(roles.id or "")
    ids = {"train": own_ids, "test": parts.test_ids if spec.test_file else own_ids}
    return Dataset(train, parts.test, ids, description, roles, labelling, settled.left_out)
