"""Compare a run with an accepted summary.csv."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from logitflow.errors import InputError
from logitflow.evaluation.checks import Check, check
from logitflow.evaluation.columns import KEY_COLUMNS, METRICS, SPLITS
from logitflow.evaluation.results import Cell
from logitflow.tables.table import open_table

_BETTER = {"cost": -1} | {
    f"{split}_{name}": sign for split in SPLITS for name, (_, sign) in METRICS.items() if sign
}
NOTICEABLE = 1e-6  # smaller changes are rounding, and are not listed

Key = tuple[str, float, str]


def _read(path: Path) -> dict[Key, dict[str, float]]:
    table = open_table(path, wanted=KEY_COLUMNS)
    table.require_rows()
    dataset, lam, solver = (table.find(name, "a baseline is a summary.csv") for name in KEY_COLUMNS)
    metrics = [name for name in _BETTER if table.has(name)]
    accepted = {}
    for batch in table.batches():
        names = [table.column(batch, name).text() for name in (dataset, solver)]
        numbers = table.numbers(batch, [lam, *(table.find(name, "") for name in metrics)]).tolist()
        for name, method, (value, *values) in zip(*names, numbers, strict=True):
            pairs = zip(metrics, values, strict=True)
            accepted[name, value, method] = {key: old for key, old in pairs if not math.isnan(old)}
    return accepted


def _is_arbitrary(cell: Cell, metric: str) -> bool:
    """Held-out scores of a separated fit depend on which of its many finite points was kept."""
    status = (cell.validation or {}).get("status") if metric.startswith("cv_") else cell.status
    return status == "separated" and metric.startswith(("cv_", "test_"))


def compare(
    cells: Sequence[Cell], path: Path, tolerance: float
) -> tuple[list[Check], dict[str, Any]]:
    """The checks, and the changes and new cells for summary.md."""
    checks: list[Check] = []
    changes: list[dict[str, Any]] = []
    new_cells: list[dict[str, Any]] = []
    report = {"path": str(path), "tolerance": tolerance, "changes": changes, "new_cells": new_cells}
    try:
        accepted = _read(path)
    except InputError as error:
        advice = f"{error} To accept the current results: cp results/summary.csv {path}"
        return [check({}, "baseline", False, "an accepted summary.csv", advice)], report
    for cell in cells:
        old_values = accepted.pop((cell.dataset, cell.lam, cell.solver), None)
        if old_values is None:
            new_cells.append(cell.place)
            continue
        row, failures = cell.summary(), []
        for metric, old in old_values.items():
            new = row[metric]
            if _is_arbitrary(cell, metric):
                continue
            worse = new is None or (old - new) * _BETTER[metric] > tolerance + 1e-12
            if worse or abs(new - old) > NOTICEABLE:
                difference = None if new is None else new - old
                changes.append(
                    cell.place
                    | {
                        "metric": metric,
                        "old": old,
                        "new": new,
                        "difference": difference,
                        "worse": worse,
                    }
                )
            if worse:
                expected = f"no worse than {old:.6g} by more than {tolerance:g}"
                failures.append(check(cell.place, f"baseline {metric}", False, expected, new))
        checks += failures or [check(cell.place, "baseline", True, "no metric worse", "none is")]
    for key in accepted:
        place = dict(zip(KEY_COLUMNS, key, strict=True))
        checks.append(
            check(place, "baseline", False, "a result, as in the baseline", "the cell has vanished")
        )
    return checks, report
