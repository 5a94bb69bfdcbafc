"""A formula's terms, as learned from training rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from logitflow import limits
from logitflow.core.arrays import Array
from logitflow.data.observations import Observations
from logitflow.data.variety import ROUNDING
from logitflow.errors import InputError
from logitflow.formula.factors import Factor, FormulaTerm, term_name
from logitflow.runtime import parallel_map
from logitflow.terms.base import Inputs
from logitflow.terms.category import UNSEEN, Category
from logitflow.terms.encoder import AnyTerm
from logitflow.terms.gaps import learn_gaps
from logitflow.terms.numbers import learn_number
from logitflow.terms.products import Interaction, Product
from logitflow.terms.splines import Spline, learn_spline
from logitflow.terms.variables import Indicators, Variable


def _has_all_levels(category: Factor, term: FormulaTerm, earlier: Sequence[FormulaTerm]) -> bool:
    """R's rule: the reference needs no indicator if an earlier term has the rest of this one."""
    rest = set(term) - {category}
    return bool(rest) and not any(rest.issubset(each) for each in earlier)


def _uncentred(formula: Sequence[FormulaTerm]) -> set[Factor]:
    """(a − mean) × b is a × b less some b, so centring a changes a model that lacks the term b."""
    whole: set[frozenset[Factor]] = {frozenset()}  # the terms that come with all of their parts
    found = set()
    for term in map(frozenset, formula):
        lacking = {factor for factor in term if term - {factor} not in whole}
        found |= lacking
        if not lacking:
            whole.add(term)
    return found


@dataclass(frozen=True)
class Lesson:
    """The rows to learn from, and how. Those of weight 0 have no influence."""

    inputs: Inputs
    rows: Observations
    standardize: bool
    impute: bool
    has_trials: bool

    @cached_property
    def weights(self) -> Array | None:
        return self.rows.weights()

    def variable(self, factor: Factor, centre: bool) -> Variable:
        training = None if self.weights is None else np.flatnonzero(self.weights)
        kept = None if self.weights is None else self.weights[training]
        values = factor.applied(self.inputs.number(factor.column))
        scaled = self.standardize and factor.basis != "spline"
        number = learn_number(factor.column, values, training, kept, scaled, self.impute)
        if factor.basis == "spline":
            if number.variety == "constant":  # every row is then taken as 0, where this is 0 too
                spline = learn_spline(np.zeros(1), None, factor.width)
            else:
                spline = self._spline(values, factor.width, centre)
            return Variable(number, factor.function, spline=spline)
        number = number if centre else replace(number, centre=0.0)
        return Variable(number, factor.function, factor.width)

    def _spline(self, values: Array, df: int, centre: bool) -> Spline:
        weights = np.ones(len(values)) if self.weights is None else self.weights
        known = np.flatnonzero(~np.isnan(values) & (weights > 0))
        values, weights = values[known], weights[known]
        if self.has_trials:  # as in R, each row of the file counts once
            firsts = np.unique(self.rows.row[known], return_index=True)[1]
            spline = learn_spline(values[firsts], None, df)
        else:
            counts = self.rows.count
            spline = learn_spline(values, None if counts is None else counts[known], df)
        if not self.standardize:
            return spline
        columns = spline.values(values)
        means = np.average(columns, 0, weights)
        spreads = np.sqrt(np.average(np.square(columns - means), 0, weights))
        return spline.rescaled(means * centre, np.where(spreads > ROUNDING, spreads, 1.0))

    def interaction(self, factors: list[Variable | Indicators]) -> Interaction:
        term = Interaction(factors, [])
        cells = term.cells(self.inputs) - UNSEEN
        totals = np.bincount(cells, self.weights, math.prod(term.shape) + 1)[1:]
        return Interaction(factors, np.flatnonzero(totals == 0).tolist())


def _check_widths(
    formula: Sequence[FormulaTerm], categories: Mapping[str, Category], rows: int
) -> None:
    """Before anything of that size is made. A lone category is held as codes, however wide."""
    widths, stored = {}, 0
    for term in formula:
        levels = [categories[each.column].width + 1 for each in term if each.column in categories]
        if len(term) > 1 or not levels:
            stored += (numbers := math.prod(each.width for each in term))
            widths[term] = numbers * math.prod(levels)
    if sum(widths.values()) > limits.TERMS or 8 * rows * stored > limits.FEATURE_BYTES:
        widest = max(widths, key=widths.__getitem__)
        raise InputError(
            f"`formula` gives up to {sum(widths.values()):,} columns for {rows:,} rows, and "
            f"`{term_name(widest)}` alone {widths[widest]:,}. The limits are {limits.TERMS:,} "
            f"columns and {limits.FEATURE_BYTES / 1e9:.0f} GB. Take out an interaction, or merge "
            "rare levels."
        )


def _check_sizes(
    formula: Sequence[FormulaTerm], variables: Mapping[Factor, Variable], inputs: Inputs
) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        sizes = {key: float(np.abs(each.values(inputs)).max()) for key, each in variables.items()}
    for term in formula:
        if not math.prod(sizes.get(each, 1.0) for each in term) <= limits.MAGNITUDE:
            raise InputError(
                f"the term `{term_name(term)}` exceeds {limits.MAGNITUDE:g}. Set "
                "`standardize: true`, or use a lower power."
            )


def learn_formula(
    formula: Sequence[FormulaTerm], categories: Mapping[str, Category], lesson: Lesson
) -> list[AnyTerm]:
    """The numbers, their gaps and the categories, as without a formula; then the interactions."""
    inputs, rows = lesson.inputs, lesson.rows
    _check_widths(formula, categories, len(rows))
    factors = dict.fromkeys(factor for term in formula for factor in term)
    numbers = [factor for factor in factors if factor.column not in categories]
    uncentred = _uncentred(formula)
    learned = parallel_map(lambda each: lesson.variable(each, each not in uncentred), numbers)
    variables = dict(zip(numbers, learned, strict=True))
    _check_sizes(formula, variables, inputs)
    alone = [term[0] for term in formula if len(term) == 1]
    terms: list[AnyTerm] = [Product([variables[each]]) for each in alone if each in variables]
    if lesson.impute:
        by_column = {each.number.name: each.number for each in variables.values()}
        terms += learn_gaps([*by_column.values()], inputs, rows)
    terms += [categories[each.column] for each in alone if each not in variables]
    for at, term in enumerate(formula):
        if len(term) == 1:
            continue
        if all(each in variables for each in term):
            terms.append(Product([variables[each] for each in term]))
            continue
        parts: list[Variable | Indicators] = [
            variables.get(each)
            or Indicators(categories[each.column], _has_all_levels(each, term, formula[:at]))
            for each in term
        ]
        terms.append(lesson.interaction(parts))
    return terms
