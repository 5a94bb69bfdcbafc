"""A check, and checks.json."""

from dataclasses import dataclass
from typing import Literal

from logitflow.evaluation.results import Cell
from logitflow.names import lambda_name
from logitflow.records import Record


class Place(Record, frozen=True):
    """What a check is about: a cell, or less exactly a λ, a dataset or the whole run."""

    dataset: str | None = None
    lam: float | Literal["best"] | None = None
    solver: str | None = None

    @classmethod
    def of(cls, cell: Cell) -> "Place":
        return cls(cell.dataset, cell.lam, cell.solver)

    def check(self, name: str, passed: bool, expected: str, actual: str | float | None) -> "Check":
        return Check(name, self.dataset, self.lam, self.solver, bool(passed), expected, actual)


class Check(Record, frozen=True):
    check: str
    dataset: str | None
    lam: float | Literal["best"] | None
    solver: str | None
    passed: bool
    expected: str
    actual: str | int | float | None

    @property
    def place(self) -> str:
        """Empty for the whole run."""
        lam = self.lam if self.lam is None or self.lam == "best" else lambda_name(self.lam)
        return ", ".join(filter(None, [self.dataset, lam and f"λ = {lam}", self.solver]))

    @property
    def title(self) -> str:
        return ", ".join(filter(None, [self.place, self.check]))

    @property
    def found(self) -> str:
        if isinstance(self.actual, float):
            return f"{self.actual:.12g}"  # a bound may be tight
        return "no value" if self.actual is None else str(self.actual)

    @property
    def outcome(self) -> str:
        return f"expected {self.expected}, actual {self.found}"


class CellName(Record, frozen=True):
    dataset: str
    lam: float
    solver: str


class Change(CellName, frozen=True):
    metric: str
    old: float
    new: float | None
    difference: float | None
    worse: bool


@dataclass(frozen=True)
class Comparison:
    """A run beside its baseline."""

    path: str
    tolerance: float
    changes: list[Change]
    new_cells: list[CellName]
    compared: int = 0  # models
    advice: str | None = None  # how to accept a run that is worse


@dataclass(frozen=True)
class Verdict:
    passed: bool
    failed: int
    checks: list[Check]
    baseline: Comparison | None

    @classmethod
    def of(cls, checks: list[Check], baseline: Comparison | None) -> "Verdict":
        failed = sum(not check.passed for check in checks)
        return cls(not failed, failed, checks, baseline)
