"""What a model's terms mean for its table of effects: the joint tests, and the units."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from logitflow.data.variety import variety_of
from logitflow.errors import InputError
from logitflow.names import fold_case, suggestion
from logitflow.terms.base import Inputs
from logitflow.terms.meaning import Meaning

LOOKS_LIKE_ONE = 0.005  # log odds, below which an odds ratio prints as 1.00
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


def units(meanings: Sequence[Meaning], per: Mapping[str, float]) -> list[float | None]:
    """For each column, the units that its row is for. None for an indicator."""
    numbers = {fold_case(x): x for each in meanings if each.has_odds_ratio for x in each.numbers}
    for name in per:
        if fold_case(name) not in numbers:
            hint = suggestion(name, numbers.values()) if numbers else "Take it out."
            raise InputError(f"`per`: `{name}` is not a number with an odds ratio. {hint}")
    sizes = {fold_case(name): float(size) for name, size in per.items()}
    return [
        math.prod(sizes.get(fold_case(name), 1.0) for name in each.numbers)
        if each.numbers and each.has_odds_ratio
        else None
        for each in meanings
    ]


def round_multiple(meaning: Meaning, log_odds: float, inputs: Inputs) -> float:
    """The power of ten nearest to the term's spread, if one unit's odds ratio cannot be read."""
    if LOOKS_LIKE_ONE <= abs(log_odds) <= HUGE:
        return 1.0
    spread = 1.0
    for name in filter(inputs.numeric.__contains__, meaning.numbers):
        values = inputs.number(name)
        values = values[~np.isnan(values)]
        spread *= values.std() if variety_of(values) == "many" else np.ptp(values)
    multiple = 10.0 ** round(math.log10(spread or 1.0))
    return max(multiple, 1.0) if abs(log_odds) < LOOKS_LIKE_ONE else min(multiple, 1.0)
