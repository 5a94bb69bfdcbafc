"""A sweep's results in memory, as the aggregates see them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from logitflow.data.description import Description
from logitflow.evaluation.records import Assessment, Metrics, Reliability, Selection, Validation
from logitflow.evaluation.summary_columns import COLUMNS, METRICS
from logitflow.names import lambda_name
from logitflow.solvers.result import Status


@dataclass(frozen=True, eq=False)
class Cell:
    """One dataset x λ x solver."""

    fit: Assessment
    validation: Validation | None  # where there are folds
    chosen: bool = False

    @property
    def dataset(self) -> str:
        return self.fit.dataset

    @property
    def lam(self) -> float:
        return self.fit.lam

    @property
    def solver(self) -> str:
        return self.fit.solver

    @property
    def status(self) -> Status:
        return self.fit.status

    @property
    def folds_status(self) -> Status | None:
        return self.validation.status if self.validation else None

    @property
    def splits(self) -> dict[str, Metrics]:
        """The metrics of each of train, cv and test that exists."""
        held_out = self.validation.metrics if self.validation else None
        found = {"train": self.fit.train, "cv": held_out, "test": self.fit.test}
        return {split: metrics for split, metrics in found.items() if metrics}

    @property
    def reliabilities(self) -> dict[str, Reliability]:
        """Likewise, of cv and test."""
        held_out = self.validation.reliability if self.validation else None
        found = {"cv": held_out, "test": self.fit.test_reliability}
        return {split: each for split, each in found.items() if each}

    @property
    def notes(self) -> list[str]:
        notes = [self.fit.note]
        # That the folds of a separated fit separate too goes without saying.
        if self.validation and self.validation.folds and self.status != "separated":
            notes.append(self.validation.note)
        return list(filter(None, notes))

    def summary(self) -> dict[str, Any]:
        """The cell's row of summary.csv, by column."""
        values: dict[str, Any] = {
            "dataset": self.dataset,
            "lambda": lambda_name(self.lam),
            "solver": self.solver,
            "status": self.status,
            "iterations": self.fit.iterations,
            "rows": self.fit.rows,
            "cost": self.fit.cost,
            "chosen": self.chosen,
            "note": " ".join(self.notes) or None,
        }
        for split, metrics in self.splits.items():
            values |= {f"{split}_{name}": getattr(metrics, name) for name in METRICS}
        for split, found in self.reliabilities.items():
            for name, interval in (("auc", found.auc), ("log_loss", found.log_loss)):
                if interval:
                    values[f"{split}_{name}_low"] = interval.low
                    values[f"{split}_{name}_high"] = interval.high
            values[f"{split}_calibration_slope"] = found.calibration_slope
            values[f"{split}_calibration_intercept"] = found.calibration_intercept
        if self.validation and self.validation.sd:
            values |= {f"cv_{name}_sd": sd for name, sd in self.validation.sd.items()}
        return {column: values.get(column) for column in COLUMNS}


@dataclass(frozen=True)
class Sweep:
    """One dataset's cells, by ascending λ and then in the order of `solvers`."""

    name: str
    data: Description
    cells: list[Cell]
    selection: Selection | None = None  # where there are folds

    def by_lambda(self) -> dict[float, list[Cell]]:
        groups: dict[float, list[Cell]] = {}
        for cell in self.cells:
            groups.setdefault(cell.lam, []).append(cell)
        return groups

    def leaders(self) -> list[Cell]:
        """For each λ, the cell that speaks for it."""
        return [
            cells[leader([cell.status for cell in cells])] for cells in self.by_lambda().values()
        ]

    @property
    def best(self) -> Cell | None:
        return next((cell for cell in self.leaders() if cell.chosen), None)


def leader(statuses: Sequence[Status]) -> int:
    """The first solver that converged or, if none did, the first."""
    return statuses.index("converged") if "converged" in statuses else 0


def spread_evenly(count: int, most: int) -> list[int]:
    """At most `most` positions out of `count`, the first and last among them."""
    if count <= most:
        return list(range(count))
    return [round(at * (count - 1) / max(1, most - 1)) for at in range(most)]
