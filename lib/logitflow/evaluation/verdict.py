"""checks.json."""

from dataclasses import dataclass

from logitflow.evaluation.checks import Check
from logitflow.records import Record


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
