"""Compare a run with an accepted summary.csv."""

import math
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from logitflow.errors import InputError
from logitflow.evaluation.checks import Check, Place
from logitflow.evaluation.columns import KEY_COLUMNS, METRICS, SPLITS
from logitflow.evaluation.results import Cell
from logitflow.evaluation.verdict import CellName, Change, Comparison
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
    status = cell.folds_status if metric.startswith("cv_") else cell.status
    return status == "separated" and metric.startswith(("cv_", "test_"))


def _changes(cell: Cell, accepted: dict[str, float], tolerance: float) -> Iterator[Change]:
    row = cell.summary()
    for metric, old in accepted.items():
        if _is_arbitrary(cell, metric):
            continue
        new = row[metric]
        worse = new is None or (old - new) * _BETTER[metric] > tolerance + 1e-12
        if worse or abs(new - old) > NOTICEABLE:
            difference = None if new is None else new - old
            yield Change(cell.dataset, cell.lam, cell.solver, metric, old, new, difference, worse)


def compare(
    cells: Sequence[Cell], path: Path, tolerance: float, summary: Path
) -> tuple[list[Check], Comparison]:
    """`path` is the accepted summary.csv, and `summary` this run's."""
    checks: list[Check] = []
    comparison = Comparison(str(path), tolerance, [], [])
    try:
        accepted = _read(path)
    except InputError as error:
        advice = (
            f"{error} To accept the current results: {shlex.join(['cp', str(summary), str(path)])}"
        )
        return [Place().check("baseline", False, "an accepted summary.csv", advice)], comparison
    for cell in cells:
        key = cell.dataset, cell.lam, cell.solver
        if key not in accepted:
            comparison.new_cells.append(CellName(*key))
            continue
        changes, place = list(_changes(cell, accepted.pop(key), tolerance)), Place(*key)
        comparison.changes.extend(changes)
        checks += [
            place.check(
                f"baseline {change.metric}",
                False,
                f"no worse than {change.old:.6g} by more than {tolerance:g}",
                change.new,
            )
            for change in changes
            if change.worse
        ] or [place.check("baseline", True, "no metric worse", "none is")]
    checks += [
        Place(*key).check(
            "baseline", False, "a result, as in the baseline", "the cell has vanished"
        )
        for key in accepted
    ]
    return checks, comparison
