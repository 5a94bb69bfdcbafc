"""The coefficient table, and how to read it."""

import math
from typing import NamedTuple

from logitflow.data.variety import Variety
from logitflow.evaluation.records import Assessment, Coefficients
from logitflow.inference.wald import reach_of, two_sided
from logitflow.names import listing
from logitflow.terms.category import Category
from logitflow.terms.encoder import Encoder
from logitflow.terms.gaps import Gaps
from logitflow.terms.learned import Tabulated
from logitflow.terms.numbers import Number
from logitflow.terms.powers import Powers
from logitflow.terms.products import Interaction, Product
from logitflow.terms.variables import Variable

MOST_NOTES = 1_000  # rows of a table that repeat its note
_UNREADABLE = "A weight of the learned map, which means nothing alone: read curves.csv."


class Coefficient(NamedTuple):
    """A row of coefficients.csv."""

    term: str
    estimate: float
    std_error: float | None
    z: float | None
    p_value: float | None
    ci_low: float | None
    ci_high: float | None
    odds_ratio: float | None
    odds_ratio_low: float | None
    odds_ratio_high: float | None
    note: str | None


def _exp(value: float | None) -> float | None:
    return None if value is None or value > 709 else math.exp(value)


def coefficient(table: Coefficients, at: int, note: str | None = None) -> Coefficient:
    """With Wald's test and interval, where there is a standard error."""
    estimate, error = table.estimates[at], table.std_errors[at] if table.std_errors else None
    z = p_value = low = high = None
    if error:
        z, reach = estimate / error, reach_of(table.df) * error
        low, high, p_value = estimate - reach, estimate + reach, float(two_sided(z, table.df))
    ratios = _exp(estimate), _exp(low), _exp(high)
    note = note if at < MOST_NOTES else None
    return Coefficient(table.terms[at], estimate, error, z, p_value, low, high, *ratios, note)


def coefficient_rows(fit: Assessment) -> list[Coefficient]:
    """coefficients.csv."""
    places = range(len(fit.coefficients.terms))
    if fit.effect_sizes is None:
        return [coefficient(fit.coefficients, at, fit.inference.note) for at in places]
    return [
        coefficient(fit.coefficients, at, _UNREADABLE)._replace(odds_ratio=None) for at in places
    ]


def is_learned(encoder: Encoder) -> bool:
    return any(isinstance(term, Tabulated) for term in encoder.terms)


def _numbers(encoder: Encoder, variety: Variety) -> list[Number]:
    numbers: list[Number] = []
    for term in encoder.terms:
        if isinstance(term, Powers):
            numbers += term.columns
        elif isinstance(term, Product | Interaction):
            numbers += [each.number for each in term.factors if isinstance(each, Variable)]
    return [each for each in dict.fromkeys(numbers) if each.variety == variety]


def units(encoder: Encoder) -> str:
    """How to read a coefficient."""
    sentences = []
    measured, flags = _numbers(encoder, "many"), _numbers(encoder, "two_values")
    scaled = any(column.scale != 1 for column in measured + flags)
    if measured or (flags and not scaled):
        unit = "standard deviation of a column" if scaled else "unit of a term"
        sentences.append(f"Coefficients are per {unit}.")
    if flags and scaled:
        names = listing(f"`{column.name}`" for column in flags)
        sentences.append(f"For a column with two values ({names}), they compare high with low.")
    if categories := [term for term in encoder.terms if isinstance(term, Category)]:
        references = ", ".join(f"`{each.name_of(each.reference)}`" for each in categories)
        sentences.append(f"Categories are compared with {references}.")
    if any(isinstance(term, Gaps) for term in encoder.terms):
        sentences.append("A number's `=(empty)` term compares a gap with the value that fills it.")
    return " ".join(sentences)


def term_notes(encoder: Encoder) -> list[str]:
    names = [f"`{column.name}`" for column in _numbers(encoder, "constant")]
    if not names:
        return []
    verb = "is" if len(names) == 1 else "are"
    return [f"{listing(names)} {verb} constant, but for any rounding, and cannot tell rows apart."]
