"""The roles that only a whole column can show: category, identifier or group."""

from dataclasses import dataclass, field, replace

import numpy as np

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.data.column_names import Hint, hint
from logitflow.data.columns import Columns, case_matters
from logitflow.data.identifiers import FEWEST_GROUPS, Levels, are_subjects, numbered_subjects
from logitflow.data.keys import BLANK, Key, without_blanks
from logitflow.data.observations import Observations
from logitflow.data.roles import Plan, Roles, refusal
from logitflow.data.spec import OFF, DataSpec
from logitflow.data.suspects import Kind, Reason
from logitflow.errors import InputError, setting
from logitflow.names import counted
from logitflow.tables.column import Held
from logitflow.tables.table import Table

COMMON = 2_000  # rows to a level, beyond which a column with a plain name is a category at sight
_REPEATS = Reason(Kind.IDENTIFIER, "is an identifier that repeats")


@dataclass
class Settled:
    rows: Observations
    roles: Roles
    keys: dict[str, Key]
    left_out: dict[str, Reason]
    subjects: dict[str, Array] = field(default_factory=dict)  # their codes, the group's first
    notes: list[str] = field(default_factory=list)


def _has_digits(table: Table, name: str) -> bool:
    return bool(table.column(table.head, name)[:200].matches("[0-9]").mean() > 0.5)


def _unique(table: Table, name: str) -> Reason:
    if name in table.numeric:
        return Reason(Kind.IDENTIFIER, "is named like an identifier")
    if 2 * sum(map(str.isdecimal, sample := table.sample(name))) > len(sample):
        return Reason(Kind.CODES, "holds codes that seldom repeat, so it is likely an identifier")
    return Reason(Kind.IDENTIFIER, "differs on nearly every row, so it is likely an identifier")


def _judge_key(
    table: Table, name: str, key: Key, rows: Observations, first: Reason | None
) -> tuple[Reason | None, Array | None]:
    """Why the column is no category, if it is none; and its codes, if it names subjects."""
    if not key.repeats and (first or name in table.numeric or len(rows) >= 10):
        return first or _unique(table, name), None
    levels = Levels(key.codes, rows)
    is_personal = first is not None and first.kind is Kind.CONTACTS
    named = Hint.SUBJECT_KEY if is_personal else hint(name)
    if are_subjects(levels, named, _has_digits(table, name)):
        return first if is_personal else _REPEATS, levels.codes
    if first or levels.nearly_unique:
        return first or _unique(table, name), None
    if levels.count > limits.LEVELS:
        return Reason(Kind.UNFIT, f"has more than the limit of {limits.LEVELS:,} categories"), None
    return None, None


def _subjects_among_features(
    table: Table, plan: Plan, rows: Observations
) -> dict[str, tuple[Array, Key]]:
    roles, columns, found = plan.roles, rows.columns, {}
    for at, name in enumerate(roles.numeric):
        if name not in plan.insisted:
            codes = numbered_subjects(rows, name, columns.numbers[:, at], at)
            if codes is not None:
                found[name] = codes, Key([Held(columns.numbers[:, at])])
    for at, (name, names) in enumerate(zip(roles.categorical, columns.levels, strict=True)):
        if name not in plan.insisted and max(FEWEST_GROUPS, len(rows) / COMMON) <= len(names):
            codes = without_blanks(columns.codes[:, at], names)
            levels = Levels(codes, rows, len(roles.numeric) + at)
            if are_subjects(levels, hint(name), _has_digits(table, name)):
                found[name] = codes, Key([Held(np.array(names, object)[columns.codes[:, at]])])
    return found


def _with_features(table: Table, state: Settled, features: list[str]) -> None:
    """Drop the columns that are no features after all, and add the keys that are."""
    roles, old = state.roles, state.rows.columns
    place = {name: at for at, name in enumerate(roles.numeric)}
    numeric = [name for name in features if name in place]
    categorical = [name for name in features if name not in place]
    numbers, codes, levels = old.numbers, old.codes, old.levels
    if numeric != roles.numeric:
        numbers = numbers.take([place[name] for name in numeric], axis=1)
    if categorical != roles.categorical:
        coded = dict(zip(roles.categorical, zip(codes.T, levels, strict=True), strict=True))
        codes, levels = np.empty((len(numbers), len(categorical)), np.int32), []
        for at, name in enumerate(categorical):
            if name not in coded:
                coder = state.keys[name].coder
                coded[name] = coder.finish(case_matters(table, name, coder))
            codes[:, at], names = coded[name]
            levels.append(names)
    state.rows = replace(state.rows, columns=Columns(numbers, codes, levels))
    state.roles = replace(roles, numeric=numeric, categorical=categorical)


