"""The role that the config gives each column, before its rows are read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations

from logitflow.data.column_names import Hint, hint
from logitflow.data.formula_columns import wanted_by
from logitflow.data.spec import OFF, DataSpec
from logitflow.data.suspects import Kind, Look, Reason, first_look, has_fractions
from logitflow.errors import InputError, setting
from logitflow.formula.factors import FormulaTerm
from logitflow.tables.table import Table

_AMOUNTS = ("count", "weight", "trials", "offset")


@dataclass(frozen=True)
class Roles:
    label: str | None  # None where the labels are in a file of their own
    numeric: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    id: str | None = None
    count: str | None = None
    weight: str | None = None
    trials: str | None = None
    offset: str | None = None
    group: str | None = None
    test_from: str | None = None
    keys: list[str] = field(default_factory=list)  # further columns that may name subjects

    def found_in(self, table: Table) -> "Roles":
        """The same roles in a test file, which may lack those that a score can do without."""

        def if_there(name: str | None) -> str | None:
            return table.find(name, "as in training") if name and table.has(name) else None

        return replace(
            self,
            label=table.find(self.label or "label", "the label"),
            numeric=[table.find(name, "a feature") for name in self.numeric],
            categorical=[table.find(name, "a feature") for name in self.categorical],
            id=if_there(self.id),
            count=if_there(self.count),
            weight=if_there(self.weight),
            trials=self.trials and table.find(self.trials, setting("trials")),
            offset=self.offset and table.find(self.offset, setting("offset")),
            group=if_there(self.group),
            keys=[found for name in self.keys if (found := if_there(name))],
        )


@dataclass(frozen=True)
class Plan:
    """What to read, and what is still open once it has been read."""

    roles: Roles
    features: list[str]  # in their order, with the keys that may prove to be categories
    insisted: set[str]  # fitted whatever they look like
    listed: set[str]  # asked for by name, so never set aside without a question
    looks: Mapping[str, Look]
    left_out: dict[str, Reason]
    formula: list[FormulaTerm] | None


def refusal(table: Table, name: str, reason: Reason) -> InputError:
    key = "features" if name in table.numeric else "categorical"
    return InputError(
        f"{table.path}: column `{name}` {reason.text}. Leave it out with {setting('exclude')}, "
        f"carry it along as {setting('id')}, or fit it anyway by listing it under {setting(key)}."
    )


def _special(table: Table, spec: DataSpec) -> dict[str, str | None]:
    names = {key: getattr(spec, key) for key in ("id", *_AMOUNTS, "group")}
    names["test_from"] = spec.test_from and spec.test_from["column"]
    return {
        key: table.find(name, setting(key)) if name and (name != OFF or table.has(OFF)) else None
        for key, name in names.items()
    }


def _check_amounts(table: Table, spec: DataSpec, named: Mapping[str, str | None]) -> None:
    """`named` has the column of each special role, and the label's."""
    for first, second in combinations(("label", *_AMOUNTS), 2):
        if named[first] and named[first] == named[second]:
            raise InputError(f"`{named[first]}` is both `{first}` and `{second}`. Keep one.")
    if not spec.trials:
        return
    if spec.label_file or spec.positive is not None:
        key = "`label_file`" if spec.label_file else setting("positive")
        raise InputError(
            f"with {setting('trials')}, the label is a column of {table.path} that counts "
            f"successes. Remove {key}."
        )
    if named["label"] not in table.numeric:
        raise InputError(
            f"{table.path}: with {setting('trials')}, the label `{named['label']}` must hold "
            f"numbers of successes. If each row has one outcome, set {setting('count')} instead."
        )


def plan_roles(table: Table, spec: DataSpec) -> Plan:
    special = _special(table, spec)
    excluded = {table.find(name, setting("exclude")) for name in spec.exclude}
    declared = {table.find(name, setting("categorical")) for name in spec.categorical}
    chosen = [table.find(name, setting("features")) for name in spec.features or ()]
    listed = {*chosen, *(table.find(name, setting("features")) for name in spec.insisted)}
    set_aside = excluded | set(special.values()) | (table.unnamed - declared - listed)
    others = [name for name in table.columns if name not in set_aside]
    label = None
    if not spec.label_file:
        label = table.find(spec.label or (others or table.columns)[-1], setting("label"))

    named = special | {"label": label}
    _check_amounts(table, spec, named)
    taken = {name: key for key, name in named.items() if name}
    taken |= dict.fromkeys(excluded - set(taken), "exclude")
    features = list(dict.fromkeys(chosen)) or [name for name in others if name not in taken]
    formula = None
    if spec.formula:
        wanted = wanted_by(spec.formula, table, features)
        formula, features, declared = wanted.terms, wanted.columns, declared | wanted.categories
        listed = wanted.named | listed.intersection(features)
    for name in listed & taken.keys():
        if taken[name] != "test_from":
            key = "formula" if formula else "features"
            raise InputError(f"`{name}` is under both `{key}` and `{taken[name]}`. Keep one.")
    insisted = declared | (listed & table.numeric)

    looks = {name: first_look(table, name) for name in features if name not in insisted}
    left_out = {}
    for name, look in looks.items():
        if look.reason and look.reason.kind is Kind.UNFIT:
            if name in listed or not spec.leave_out:
                raise refusal(table, name, look.reason)
            left_out[name] = look.reason
    features = [name for name in features if name not in left_out]
    keys = [name for name in features if name in looks and looks[name].is_key]
    # Leaving a subject's name out of the model does not keep its rows in one fold.
    unused = set(table.columns) - {*features, *left_out, *table.unnamed, *special.values(), label}
    for name in sorted(unused, key=table.columns.index) if spec.group != OFF else ():
        if name in excluded or name not in table.numeric or hint(name) is not Hint.NONE:
            looks[name] = first_look(table, name)
            if _may_name_subjects(table, name, looks[name]):
                keys.append(name)

    plain = [name for name in features if name not in keys]
    numeric = table.numeric - declared
    roles = Roles(
        label,
        [name for name in plain if name in numeric],
        [name for name in plain if name not in numeric],
        keys=keys,
        **special,
    )
    return Plan(roles, features, insisted, listed, looks, left_out, formula)


def _may_name_subjects(table: Table, name: str, look: Look) -> bool:
    if look.reason:
        return look.is_key
    return look.is_key or name not in table.numeric or not has_fractions(table, name)
