"""What a table of effects says about its method and its gaps."""

from collections.abc import Iterable

from logitflow.inference.analysis import Analysis
from logitflow.inference.findings import Findings
from logitflow.inference.robust import FEWEST, Robust, Units
from logitflow.models.outcome import named
from logitflow.names import counted

REDUNDANT = "Left out: it is constant, or earlier terms say the same."
INFINITE = "No interval: the classes separate, so this has no finite maximum-likelihood estimate."
ONE_GROUP = "No interval: it rests on a single group."
FEW_UNITS = f"No interval: there are under {FEWEST} groups, or effective rows."
FEW_CASES = "No p-value: the rarer class has fewer cases than the model has terms."
UNSOLVED = "Not all was computed: a refit did not settle."
ROUGH = "Approximate: Wald's figures stand in, as Firth's profiles are too many for this table."
CURVE = "No odds ratio: it cannot change alone. See its joint test and its curve."
CONTAINED = "Holds where the terms that it interacts with are 0 or at their reference."
NO_TEST = "No test: it needs an error for each column, and more groups than columns."
NO_OPTIMUM = (
    "rounding kept the fit without a penalty from its optimum. Lower `degree`, or subtract a "
    "round number from columns that lie far from 0"
)


def _units(units: Units) -> str:
    parts = [] if units.groups is None else [counted(units.groups, "group")]
    if units.effective_rows is not None:
        parts.append(f"sampling weights that amount to {counted(units.effective_rows, 'row')}")
    return " and ".join(parts)


def description(found: Analysis, findings: Findings) -> str:
    estimator = "Firth's penalised likelihood" if found.firth else "Maximum likelihood"
    if found.fit is None:
        return "Maximum likelihood, which has no finite estimates here."
    if found.spread is None:
        stand_in = " Wald's intervals stand in where they differ by under 1%."
        if rough := int(findings.is_rough.sum()):
            stand_in = f" Wald's stand in for {counted(rough, 'term')} that cost too much."
        stand_in *= bool(findings.is_wald.any())
        return f"{estimator}, with profile intervals and likelihood-ratio tests.{stand_in}"
    return f"{estimator}{errors(found.spread)}."


def errors(spread: Robust) -> str:
    units = _units(spread.units)
    if not spread.units.suffice:
        return f", without intervals or p-values: {units} are too few to show the spread"
    kind = "robust errors" if spread.method == "robust" else "jackknife errors and t intervals"
    return f", with {kind} for {units}"


def redundancy(names: Iterable[str]) -> str:
    return f"Redundant, as earlier terms say the same, and left out: {named(names)}."


def separation(names: Iterable[str], is_complete: bool, remedied: bool) -> str:
    what = "the two classes completely" if is_complete else "some rows from the other class"
    result = (
        "Firth's method gives every term a finite estimate"
        if remedied
        else "The terms that this makes infinite have no interval"
    )
    return f"{named(names) or 'The terms'} can separate {what}. {result}."


def pure_reference(column: str, level: str) -> str:
    return (
        f"`{level}` is the reference of `{column}`, so no level has a finite odds ratio against "
        "it. Set `reference` to a level that holds both classes."
    )


def few_cases(cases: int, terms: int) -> str:
    return (
        f"The rarer class has {counted(cases, 'case')}, fewer than the {terms:,} terms, so there "
        "are no p-values and the estimates are rough. Use fewer `features`."
    )


def too_many_terms(terms: int, observations: int) -> str:
    return (
        f"the model has {terms:,} terms, and {counted(observations, 'row')} cannot determine so "
        "many without a penalty. Use fewer `features`"
    )
