"""Compare a run with an accepted summary.csv."""

import math
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from logitflow.checks.records import CellName, Change, Check, Comparison, Place
from logitflow.errors import InputError
from logitflow.evaluation.results import Cell, Sweep
from logitflow.evaluation.summary_columns import BETTER, KEY_COLUMNS
from logitflow.records import Record
from logitflow.tables.table import open_table

NOTICEABLE = 1e-6  # smaller changes are rounding, and are not listed
# Training scores follow λ, and counts at a threshold jump, even where the model is as good.
OF_CHOSEN_MODEL = ("cv_log_loss", "cv_auc", "test_log_loss", "test_auc")
NOTHING_CHOSEN = (
    "This run chose no model, so there is none to compare or accept. Turn `folds` on or, if they "
    "are on, see the report for why. Or remove `baseline`."
)

_TRUE = ("true", "1")

Scores = dict[str, float]


class Baseline(Record, frozen=True):
    """The config's `baseline`."""

    path: str
    tolerance: float
    lam: Literal["all", "best"]
    metrics: tuple[str, ...] = ()

    def place(self, dataset: str, lam: float, solver: str) -> Place:
        """A result is compared with the accepted one in the same place."""
        return Place(dataset, "best") if self.lam == "best" else Place(dataset, lam, solver)


def _read(baseline: Baseline) -> dict[Place, Scores]:
    table, purpose = open_table(baseline.path, wanted=KEY_COLUMNS), "a baseline is a summary.csv"
    table.require_rows()
    dataset, lam, solver = (table.find(name, purpose) for name in KEY_COLUMNS)
    is_best = baseline.lam == "best"
    wanted = baseline.metrics or (OF_CHOSEN_MODEL if is_best else BETTER)
    metrics = [name for name in wanted if table.has(name)]
    accepted: dict[Place, Scores] = {}
    for batch in table.batches():
        names = [table.column(batch, name).text() for name in (dataset, solver)]
        numbers = table.numbers(batch, [lam, *(table.find(name, "") for name in metrics)]).tolist()
        rows = list(zip(*names, numbers, strict=True))
        if is_best:
            chosen = table.column(batch, table.find("chosen", purpose)).text()
            rows = [row for row, flag in zip(rows, chosen, strict=True) if flag.lower() in _TRUE]
        for name, method, (value, *values) in rows:
            pairs = zip(metrics, values, strict=True)
            scores = {key: old for key, old in pairs if not math.isnan(old)}
            accepted[baseline.place(name, value, method)] = scores
    if not accepted:
        raise InputError(f"{baseline.path} has no row in which `chosen` is true. That needs folds.")
    found = {metric for scores in accepted.values() for metric in scores}
    if lacking := [metric for metric in baseline.metrics if metric not in found]:
        raise InputError(
            f"{baseline.path} has no value for `{lacking[0]}`. "
            "If this run has none either, take it out of `metrics`."
        )
    if not found:
        raise InputError(f"{baseline.path} has none of the scores, such as `cv_log_loss`.")
    return accepted


def _is_arbitrary(cell: Cell, metric: str) -> bool:
    """Held-out scores of a separated fit depend on which of its many finite points was kept."""
    status = cell.folds_status if metric.startswith("cv_") else cell.status
    return status == "separated" and metric.startswith(("cv_", "test_"))


def _changes(cell: Cell, accepted: Scores, baseline: Baseline) -> Iterator[Change]:
    row = cell.summary()
    for metric, old in accepted.items():
        if baseline.lam == "all" and _is_arbitrary(cell, metric):  # a chosen model has no excuse
            continue
        new = row[metric]
        worse = new is None or (old - new) * BETTER[metric] > baseline.tolerance + 1e-12
        if worse or abs(new - old) > NOTICEABLE:
            difference = None if new is None else new - old
            yield Change(cell.dataset, cell.lam, cell.solver, metric, old, new, difference, worse)


def compare(
    sweeps: Sequence[Sweep], baseline: Baseline, summary: Path
) -> tuple[list[Check], Comparison]:
    """`summary` is this run's summary.csv."""
    cells = [cell for sweep in sweeps for cell in sweep.cells]
    if baseline.lam == "best":
        cells = [best for sweep in sweeps if (best := sweep.best)]
    command = shlex.join(["cp", str(summary), baseline.path])
    advice = f"To accept the current results: {command}" if cells else NOTHING_CHOSEN
    tolerance = baseline.tolerance
    try:
        accepted = _read(baseline)
    except InputError as error:
        unread = Place().check("baseline", False, "an accepted summary.csv", f"{error} {advice}")
        return [unread], Comparison(baseline.path, tolerance, [], [])
    checks: list[Check] = []
    all_changes, new_cells = [], []
    for cell in cells:
        scores = accepted.pop(baseline.place(cell.dataset, cell.lam, cell.solver), None)
        if not scores:
            new_cells.append(CellName(cell.dataset, cell.lam, cell.solver))
            continue
        changes, place = list(_changes(cell, scores, baseline)), Place.of(cell)
        all_changes += changes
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
    names = {sweep.name for sweep in sweeps}
    for place in accepted:
        lack = "chose no model" if place.lam == "best" and place.dataset in names else "has none"
        checks.append(
            place.check("baseline", False, "a result, as in the baseline", f"this run {lack}")
        )
    passed, compared = all(check.passed for check in checks), len(cells) - len(new_cells)
    return checks, Comparison(
        baseline.path, tolerance, all_changes, new_cells, compared, None if passed else advice
    )
