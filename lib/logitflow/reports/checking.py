"""The checks, for a reader."""

from collections import Counter
from collections.abc import Mapping, Sequence

from logitflow.checks.records import Check
from logitflow.evaluation.results import Sweep
from logitflow.names import counted
from logitflow.reports.findings import lambda_in
from logitflow.reports.markup import Table, captioned, prose

MOST_ROWS = 100  # checks.json has them all
# The checks of every run: what each is called, and what it means that all of its kind passed.
_ROUTINE = {
    "status": ("The fit", "Each fit reached its optimum, or proved that there is none"),
    "status of the folds": ("The folds' fits", "Each fit in the folds did the same"),
    "costs agree": ("The solvers' costs", "The solvers agree on the cost"),
    "probabilities agree": ("The solvers' probabilities", "The solvers agree on the probabilities"),
    "selection": ("The choice of λ", "A λ could be chosen"),
    "baseline": ("The baseline", "No score is worse than in the baseline"),
}


def tally(checks: Sequence[Check]) -> str:
    failed = sum(not each.passed for each in checks)
    total = counted(len(checks), "check")
    return f"{failed:,} of {total} failed" if failed else f"All {total} passed"


def _place(check: Check, sweeps: Mapping[str, Sweep]) -> str:
    lam, sweep = check.lam, sweeps.get(check.dataset or "")
    if sweep and lam is not None and lam != "best":
        return f"{sweep.name}, λ = {lambda_in(sweep, lam)}" + f", {check.solver}" * bool(
            check.solver
        )
    return check.place


def failure_lines(checks: Sequence[Check], sweeps: Mapping[str, Sweep]) -> list[str]:
    return [
        f"{', '.join(filter(None, [_place(each, sweeps), each.check]))}: {each.outcome}"
        for each in checks
        if not each.passed
    ]


def _table(caption: str, checks: Sequence[Check], sweeps: Mapping[str, Sweep]) -> Table:
    rows = [
        [
            prose(_ROUTINE[each.check][0] if each.check in _ROUTINE else f"`{each.check}`"),
            _place(each, sweeps) or "the run",
            prose(each.expected),
            prose(each.found),
        ]
        for each in checks[:MOST_ROWS]
    ]
    caption = captioned(caption, "first", len(rows), len(checks))
    return Table(caption, ["Check", "Where", "Expected", "Found"], rows, is_prose=True)


def failures(checks: Sequence[Check], sweeps: Mapping[str, Sweep]) -> Table:
    return _table("Failed checks", [each for each in checks if not each.passed], sweeps)


def met_expectations(checks: Sequence[Check], sweeps: Mapping[str, Sweep]) -> Table:
    met = [each for each in checks if each.passed and each.check not in _ROUTINE]
    return _table("Expectations of the config that hold", met, sweeps)


def routine_passes(checks: Sequence[Check]) -> list[str]:
    failed = {each.check for each in checks if not each.passed}
    times = Counter(each.check for each in checks if each.check not in failed)
    return [
        f"{meaning} ({counted(times[name], 'check')})."
        for name, (_, meaning) in _ROUTINE.items()
        if times[name]
    ]
