"""A sweep's results in memory, as the aggregates see them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from logitflow.data.description import Description
from logitflow.evaluation.columns import COLUMNS
from logitflow.names import lambda_name


@dataclass(frozen=True)
class Cell:
    """One dataset x λ x solver."""

    dataset: str
    lam: float
    solver: str
    fit: Mapping[str, Any]  # metrics.json
    validation: Mapping[str, Any] | None  # validation.json, where there are folds
    chosen: bool = False

    @property
    def status(self) -> str:
        return str(self.fit["status"])

    @property
    def place(self) -> dict[str, Any]:
        return {"dataset": self.dataset, "lambda": self.lam, "solver": self.solver}

    @property
    def splits(self) -> dict[str, Mapping[str, Any]]:
        """The metrics of each of train, cv and test that exists."""
        found = {
            "train": self.fit["train"],
            "cv": (self.validation or {}).get("metrics"),
            "test": self.fit["test"],
        }
        return {split: metrics for split, metrics in found.items() if metrics}

    @property
    def notes(self) -> list[str]:
        # That the folds of a separated fit separate too goes without saying.
        folds = self.validation and self.validation["metrics"] and self.status != "separated"
        return [
            note for note in (self.fit["note"], folds and (self.validation or {})["note"]) if note
        ]

    def summary(self) -> dict[str, Any]:
        """The cell's row of summary.csv."""
        values = {**self.fit, **self.place, "lambda": lambda_name(self.lam), "chosen": self.chosen}
        values["note"] = " ".join(self.notes) or None
        for split, metrics in self.splits.items():
            values |= {f"{split}_{name}": value for name, value in metrics.items()}
        values |= {
            f"cv_{name}_sd": sd for name, sd in ((self.validation or {}).get("sd") or {}).items()
        }
        return {column: values.get(column) for column in COLUMNS}


@dataclass(frozen=True)
class Sweep:
    """One dataset's cells, by ascending λ and then in the order of `solvers`."""

    name: str
    data: Description
    cells: list[Cell]
    selection: Mapping[str, Any] | None = None  # selection.json, where there are folds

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


def leader(statuses: list[str]) -> int:
    """The first solver that converged or, if none did, the first."""
    return statuses.index("converged") if "converged" in statuses else 0


def spread_evenly(count: int, most: int) -> list[int]:
    """At most `most` positions out of `count`, the first and last among them."""
    if count <= most:
        return list(range(count))
    return [round(at * (count - 1) / max(1, most - 1)) for at in range(most)]
