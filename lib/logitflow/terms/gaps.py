"""A flag for each numeric column's gaps: that a number is missing may say more than the number."""

from collections.abc import Iterator, Sequence

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.observations import Observations
from logitflow.names import EMPTY
from logitflow.terms.base import Combination, DenseTerm, Inputs, Shared
from logitflow.terms.meaning import Meaning
from logitflow.terms.numbers import Number
from logitflow.terms.sql import Part, Vocabulary, case, is_number, real

CHANCE = 0.01  # gaps that all fall in one class are telling if chance does that less often


class Gaps(DenseTerm, frozen=True, tag="gaps"):
    columns: list[str]

    @property
    def numeric(self) -> list[str]:
        return self.columns

    @property
    def names(self) -> list[str]:
        return [f"{name}={EMPTY}" for name in self.columns]

    def meanings(self) -> list[Meaning]:
        return [
            Meaning(column, name, frozenset([name]), EMPTY, "(filled)")
            for column, name in zip(self.columns, self.names, strict=True)
        ]

    def values(self, inputs: Inputs) -> Array:
        return np.isnan(inputs.numbers(self.columns)).astype(float)

    def sql(self, theta: Sequence[float], vocabulary: Vocabulary) -> Iterator[Part]:
        for name, column, effect in zip(self.names, self.columns, theta, strict=True):
            yield Part(name, case([(is_number(column), "0e0")], real(effect)))

    def pieces(self) -> list[tuple["Gaps", list[int]]]:
        return [(Gaps([name]), [at]) for at, name in enumerate(self.columns)]

    def combination(self, shared: Shared) -> Combination:
        sources = [shared.gaps[name] for name in self.columns]
        return Combination(sources, range(len(sources)), np.ones(len(sources)))


def learn_gaps(numbers: Sequence[Number], inputs: Inputs, rows: Observations) -> list[Gaps]:
    """One term, or none if no column needs a flag.

    Two kinds of flag would only cost the fit at λ = 0 its standard errors, and are left out: one
    that repeats an earlier flag, and one whose few gaps lie in a single class by chance.
    """
    positive, counts = rows.positive, rows.row_counts()
    training = counts > 0
    share = float(np.average(positive, weights=counts))
    flagged, patterns = [], set()
    for number in numbers:
        gaps = np.isnan(inputs.number(number.name)) & training
        if not gaps.any():
            continue
        classes, pattern = positive[gaps], np.packbits(gaps).tobytes()
        chance = (share if classes[0] else 1 - share) ** int(counts[gaps].sum())
        is_telling = classes.min() != classes.max() or chance < CHANCE
        if number.variety == "two_values" or (is_telling and pattern not in patterns):
            flagged.append(number.name)
            patterns.add(pattern)
    return [Gaps(flagged)] if flagged else []
