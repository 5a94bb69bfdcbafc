"""What a model's terms mean for its table of effects: the joint tests, and the units."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from logitflow.data.variety import variety_of
from logitflow.errors import InputError
from logitflow.inference.analysis import Analysis
from logitflow.inference.maximum import ingredients
from logitflow.names import fold_case, suggestion
from logitflow.solvers.rank import Dependencies
from logitflow.terms.base import Inputs
from logitflow.terms.encoder import Encoder
from logitflow.terms.meaning import Meaning

LOOKS_LIKE_ONE = 0.01  # log odds, below which an odds ratio prints as 1.00, or all but
HUGE = math.log(100)


@dataclass(frozen=True)
class Hypothesis:
    """That the coefficients of one term are all 0."""

    term: str
    positions: list[int]  # in θ
    name: str | None  # in tests.csv, if it is there
    is_contained: bool  # in an interaction


def hypotheses(meanings: Sequence[Meaning]) -> list[Hypothesis]:
    """`meanings` are those of θ₁, θ₂, …

    As in R's `drop1`, a term inside an interaction has no test, since that would depend on where
    the other factor has its 0. A curve has no other summary, so it is tested with its interactions.
    """
    members = defaultdict(list)
    firsts: dict[str, Meaning] = {}
    for at, meaning in enumerate(meanings, 1):
        members[meaning.test].append(at)
        firsts.setdefault(meaning.test, meaning)
    products = [each for each in firsts.values() if len(each.factors) > 1]
    found = []
    for term, meaning in firsts.items():
        around = [at for x in products if meaning.factors < x.factors for at in members[x.test]]
        if around and meaning.has_odds_ratio:
            found.append(Hypothesis(term, members[term], None, True))
        else:
            name = term + " and its interactions" * bool(around)
            found.append(Hypothesis(term, sorted(members[term] + around), name, bool(around)))
    return found


def testable(tested: Sequence[Hypothesis], found: Analysis) -> list[Hypothesis]:
    """Without the redundant columns, and those that a level left out of another category would
    replace. So a region has no test beside its towns, as that would hang on the towns left out."""
    kept, parts = set(found.independent.tolist()), [set(each.positions) for each in tested]
    lost = {at for part in parts if part & kept for at in part - kept}
    replaces: dict[int, set[int]] = {}
    if lost:
        dependencies = Dependencies(found.objective, found.objective.counted())
        shares = ingredients(found.objective, dependencies).T
        pairs = zip(dependencies.redundant.tolist(), shares, strict=True)
        replaces = {at: set(np.flatnonzero(each).tolist()) for at, each in pairs if at in lost}
    left = (
        (part & kept).difference(*(each for at, each in replaces.items() if at not in part))
        for part in parts
    )
    return [replace(x, positions=sorted(at)) for x, at in zip(tested, left, strict=True) if at]


def idle_units(encoder: Encoder, meanings: Sequence[Meaning], per: Iterable[str]) -> list[str]:
    """The numbers in `per` that have no odds ratio. A name that is no number is refused."""
    scaled = {fold_case(x): x for each in meanings if each.has_odds_ratio for x in each.numbers}
    numbers = {fold_case(name): name for name in encoder.numeric} | scaled
    for name in per:
        if fold_case(name) not in numbers:
            hint = suggestion(name, numbers.values()) if numbers else "Take it out."
            raise InputError(f"`per`: `{name}` is not a numeric feature. {hint}")
    return [name for name in per if fold_case(name) not in scaled]


def units(meanings: Sequence[Meaning], per: Mapping[str, float]) -> list[float | None]:
    """For each column, the units that its row is for. None for an indicator."""
    sizes = {fold_case(name): float(size) for name, size in per.items()}
    return [
        math.prod(sizes.get(fold_case(name), 1.0) for name in each.numbers)
        if each.numbers and each.has_odds_ratio
        else None
        for each in meanings
    ]


def round_multiple(meaning: Meaning, log_odds: float, error: float, inputs: Inputs) -> float:
    """The power of ten nearest to the term's spread, if one unit's odds ratio cannot be read."""
    is_tiny, is_huge = abs(log_odds) < LOOKS_LIKE_ONE, abs(log_odds) + 2 * error > HUGE
    if not (is_tiny or is_huge):
        return 1.0
    spread = 1.0
    for name in filter(inputs.numeric.__contains__, meaning.numbers):
        values = inputs.number(name)
        values = values[~np.isnan(values)]
        spread *= values.std() if variety_of(values) == "many" else np.ptp(values)
    multiple = 10.0 ** round(math.log10(spread or 1.0))
    return multiple if (is_tiny if multiple > 1 else is_huge) else 1.0
