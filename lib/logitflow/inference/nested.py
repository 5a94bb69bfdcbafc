"""Does a model fit better than a special case of it, beyond chance?

One model is nested in another if the other's columns can make all of its own, whatever the terms
are called: `age` is nested in `spline(age, 4)`. The larger is then written as the smaller's columns
and some more, and those get a joint test like any in tests.csv.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations

import numpy as np
from msgspec import structs
from scipy.special import chdtrc

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.core.design import Design
from logitflow.data.observations import Observations
from logitflow.inference import wording
from logitflow.inference.analysis import Choice, analyse
from logitflow.inference.maximum import NoOptimumError, independent_columns, with_columns
from logitflow.inference.records import NestedTest
from logitflow.models.training import objective_of
from logitflow.runtime import single_threaded_blas
from logitflow.terms.designs import encode
from logitflow.terms.encoder import Encoder
from logitflow.terms.recipe import Recipe

OTHER_ROWS = (
    "No test: they differ in their rows, counts, weights or offset. If gaps are the cause, set "
    "`missing: impute`, or remove those rows from the table."
)


@dataclass(frozen=True)
class Candidate:
    name: str
    label: tuple[str, str]  # its column, and the positive value
    recipe: Recipe
    rows: Observations
    choice: Choice

    @cached_property
    def encoder(self) -> Encoder:
        return replace(self.recipe, standardize=True).learn(self.rows)  # for the sake of rounding

    @cached_property
    def design(self) -> Design:
        return encode(self.encoder, self.rows.columns).design

    @cached_property
    def rank(self) -> int:
        return len(independent_columns(objective_of(self.rows, self.design, 0.0)))

    @property
    def columns(self) -> set[str]:
        return {*self.recipe.numeric, *self.recipe.categorical}


def _have_same_rows(first: Observations, second: Observations) -> bool:
    fields = ("row", "label", "count", "weight", "offset")
    return all(np.array_equal(getattr(first, each), getattr(second, each)) for each in fields)


def _tested(test: NestedTest, larger: Candidate, both: Design, columns: Array) -> NestedTest:
    """The last `test.df` of the `columns` are those that the larger model adds."""
    objective = with_columns(objective_of(larger.rows, both, 0.0), columns)
    added = np.arange(len(columns))[-(test.df or 0) :]
    found = analyse(objective, larger.rows.as_binomial(), larger.choice)
    if found.has_few_cases:
        return structs.replace(test, note=wording.FEW_CASES)
    if found.method == "profile":  # one refit, where `infer` makes one for each column
        statistic = found.deviance_without(added)
        p_value = chdtrc(len(added), statistic)
    else:
        findings = found.infer([added.tolist()], np.zeros(len(columns)))
        statistic, p_value = findings.statistics[0], findings.joint_p_values[0]
    if np.isnan(statistic):
        is_robust = found.method in ("robust", "jackknife")
        return structs.replace(test, note=wording.NO_TEST if is_robust else wording.UNSOLVED)
    method = "likelihood ratio" if found.method == "profile" else found.method
    return structs.replace(test, statistic=float(statistic), p_value=float(p_value), method=method)


def _test(larger: Candidate, smaller: Candidate) -> NestedTest | None:
    """None if they are not nested that way round."""
    test, size = NestedTest(larger.name, smaller.name), larger.encoder.size
    is_wider = (len(larger.columns), size) > (len(smaller.columns), smaller.encoder.size)
    if not _have_same_rows(larger.rows, smaller.rows):
        return structs.replace(test, note=OTHER_ROWS) if is_wider else None
    if limits.beyond_effects(len(larger.rows), max(size, smaller.encoder.size) - 1):
        note = "No test: there are too many terms for a table of effects."
        return structs.replace(test, note=note) if is_wider else None
    if larger.rank <= smaller.rank:
        return None
    both = Design([*smaller.design.blocks, *larger.design.blocks])
    columns = independent_columns(objective_of(larger.rows, both, 0.0))
    if len(columns) > larger.rank:
        return None
    test = structs.replace(test, df=int((columns >= smaller.design.size).sum()))
    try:
        with np.errstate(all="ignore"):  # a search may try a θ that overflows, and step back
            return _tested(test, larger, both, columns)
    except (NoOptimumError, np.linalg.LinAlgError):
        return structs.replace(test, note=f"No test: {wording.NO_OPTIMUM}.")


@single_threaded_blas
def nested_tests(candidates: Sequence[Candidate]) -> list[NestedTest]:
    """Of the entries that read one table: each nested pair in which one has a formula."""
    tests = (
        _test(larger, smaller)
        for larger, smaller in permutations(candidates, 2)
        if (larger.recipe.formula or smaller.recipe.formula)
        and larger.label == smaller.label
        and larger.columns >= smaller.columns
    )
    return list(filter(None, tests))
