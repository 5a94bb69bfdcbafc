"""The table of effects: in the data's own units, whatever λ and `standardize` are."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.data.observations import Observations
from logitflow.errors import InputError
from logitflow.inference import wording
from logitflow.inference.analysis import Analysis, Choice, analyse
from logitflow.inference.layout import hypotheses, idle_units, round_multiple, testable, units
from logitflow.inference.maximum import NoOptimumError
from logitflow.inference.records import EffectTable, Estimate, JointTest
from logitflow.models.outcome import named, separating_names
from logitflow.models.training import objective_of
from logitflow.runtime import single_threaded_blas
from logitflow.solvers.fitting import Settings
from logitflow.terms.designs import Encoded, encode
from logitflow.terms.encoder import Encoder
from logitflow.terms.meaning import Meaning
from logitflow.terms.recipe import Recipe


@dataclass(frozen=True)
class Effects:
    """The table, and what curves are drawn from."""

    table: EffectTable
    encoder: Encoder
    theta: Array | None = None  # NaN where there is no finite estimate
    spread: Array | None = None  # |vᵀ spread| is half the width of the 95% interval of vᵀθ


@single_threaded_blas
def find_effects(
    recipe: Recipe,
    rows: Observations,
    choice: Choice = "auto",
    per: Mapping[str, float] | None = None,
    encoded: Encoded | None = None,
) -> Effects:
    """Where no table can be made, it says why. Only a mistake in the settings raises an error.

    `encoded` is what the recipe makes of these rows. It saves a matrix if it is not standardised.
    """
    rows = rows.as_binomial()
    encoder = replace(recipe, standardize=False).learn(rows)
    meanings = [meaning for term in encoder.terms for meaning in term.meanings()]
    idle, sizes = idle_units(encoder, meanings, per or {}), units(meanings, per or {})
    reason = limits.beyond_effects(len(rows), encoder.size - 1)
    if encoder.size > rows.total():
        reason = wording.too_many_terms(encoder.size - 1, rows.total())
    if not reason:
        try:
            if encoded is None or encoded.encoder != encoder:
                encoded = encode(encoder, rows.columns)
            objective = objective_of(rows, encoded.design, 0.0)
            with np.errstate(all="ignore"):  # a search may try a θ that overflows, and step back
                found = analyse(objective, rows, choice)
                return _Tabulation(encoder, meanings, sizes, found).effects(idle)
        except MemoryError:
            reason = "there was too little memory"
        except (NoOptimumError, np.linalg.LinAlgError, InputError):  # such as a power's overflow
            reason = wording.NO_OPTIMUM
    table = EffectTable(notes=(f"There are no odds ratios: {reason}.",), observations=rows.total())
    return Effects(table, encoder)


def _known(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


class _Tabulation:
    def __init__(
        self,
        encoder: Encoder,
        meanings: Sequence[Meaning],
        sizes: Sequence[float | None],
        found: Analysis,
    ) -> None:
        self.encoder, self.meanings, self.found = encoder, meanings, found
        self.sizes = [None, *sizes]
        self.hypotheses = {each.term: each for each in hypotheses(meanings)}
        self.tested = testable([each for each in self.hypotheses.values() if each.name], found)
        self.inputs = encoder.inputs(found.rows.columns)
        pairs = zip(sizes, meanings, strict=True)
        shown = np.array([1.0, *((size or 1.0) * each.has_odds_ratio for size, each in pairs)])
        self.findings = found.infer([each.positions for each in self.tested], shown)

    def effects(self, idle: Sequence[str]) -> Effects:
        found, rows = self.found, self.found.rows
        table = EffectTable(
            method=found.method,
            description=wording.description(found, self.findings),
            notes=tuple(self._notes(idle)),
            estimates=tuple(map(self._estimate, range(self.encoder.size))),
            tests=tuple(map(self._test, range(len(self.tested)))),
            observations=rows.total(),
            separated=found.plain.status == "separated",
        )
        theta, spread = self.findings.theta.copy(), self.findings.root * found.reach
        theta[found.redundant] = spread[found.redundant] = 0.0
        return Effects(table, self.encoder, theta, spread)

    def _notes(self, idle: Sequence[str]) -> Iterator[str]:
        found, names = self.found, self.encoder.names
        if found.plain.status == "separated":
            columns, tolerance = found.rows.columns, Settings().tolerance
            blamed = separating_names(
                found.plain, self.encoder, columns, found.objective, tolerance
            )
            is_complete = found.plain.separation == "complete"
            yield wording.separation(blamed, is_complete, remedied=not len(found.infinite))
            references = dict.fromkeys((each.column, each.reference) for each in self.meanings)
            for column, level in references if len(found.infinite) else ():
                if level and f"{column}={level}" in blamed:
                    yield wording.pure_reference(column, level)
        if len(found.redundant):
            yield wording.redundancy(names[at] for at in found.redundant)
        if found.has_few_cases:
            yield wording.few_cases(found.cases, len(found.independent) - 1)
        if idle:
            yield f"`per` is not used for {named(idle)}: one unit has no fixed odds ratio."

    def _estimate(self, at: int) -> Estimate:
        found, findings, size = self.found, self.findings, self.sizes[at]
        row = Estimate(term=self.encoder.names[at], per=size)
        notes = []
        if at:
            meaning = self.meanings[at - 1]
            hypothesis = self.hypotheses[meaning.test]
            row = structs.replace(
                row,
                column=meaning.column,
                level=meaning.level,
                reference=meaning.reference,
                has_odds_ratio=meaning.has_odds_ratio,
                test=hypothesis.name,
            )
            if not meaning.has_odds_ratio or hypothesis.is_contained:
                notes.append(wording.CONTAINED if meaning.has_odds_ratio else wording.CURVE)
        if at not in found.independent:
            return structs.replace(row, note=wording.REDUNDANT)
        numbers = np.r_[findings.theta[at], findings.errors[at], findings.bounds[at]] * (
            size or 1.0
        )
        estimate, error, low, high = map(_known, numbers)
        p_value = _known(findings.p_values[at])
        if size == 1 and estimate is not None:
            multiple = round_multiple(meaning, estimate, error or 0.0, self.inputs)
            row = structs.replace(row, multiple=multiple)
        if at in found.infinite:
            notes = [wording.INFINITE]
        elif found.spread and error is None:
            notes.append(wording.ONE_GROUP if found.spread.units.suffice else wording.FEW_UNITS)
        elif p_value is None or (row.has_odds_ratio and None in (low, high)):
            notes.append(wording.UNSOLVED)
        elif findings.is_rough[at]:
            notes.append(wording.ROUGH)
        if found.has_few_cases:
            notes.append(wording.FEW_CASES)
        return structs.replace(
            row,
            estimate=estimate,
            std_error=error,
            low=low,
            high=high,
            p_value=None if found.has_few_cases else p_value,
            method="wald" if findings.is_wald[at] else found.method,
            note=" ".join(notes) or None,
        )

    def _test(self, at: int) -> JointTest:
        found, hypothesis = self.found, self.tested[at]
        statistic, p_value = self.findings.statistics[at], self.findings.joint_p_values[at]
        note = None
        if found.has_few_cases:
            statistic, p_value, note = math.nan, math.nan, wording.FEW_CASES
        elif math.isnan(statistic):
            note = wording.NO_TEST if found.rows.needs_robust_errors else wording.UNSOLVED
        elif len(positions := hypothesis.positions) == 1 and self.findings.is_rough[positions[0]]:
            note = wording.ROUGH
        method = found.method
        return JointTest(
            term=hypothesis.name or "",
            df=len(hypothesis.positions),
            statistic=_known(statistic),
            p_value=_known(p_value),
            method="likelihood ratio" if method == "profile" else method,
            note=note,
        )
