"""The checks that decide whether a run passes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from logitflow.evaluation.results import Cell, Sweep
from logitflow.names import fold_case, lambda_name, suggestion

Check = dict[str, Any]


def check(
    place: Mapping[str, Any], name: str, passed: bool, expected: str, actual: object
) -> Check:
    where = {"dataset": None, "lambda": None, "solver": None, **place}
    return {"check": name, **where, "passed": bool(passed), "expected": expected, "actual": actual}


def title(result: Check) -> str:
    lam = result["lambda"]
    where = [
        result["dataset"],
        lam is not None and f"λ = {lam if lam == 'best' else lambda_name(lam)}",
        result["solver"],
    ]
    return ", ".join(part for part in [*where, result["check"]] if part)


def outcome(result: Check) -> str:
    actual = result["actual"]
    shown = (
        f"{actual:.12g}" if isinstance(actual, float) else "no value" if actual is None else actual
    )
    return f"expected {result['expected']}, actual {shown}"


def _finished(place: Mapping[str, Any], name: str, fit: Mapping[str, Any]) -> Check:
    passed = fit["status"] in ("converged", "separated")
    actual = fit["status"] if passed else f"{fit['status']}. {fit['note']}"
    return check(place, name, passed, "converged or separated", actual)


def _agreement(first: Cell, other: Cell, tolerance: float) -> Iterator[Check]:
    """Two fits within `tolerance` of one optimum cannot differ by more than this."""
    place = other.place | {"solver": f"{first.solver} and {other.solver}"}
    cost = max(first.fit["cost"], other.fit["cost"])
    allowed = 2 * max(tolerance, 1e-12) * cost
    gap = abs(first.fit["cost"] - other.fit["cost"])
    yield check(place, "costs agree", gap <= allowed, f"a difference of at most {allowed:.3g}", gap)
    # A gap g in the cost moves the probabilities by at most √(g/2) in root mean square.
    difference = other.fit["probability_rms_difference"][first.solver]
    bound = 2 * math.sqrt(allowed) + 1e-9
    yield check(
        place,
        "probabilities agree",
        difference <= bound,
        f"a root mean square difference of at most {bound:.3g}",
        difference,
    )


def _expected_value(cell: Cell, entry: Mapping[str, Any]) -> tuple[str, Any]:
    if "metric" in entry:
        return entry["metric"], cell.summary()[entry["metric"]]
    if "query" in entry:
        return f"query {entry['query']}", cell.fit["queries"][entry["query"]]
    estimates = {row["term"]: row["estimate"] for row in cell.fit["coefficients"]}
    term = entry["term"]
    if term not in estimates:
        term = next((each for each in estimates if fold_case(each) == fold_case(term)), term)
    return f"term {term}", estimates.get(term, f"no such term. {suggestion(term, estimates)}")


def _expectation(sweep: Sweep, entry: Mapping[str, Any]) -> Iterator[Check]:
    lam, solver = entry.get("lambda"), entry.get("solver")
    cells = [
        cell
        for cell in sweep.cells
        if (cell.chosen if lam == "best" else lam in (None, cell.lam))
        and solver in (None, cell.solver)
    ]
    if not cells:
        yield check(
            {"dataset": sweep.name, "lambda": lam, "solver": solver},
            "expect",
            False,
            "a matching cell",
            "none",
        )
    for cell in cells:
        if "status" in entry:
            yield check(
                cell.place,
                "expected status",
                cell.status == entry["status"],
                entry["status"],
                cell.status,
            )
            continue
        name, value = _expected_value(cell, entry)
        low, high = entry.get("min", -math.inf), entry.get("max", math.inf)
        bounds = " and ".join(
            f"{sign} {entry[key]:.12g}"
            for key, sign in (("min", "≥"), ("max", "≤"))
            if key in entry
        )
        yield check(
            cell.place, name, isinstance(value, int | float) and low <= value <= high, bounds, value
        )


def check_sweep(
    sweep: Sweep, expect: Sequence[Mapping[str, Any]], tolerance: float
) -> Iterator[Check]:
    for (lam, cells), first in zip(sweep.by_lambda().items(), sweep.leaders(), strict=True):
        for cell in cells:
            yield _finished(cell.place, "status", cell.fit)
            if cell is not first and cell.status == "converged":
                yield from _agreement(first, cell, tolerance)
        if first.validation and first.validation["metrics"]:
            yield _finished(
                {"dataset": sweep.name, "lambda": lam}, "status of the folds", first.validation
            )
    if sweep.selection:
        chosen = sweep.selection["lambda"]
        actual = sweep.selection["reason"] or f"λ = {lambda_name(chosen)}"
        yield check({"dataset": sweep.name}, "selection", chosen is not None, "a chosen λ", actual)
    for entry in expect:
        yield from _expectation(sweep, entry)
