"""Odds ratios, their intervals and the joint tests, for a reader."""

import math
from collections.abc import Sequence

from markupsafe import Markup

from logitflow import rounding
from logitflow.data.description import Description
from logitflow.inference.records import EffectTable, Estimate
from logitflow.names import listing
from logitflow.reports.markup import Table, captioned, with_aside

VAGUE = math.log(30)  # the span of an interval that is of little use
WIDEST = math.log(1e6)  # an interval that spans more says nothing about the size
LONGEST_REACH = math.log(100)  # of the intervals' scale, each way from 1


def _with_ratios(effects: EffectTable) -> list[Estimate]:
    return [each for each in effects.estimates if each.column and each.has_odds_ratio]


def _is_readable(term: Estimate, widest: float = WIDEST) -> bool:
    ratio, low, high = term.odds_ratios(term.multiple)
    if term.low is None or term.high is None:
        return ratio is not None and abs(term.estimate or 0.0) * term.multiple < widest / 2
    return None not in (ratio, low, high) and (term.high - term.low) * term.multiple < widest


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
        changes.append(next(ends, f"up by {units:,.10g}"))
    return "interaction: a further factor for " * _is_interaction(term, data) + ", ".join(changes)


def _name(term: Estimate) -> str:
    return str(term.column) if term.per is None else term.term  # which may be log(dose)


def _verdict(term: Estimate) -> str:
    if term.low is None or term.high is None:
        return "unknown"
    return "higher" if term.low > 0 else "lower" if term.high < 0 else "could be either"


def _interval(term: Estimate) -> str:
    _, low, high = term.odds_ratios(term.multiple)
    return "" if low is None else f"{rounding.ratio(low)} to {rounding.ratio(high)}"


def _surest(terms: Sequence[Estimate], most: int, lead: str = "") -> list[Estimate]:
    """In their own order. The `lead` column has a place, however unsure it is."""
    chances = [1.0 if each.p_value is None else each.p_value for each in terms]
    if own := [at for at, each in enumerate(terms) if each.column == lead]:
        chances[min(own, key=chances.__getitem__)] = -1.0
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


def are_meaningless(effects: EffectTable) -> bool:
    """Where the classes separate, the data may pin down hardly any of them."""
    terms = _with_ratios(effects)
    return effects.separated and 2 * sum(not _is_readable(each, VAGUE) for each in terms) > len(
        terms
    )


def are_all_readable(effects: EffectTable) -> bool:
    return all(map(_is_readable, _with_ratios(effects))) and not are_meaningless(effects)


def odds_ratios(effects: EffectTable, data: Description, most: int, lead: str) -> Table | None:
    if not (terms := _with_ratios(effects)) or are_meaningless(effects):
        return None
    shown = _surest(terms, most, lead)
    ends = (
        abs(end * each.multiple)
        for each in filter(_is_readable, shown)
        for end in (each.low, each.estimate, each.high)
        if end
    )
    reach = min(LONGEST_REACH, max(ends, default=1.0))

    def row(term: Estimate) -> list[str]:
        why = "no estimate" if term.estimate is None else "size unknown"
        mark, size = "", with_aside(rounding.UNDEFINED, why)
        if _is_readable(term):
            ratio = rounding.ratio(term.odds_ratios(term.multiple)[0])
            mark, size = _mark(term, reach), with_aside(ratio, _interval(term))
        chance = "" if term.p_value is None else p_is(term.p_value)
        return [
            with_aside(_name(term), _change(term, data) + "; see its note" * bool(term.note)),
            mark,
            size,
            with_aside(_verdict(term), chance),
        ]

    part = f": {len(shown):,} of {len(terms):,}" * (len(shown) < len(terms))
    headings = ["Change", "Lower ← 1 → higher", "Odds ratio", "The odds are"]
    return Table(f"Odds ratios, with 95% intervals{part}", headings, list(map(row, shown)))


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
        f"may well be anywhere from {_interval(term)}."
    )


def joint_tests(effects: EffectTable, most: int) -> Table:
    tests = sorted(effects.tests, key=lambda each: 1.0 if each.p_value is None else each.p_value)
    rows = [
        [
            with_aside(each.term, f"({each.df:,} terms)" * (each.df > 1)),
            "unknown" if each.p_value is None else "clear" if each.p_value < 0.05 else "unclear",
            rounding.p_value(each.p_value),
        ]
        for each in tests[:most]
    ]
    caption = captioned("Each column as a whole", "surest", len(rows), len(tests))
    return Table(caption, ["Column", "Effect", "p"], rows)


def method_notes(effects: EffectTable) -> list[str]:
    source = "These come from a fit of their own without λ, so they are the same at every λ."
    is_shown = effects.estimates and not are_meaningless(effects)
    return [*([f"{source} {effects.description}"] if is_shown else []), *effects.notes]


def row_notes(effects: EffectTable, most: int, lead: str) -> list[str]:
    """For the table of odds ratios with at most so many rows."""
    every, notes = _with_ratios(effects), []
    shown = _surest(every, most, lead)
    if len(shown) < len(every):
        is_added = shown != _surest(every, most)
        notes.append(
            f"These are the surest. Even if no column mattered, about {round(len(every) / 20):,} "
            f"of all {len(every):,} would look clear by chance."
            + f" `{lead}` is here too, since the model relies on it most. Its own part is unsure "
            "if other columns say the same thing." * is_added
        )
    if any(each.multiple != 1 for each in shown):
        notes.append("Where one unit is too small or too large to show, a round amount is used.")
    if any(each.estimate is not None and not _is_readable(each) for each in shown):
        notes.append("Where the size is unknown, the data fits odds ratios of almost any size.")
    terms_of: dict[str, list[str]] = {}
    for each in shown:
        if each.note:
            terms_of.setdefault(each.note, []).append(f"`{each.term}`")
    return notes + [f"{listing(terms)}: {note}" for note, terms in terms_of.items()]


def references(effects: EffectTable) -> Table:
    levels = {each.column: each.reference for each in effects.estimates if each.reference}
    rows = [[str(column), level] for column, level in levels.items()]
    return Table(
        "The level that the others are set against", ["Column", "Reference"], rows, is_prose=True
    )
