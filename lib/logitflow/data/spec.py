"""What the config says about reading one dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from logitflow.data.formula_columns import read_formula
from logitflow.tables.source import ReadOptions
from logitflow.tables.table import Table, open_table

OFF = "false"  # as `group` or `weight`: there is none, whatever the data suggests


@dataclass(frozen=True)
class DataSpec:
    """docs/config.md describes each field."""

    path: str
    read: Mapping[str, Any] = field(default_factory=dict)
    columns: Sequence[str] | None = None
    label: str | None = None
    label_file: str | None = None
    positive: str | float | bool | Sequence[str | float] | None = None
    class_names: Mapping[str, str] = field(default_factory=dict)
    features: Sequence[str] | None = None
    formula: str | None = None
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    id: str | None = None
    count: str | None = None
    weight: str | None = None
    trials: str | None = None
    offset: str | None = None
    group: str | None = None
    missing: str | None = None
    test_file: str | None = None
    test_fraction: float | None = None
    test_from: Mapping[str, str | float] | None = None
    seed: int = 0
    all_labelled: bool = False  # as in a `Classifier`'s y, where a word such as `NA` is a class
    # The rest are for `init`, which decides what a config would have to say.
    guess_positive: bool = False  # take the rarer label where nothing says which is positive
    leave_out: bool = False  # set unusable columns aside, rather than refuse them
    insisted: Sequence[str] = ()  # to fit as if listed under `features`, beside all others

    def open(self, path: str) -> Table:
        label = [self.label] if self.label and not self.label_file else []
        named = read_formula(self.formula).named if self.formula else []
        wanted = [*label, *(self.features or ()), *(each.column for each in named)]
        table = open_table(path, ReadOptions(**self.read), self.columns, wanted)
        table.require_rows()
        return table