def _declared_subjects(table: Table, state: Settled) -> dict[str, Array]:
    roles, subjects = state.roles, {}
    if roles.group:
        codes = subjects[roles.group] = state.keys[roles.group].codes
        if (blank := codes == BLANK).any():
            about = f"`{roles.group}` is empty in {counted(int(blank.sum()), 'row')}"
            if Levels(codes, state.rows).size <= 1:
                raise InputError(
                    f"{table.path}: column {about} (first: data row {blank.argmax() + 1}), and "
                    "no value of it repeats. Give every row a group."
                )
            state.notes.append(f"{about}, each of which is a group of its own.")
    if roles.id and state.keys[roles.id].repeats:
        levels = Levels(state.keys[roles.id].codes, state.rows)
        if levels.size > 1 and levels.count >= FEWEST_GROUPS:
            subjects[roles.id] = levels.codes
    return subjects


def settle(
    table: Table, plan: Plan, rows: Observations, keys: dict[str, Key], spec: DataSpec
) -> Settled:
    """`rows` are labelled 1, 0 or UNLABELLED."""
    state = Settled(rows, plan.roles, dict(keys), dict(plan.left_out))
    found: dict[str, Array] = {}
    for name in plan.roles.keys:
        look, key = plan.looks[name], keys[name]
        if name in table.numeric and not look.is_key and hint(name) is not Hint.PERSON:
            values = np.concatenate([part.floats() for part in key.parts])
            reason, codes = None, numbered_subjects(rows, name, values)
        else:
            reason, codes = _judge_key(table, name, key, rows, look.reason)
        if codes is not None:
            found[name] = codes
        if reason and name in plan.features:
            state.left_out[name] = reason
    for name, (codes, key) in _subjects_among_features(table, plan, rows).items():
        found[name], state.keys[name], state.left_out[name] = codes, key, _REPEATS
    for name, reason in state.left_out.items():
        if name in plan.listed and name in found:
            raise InputError(
                f"{table.path}: column `{name}` {reason.text}. Make it the {setting('group')} "
                f"instead of a feature, or fit it anyway by listing it under "
                f"{setting('categorical')}."
            )
        needs_no_answer = name in found or reason.kind is Kind.CODES or spec.leave_out
        if name in plan.listed or not needs_no_answer:
            raise refusal(table, name, reason)

    features = [name for name in plan.features if name not in state.left_out]
    if not features:
        raise InputError(
            f"{table.path} has no column to predict from. If its separator was misjudged, set "
            f"{setting('read.delimiter')}; if its labels are in another file, set `label_file`."
        )
    _with_features(table, state, features)
    if spec.group != OFF or plan.roles.group:
        # Of nested subjects, such as people in households, the larger come first.
        ranked = sorted(found, key=lambda name: (_rank(name), int(found[name].max())))
        state.subjects = _declared_subjects(table, state) | {name: found[name] for name in ranked}
    unfitted = [name for name in state.keys if name not in features]
    watched = [name for name in unfitted if name in state.subjects or _rank(name) == 0]
    state.roles = replace(state.roles, group=next(iter(state.subjects), None), keys=watched)
    if spec.leave_out and not state.roles.id:
        state.roles = replace(state.roles, id=_best_id(state))
    return state


def _best_id(state: Settled) -> str | None:
    """An identifier that tells the rows apart or else the subjects, to carry into the outputs."""
    reasons = {name: why for name, why in state.left_out.items() if why.kind is not Kind.UNFIT}
    unique = [
        name for name in reasons if name not in state.subjects and not state.keys[name].repeats
    ]
    group = state.roles.group
    impersonal = [group] if group in reasons and reasons[group].kind is not Kind.CONTACTS else []
    return next(iter(unique + impersonal), None)


def _rank(name: str) -> int:
    return int(hint(name) not in (Hint.SUBJECT_KEY, Hint.PERSON))
