"""The checks of one dataset: that its fits finished, agree, and meet the config's `expect`."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

from logitflow.checks.records import Check, Place
from logitflow.evaluation.records import Assessment, Validation
from logitflow.evaluation.results import Cell, Sweep
from logitflow.names import fold_case, lambda_name, suggestion
from logitflow.records import Record
from logitflow.solvers.result import PROVED


class Expectation(Record, frozen=True):
    """An entry of the config's `expect`. It has one of metric, query, term and status."""

    lam: float | Literal["best"] | None = None
    solver: str | None = None
    metric: str | None = None
    query: str | None = None
    term: str | None = None
    status: str | None = None
    min: float | None = None
    max: float | None = None

    def covers(self, cell: Cell) -> bool:
        at_lambda = cell.chosen if self.lam == "best" else self.lam in (None, cell.lam)
        return at_lambda and self.solver in (None, cell.solver)


def _finished(place: Place, name: str, fit: Assessment | Validation) -> Check:
    passed = fit.status in PROVED
    actual = fit.status if passed else f"{fit.status}. {fit.note}"
    return place.check(name, passed, "converged or separated", actual)


def _agreement(first: Cell, other: Cell, tolerance: float) -> Iterator[Check]:
    """Two fits within `tolerance` of one optimum cannot differ by more than this."""
    place = Place(other.dataset, other.lam, f"{first.solver} and {other.solver}")
    allowed = 2 * max(tolerance, 1e-12) * max(first.fit.cost, other.fit.cost)
    gap = abs(first.fit.cost - other.fit.cost)
    yield place.check("costs agree", gap <= allowed, f"a difference of at most {allowed:.3g}", gap)
    # A gap g in the cost moves the probabilities by at most √(g/2) in root mean square.
    difference = other.fit.probability_rms_difference[first.solver]
    bound = 2 * math.sqrt(allowed) + 1e-9
    expected = f"a root mean square difference of at most {bound:.3g}"
    yield place.check("probabilities agree", difference <= bound, expected, difference)


def _expected_value(cell: Cell, entry: Expectation) -> tuple[str, str | float | None]:
    if entry.metric is not None:
        return entry.metric, cell.summary()[entry.metric]
    if entry.query is not None:
        return f"query {entry.query}", cell.fit.queries[entry.query]
    table, term = cell.fit.coefficients, str(entry.term)
    estimates = dict(zip(table.terms, table.estimates, strict=True))
    if term not in estimates:
        term = next((each for each in estimates if fold_case(each) == fold_case(term)), term)
    if term not in estimates:
        return f"term {term}", f"no such term. {suggestion(term, estimates)}"
    return f"term {term}", estimates[term]


def _expectation(sweep: Sweep, entry: Expectation) -> Iterator[Check]:
    cells = list(filter(entry.covers, sweep.cells))
    if not cells:
        place = Place(sweep.name, entry.lam, entry.solver)
        yield place.check("expect", False, "a matching cell", "none")
    low = -math.inf if entry.min is None else entry.min
    high = math.inf if entry.max is None else entry.max
    limits = (("≥", entry.min), ("≤", entry.max))
    bounds = " and ".join(f"{sign} {limit:.12g}" for sign, limit in limits if limit is not None)
    for cell in cells:
        place = Place.of(cell)
        if entry.status:
            yield place.check(
                "expected status", cell.status == entry.status, entry.status, cell.status
            )
        else:
            name, value = _expected_value(cell, entry)
            yield place.check(
                name, isinstance(value, int | float) and low <= value <= high, bounds, value
            )


def check_sweep(sweep: Sweep, expect: Sequence[Expectation], tolerance: float) -> Iterator[Check]:
    for (lam, cells), first in zip(sweep.by_lambda().items(), sweep.leaders(), strict=True):
        for cell in cells:
            yield _finished(Place.of(cell), "status", cell.fit)
            if cell is not first and cell.status == "converged":
                yield from _agreement(first, cell, tolerance)
        if first.validation and first.validation.folds:
            yield _finished(Place(sweep.name, lam), "status of the folds", first.validation)
    if selection := sweep.selection:
        actual = selection.reason if selection.lam is None else f"λ = {lambda_name(selection.lam)}"
        yield Place(sweep.name).check("selection", selection.lam is not None, "a chosen λ", actual)
    for entry in expect:
        yield from _expectation(sweep, entry)
