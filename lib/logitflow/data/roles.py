"""Which column is the label, which are features, and which must not be fitted by accident."""

import re
from dataclasses import dataclass, replace

import numpy as np

from logitflow import limits
from logitflow.data.spec import DataSpec
from logitflow.errors import InputError
from logitflow.names import counted
from logitflow.tables import cells
from logitflow.tables.column import Held
from logitflow.tables.table import Table

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_]|^unnamed: )|[a-z]I[Dd]$|编号")
_SERIAL_NAME = re.compile(
    r"(?i)(^|[\W_])(no|nr|num|number|key|code|ref|serial)\.?$|序号"
    r"|^(#|index|idx|row|case|record|customer|client|user|member|patient|subject|passenger|employee"
    r"|student|account|order|invoice|ticket|phone|mrn)[\W_]?(id|names?|number)?$"
)
_WITH_UNIT = re.compile(
    r"[^\s\d]{0,2}[$€£¥] ?[-+]?[0-9][0-9.,]*"
    r"|[-+]?[0-9][0-9.,]* ?(?:[^\W\d_]|°)(?:[^\W\d_]|[°/.]){0,7}"
)
_DATE_NAME = re.compile(
    r"(?i:(^|[\W_])(date|datetime|timestamp|dob)($|[\W_])|_at$)|[a-z]Date$|日期"
)
_COMPACT_DATE = re.compile(r"(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])([0-9]{6})?")
ENOUGH_ROWS = 10  # fewer distinct values than this are no evidence of an identifier


@dataclass(frozen=True)
class Roles:
    label: str | None  # None where the labels are in a file of their own
    numeric: list[str]
    categorical: list[str]
    id: str | None
    count: str | None
    group: str | None

    def found_in(self, table: Table) -> "Roles":
        """The same roles in another file, which needs no id, count or group."""
        return replace(
            self,
            label=table.find(self.label or "label", "the label"),
            numeric=[table.find(name, "a feature") for name in self.numeric],
            categorical=[table.find(name, "a feature") for name in self.categorical],
            id=table.find(self.id, "`id`") if self.id and table.has(self.id) else None,
            count=table.find(self.count, "`count`")
            if self.count and table.has(self.count)
            else None,
            group=None,
        )


def why_unusable(table: Table, name: str) -> str | None:
    """The reason that a column should not be fitted unless the user insists."""
    if reason := table.unreadable.get(name):
        return reason
    if name in table.numeric and not _may_be_a_key(table, name):
        return None
    sample = table.sample(name)
    if not sample:
        return f"is empty in the first {counted(len(table.head.lines), 'row')}"
    distinct = set(sample)
    unique = len(distinct) / len(sample) if len(sample) >= ENOUGH_ROWS else 0.0
    if name not in table.numeric:
        if 2 * sum(map(bool, map(re.compile(cells.DATE).search, sample))) > len(sample):
            return "holds dates or times"
        if len(distinct) > 12 and all(map(_WITH_UNIT.fullmatch, distinct)):
            return "holds numbers with a unit, which must be removed for them to count as numbers"
        if unique > (0.9 if len(sample) < 50 else 0.7):
            return "differs on nearly every row, so it is likely an identifier"
        if len(distinct) > limits.LEVELS:
            return f"has more than the limit of {limits.LEVELS:,} categories"
        return None
    values = Held(np.array(sample, object)).floats()
    if all(map(_COMPACT_DATE.fullmatch, distinct)) or (
        _DATE_NAME.search(name) and values.min() > 1e4
    ):
        return "holds dates or times"
    if not (values == np.round(values)).all():
        return None
    if (_ID_NAME.search(name) and len(distinct) > 2) or (
        unique > 0.9 and _SERIAL_NAME.search(name)
    ):
        return "is named like an identifier"
    if _counts_up(table, name):
        return "numbers the rows, so it is likely an identifier"
    # Amounts of this size would differ in length, or be round.
    lengths = set(map(len, distinct))
    if unique == 1 and len(lengths) == 1 and values.min() >= 1e6 and (values % 10).any():
        return "has long whole numbers that never repeat, so it is likely an identifier or a time"
    return None


def _may_be_a_key(table: Table, name: str) -> bool:
    """A quick look that clears ordinary measurements: keys are whole numbers, or named as dates."""
    first = table.column(table.head, name)[:5].text()
    is_fraction = (re.fullmatch(r"\s*-?[0-9]*\.[0-9]*[1-9][0-9]*", cell) for cell in first)
    return bool(_DATE_NAME.search(name)) or not any(is_fraction)


def _counts_up(table: Table, name: str) -> bool:
    """1, 2, 3, … beside other features, unless these could be ages or years."""
    values = table.column(table.head, name)[:1000].floats()
    if len(values) < 30 or len(table.columns) < 3 or 1 < values[0] < 100 or 1500 < values[0] < 2200:
        return False
    return bool((np.diff(values) == 1).all())


def assign_roles(table: Table, spec: DataSpec) -> Roles:
    def find(name: str | None, key: str) -> str | None:
        return None if name is None else table.find(name, f"`{key}`")

    special = {key: find(getattr(spec, key), key) for key in ("id", "count", "group")}
    excluded = {table.find(name, "`exclude`") for name in spec.exclude}
    declared = {table.find(name, "`categorical`") for name in spec.categorical}
    set_aside = excluded | set(special.values()) | (table.unnamed - declared)
    others = [name for name in table.columns if name not in set_aside]
    label = None
    if not spec.label_file:
        label = find(spec.label or (others or table.columns)[-1], "label")

    taken = {name: key for key, name in (special | {"label": label}).items() if name}
    taken |= dict.fromkeys(excluded - set(taken), "exclude")
    features = [
        table.find(name, "`features`")
        for name in spec.features or others
        if spec.features or name not in taken
    ]
    features = list(dict.fromkeys(features))
    for name in features:
        if name in taken:
            raise InputError(f"`{name}` is under both `features` and `{taken[name]}`. Keep one.")
        insisted = name in declared or (spec.features and name in table.numeric)
        if not insisted and (reason := why_unusable(table, name)):
            key = "features" if name in table.numeric else "categorical"
            raise InputError(
                f"{table.path}: column `{name}` {reason}. Leave it out with `exclude`, carry it "
                f"along as `id`, or fit it anyway by listing it under `{key}`."
            )
    if not features:
        raise InputError(
            f"{table.path} has no column to predict from. If its separator was misjudged, set "
            "`read.delimiter`; if its labels are in another file, set `label_file`."
        )
    numeric = table.numeric - declared
    return Roles(
        label,
        [name for name in features if name in numeric],
        [name for name in features if name not in numeric],
        **special,
    )
