"""data.json: how a dataset was read, and what its rows and columns are."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeVar

from logitflow.data.labels import Classes
from logitflow.data.profile import Profile
from logitflow.formula.factors import FormulaTerm
from logitflow.names import fold_case
from logitflow.records import Record
from logitflow.rounding import share

Value = TypeVar("Value")
Role = Literal[
    "feature", "label", "id", "count", "weight", "trials", "offset", "group", "test_from", "unused"
]
HowRead = dict[str, str | bool | int | None]  # its keys depend on the file's format


@dataclass(frozen=True)
class ColumnRole:
    name: str
    type: Literal["number", "text"]
    role: Role


@dataclass(frozen=True)
class Dropped:
    reason: str
    rows: int
    first_rows: list[int]


@dataclass(frozen=True)
class ClassCounts:
    positive: int
    negative: int


class NumberFeature(Record, frozen=True, tag_field="type", tag="number"):
    name: str
    missing: int
    min: float
    max: float
    unit: str | None  # how its numbers are written: with %, a currency sign, "", or either way
    accuracy_alone: float
    gives_away_label: bool


class CategoryFeature(Record, frozen=True, tag_field="type", tag="category"):
    name: str
    missing: int
    levels: dict[str, int]  # the training rows of each
    accuracy_alone: float
    gives_away_label: bool


def leak_warning(feature: NumberFeature | CategoryFeature) -> tuple[str, str]:
    """For one that gives away the label: the problem, and its remedy."""
    return (
        f"`{feature.name}` nearly gives the answer away: alone, it sorts "
        f"{share(feature.accuracy_alone)} of each class rightly, on average.",
        "If it is known only after the outcome, it is a leak, and the scores are too good to be "
        "true. List it under `exclude`.",
    )


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    """The test rows: from a file of their own, or a part of the main file."""

    path: str | None = None
    rows_read: int | None = None
    dropped: tuple[Dropped, ...] = ()
    read: HowRead | None = None
    fraction: float | None = None
    start: str | None = None  # the value of `test_from`
    rows: int
    class_counts: ClassCounts
    levels: list[list[str]]


@dataclass(frozen=True, kw_only=True)
class Description:
    path: str
    rows_read: int
    dropped: tuple[Dropped, ...]
    read: HowRead
    columns: list[ColumnRole]
    label: Classes
    positives: list[str] | None  # the positive labels, if all others are negative
    id: str | None
    groups: int | None  # among the training rows, if any must stay together in a fold
    rows: int  # the observations to train on
    class_counts: ClassCounts
    levels: list[list[str]]  # what the codes of each category column stand for
    spellings: dict[str, list[str]]  # of training levels, where they are odd: `New  York`
    features: list[NumberFeature | CategoryFeature]  # the numbers first
    profile: Profile | None  # None for a handful of rows
    test: HeldOut | None
    notes: list[str]
    formula: list[FormulaTerm] | None = None  # with the names as the table has them

    @property
    def numeric(self) -> list[NumberFeature]:
        return [each for each in self.features if isinstance(each, NumberFeature)]

    @property
    def categorical(self) -> list[CategoryFeature]:
        return [each for each in self.features if isinstance(each, CategoryFeature)]

    def without_unused(self, by_column: Mapping[str, Value]) -> dict[str, Value]:
        """`like` passes on settings for columns that this entry may not use."""
        unused = {fold_case(each.name) for each in self.columns if each.role == "unused"}
        return {name: each for name, each in by_column.items() if fold_case(name) not in unused}

    def column_for(self, role: Role) -> str | None:
        return next((each.name for each in self.columns if each.role == role), None)

    @property
    def has_header(self) -> bool:
        return bool(self.read.get("header", True))
