"""The checks that decide whether a run passes."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

from logitflow.evaluation.records import Assessment, Validation
from logitflow.evaluation.results import Cell, Sweep
from logitflow.names import fold_case, lambda_name, suggestion
from logitflow.records import Record
from logitflow.solvers.result import PROVED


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
