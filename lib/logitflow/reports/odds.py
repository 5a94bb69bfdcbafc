"""Odds ratios, their intervals and the joint tests, for a reader."""

import math
from collections.abc import Sequence

from markupsafe import Markup

from logitflow import rounding
from logitflow.data.description import Description
from logitflow.inference.records import EffectTable, Estimate
from logitflow.names import counted
from logitflow.reports.markup import Table, with_aside

MOST_RATIOS = 30  # effects.csv has them all
WIDEST = math.log(1e6)  # an interval that spans more says nothing about the size
LONGEST_REACH = math.log(100)  # of the intervals' scale, each way from 1


def _with_ratios(effects: EffectTable) -> list[Estimate]:
    return [each for each in effects.estimates if each.column and each.has_odds_ratio]


def _is_readable(term: Estimate) -> bool:
    ratio, low, high = term.odds_ratios(term.multiple)
    if term.low is None or term.high is None:
        return ratio is not None and abs(term.estimate or 0.0) * term.multiple < WIDEST / 2
    return None not in (ratio, low, high) and (term.high - term.low) * term.multiple < WIDEST


def _is_interaction(term: Estimate, data: Description) -> bool:
    return all(term.column != each.name for each in data.features)


def _change(term: Estimate, data: Description) -> str:
    """What the odds ratio is for."""
    units, changes = (term.per or 0) * term.multiple, []
    if term.level is not None:
        changes.append(
            f"“{term.level}”" + f" in place of “{term.reference}”" * bool(term.reference)
        )
    if term.per is not None:
        ends = (
            f"{each.max:g} in place of {each.min:g}"
            for each in data.numeric
            if each.name == term.term and each.max - each.min == units
        )
        changes.append(next(ends, f"{units:,.10g} higher"))
    return "interaction: " * _is_interaction(term, data) + ", ".join(changes)


def _name(term: Estimate) -> str:
    return str(term.column) if term.per is None else term.term  # which may be log(dose)


def _verdict(term: Estimate) -> str:
    if term.low is None or term.high is None:
        return "unknown"
    return "higher" if term.low > 0 else "lower" if term.high < 0 else "could be either"


def _interval(term: Estimate) -> str:
    _, low, high = term.odds_ratios(term.multiple)
    return "" if low is None else f"{rounding.ratio(low)} to {rounding.ratio(high)}"


def _surest(terms: Sequence[Estimate], most: int) -> list[Estimate]:
    """In their own order."""
    chances = [1.0 if each.p_value is None else each.p_value for each in terms]
    return [terms[at] for at in sorted(sorted(range(len(terms)), key=chances.__getitem__)[:most])]


def _mark(term: Estimate, reach: float) -> Markup:
    """The estimate and its interval, on a log scale with 1 in the middle."""

    def place(value: float | None) -> float:
        log_odds = (term.estimate if value is None else value) or 0.0
        return 0.5 + max(-1.0, min(1.0, log_odds * term.multiple / reach)) / 2

    kind = {"higher": "up", "lower": "down"}.get(_verdict(term), "unsure")
    return Markup(
        '<span class="range {}" style="--from:{:.1%};--at:{:.1%};--to:{:.1%}"></span>'
    ).format(kind, *map(place, (term.low, term.estimate, term.high)))


def odds_ratios(effects: EffectTable, data: Description) -> Table | None:
    if not (terms := _with_ratios(effects)):
        return None
    shown = _surest(terms, MOST_RATIOS)
    ends = (
        abs(end * each.multiple)
        for each in filter(_is_readable, shown)
        for end in (each.low, each.estimate, each.high)
        if end
    )
    reach = min(LONGEST_REACH, max(ends, default=1.0))

    def row(term: Estimate) -> list[str]:
        mark, size = "", with_aside(rounding.UNDEFINED, "size unknown")
        if _is_readable(term):
            ratio = rounding.ratio(term.odds_ratios(term.multiple)[0])
            mark, size = _mark(term, reach), with_aside(ratio, _interval(term))
        chance = "" if term.p_value is None else p_is(term.p_value)
        return [
            with_aside(_name(term), _change(term, data)),
            mark,
            size,
            with_aside(_verdict(term), chance),
        ]

    some = f": the surest {len(shown)} of {len(terms):,}" if len(shown) < len(terms) else ""
    headings = ["Change", "Lower ← 1 → higher", "Odds ratio", "The odds are"]
    return Table(f"Odds ratios, with 95% intervals{some}", headings, list(map(row, shown)))


def p_is(value: float) -> str:
    text = rounding.p_value(value)
    return "p " + (text.replace("<", "< ") if "<" in text else f"= {text}")


def example(effects: EffectTable, data: Description) -> str:
    """How to read the table, by the surest row that needs no caveat."""
    terms = [
        each
        for each in _with_ratios(effects)
        if _is_readable(each) and _interval(each) and not (each.note or _is_interaction(each, data))
    ]
    if not terms:
        return "An odds ratio above 1 raises the odds, and one below 1 lowers them."
    (term,) = _surest(terms, 1)
    return (
        f"Where `{_name(term)}` is {_change(term, data)}, and the other columns are the same, the "
        f"odds of “{data.label.positive_name}” are "
        f"{rounding.ratio(term.odds_ratios(term.multiple)[0])} times as high. The true factor "
        f"may well be anywhere from {_interval(term)}. The other lines read the same way."
    )


def joint_tests(effects: EffectTable) -> Table | None:
    tests = sorted(effects.tests, key=lambda each: 1.0 if each.p_value is None else each.p_value)
    rows = [
        [
            with_aside(each.term, counted(each.df, "term")),
            "unknown" if each.p_value is None else "clearly" if each.p_value < 0.05 else "unclear",
            rounding.p_value(each.p_value),
        ]
        for each in tests[:MOST_RATIOS]
    ]
    some = f": the surest {len(rows)} of {len(tests):,}" if len(rows) < len(tests) else ""
    return (
        Table(f"Each column as a whole{some}", ["Column", "Matters?", "p"], rows) if rows else None
    )


def effect_notes(effects: EffectTable) -> list[str]:
    shown = _surest(_with_ratios(effects), MOST_RATIOS)
    source = "These come from a fit of their own without λ, so they are the same at every λ."
    notes = [f"{source} {effects.description}" if effects.estimates else "", *effects.notes]
    if any(each.multiple != 1 for each in shown):
        notes.append(
            "Where one unit of a column is too small to show, a round number of units is used."
        )
    if not all(map(_is_readable, shown)):
        notes.append("Where the size is unknown, the data fits odds ratios of almost any size.")
    terms_of: dict[str, list[str]] = {}
    for each in shown:
        if each.note:
            terms_of.setdefault(each.note, []).append(f"`{each.term}`")
    notes += [f"{', '.join(terms)}: {note}" for note, terms in terms_of.items()]
    references = {each.column: each.reference for each in effects.estimates if each.reference}
    if len(shown) < len(effects.estimates) - 1 and references:
        levels = (f"“{level}” for `{column}`" for column, level in references.items())
        notes.append(f"The reference levels are {', '.join(levels)}.")
    return list(filter(None, notes))
