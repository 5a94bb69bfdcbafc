"""The pieces of SQL that terms are written in. One text serves SQLite, DuckDB and PostgreSQL."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from logitflow import limits
from logitflow.names import shorten
from logitflow.tables.cells import NULLS, level_key, other_nulls

ALIAS = "t"
_QUOTED_BREAK = "\0"  # stands for a line break within quotes, which must not be indented
MOST_ADDED = 50  # in one chain: SQLite and DuckDB refuse an expression that is 1,000 deep
# How a database may spell the same two answers, once it has stored them as booleans.
_BOOLEANS = (
    {"true": "1", "false": "0"},
    {"1": "true", "0": "false"},
    {"yes": "true", "no": "false"},
    {"t": "true", "f": "false"},
    {"y": "true", "n": "false"},
)


@dataclass(frozen=True)
class Part:
    """One summand of the log odds."""

    name: str
    expression: str


def _quoted(value: str, quote: str) -> str:
    value = value.replace("\0", "\\x00")  # no query can hold one
    return quote + value.replace(quote, 2 * quote).replace("\n", _QUOTED_BREAK) + quote


def finished(query: str) -> str:
    return query.replace(_QUOTED_BREAK, "\n")


def identifier(name: str) -> str:
    return _quoted(name, '"')


def text(value: str) -> str:
    return _quoted(value, "'")


def real(value: float) -> str:
    """With an exponent, without which DuckDB would take it for a DECIMAL of few digits."""
    digits = repr(float(value) + 0.0)
    return digits if "e" in digits else digits.removesuffix(".0") + "e0"


def double(expression: str) -> str:
    return f"CAST({expression} AS FLOAT8)"


def minus(expression: str, value: float) -> str:
    return f"({expression} {'-' if value > 0 else '+'} {real(abs(value))})" if value else expression


def power(expression: str, exponent: int) -> str:
    return expression if exponent == 1 else f"power({expression}, {exponent})"


def comment(words: str) -> str:
    return f"-- {shorten(words, 200)}"  # on one line, whatever a name holds


def indented(lines: str) -> str:
    return "  " + lines.replace("\n", "\n  ")


def case(arms: Iterable[tuple[str, str]], otherwise: str, subject: str = "") -> str:
    """The result of the first arm whose condition holds, or whose value `subject` has."""
    lines = [f"WHEN {when} THEN {then}" for when, then in arms]
    if not lines:
        return otherwise
    start = f"CASE {subject}".strip()
    if len(lines) == 1:
        return f"{start} {lines[0]} ELSE {otherwise} END"
    return "\n".join([start, *map(indented, [*lines, f"ELSE {otherwise}"]), "END"])


def total(parts: Sequence[Part]) -> str:
    """Their sum, each below its name."""
    if len(parts) > MOST_ADDED:
        groups = (parts[at : at + MOST_ADDED] for at in range(0, len(parts), MOST_ADDED))
        return total([Part("", f"(\n{indented(total(group))}\n)") for group in groups])
    lines = []
    for at, part in enumerate(parts):
        lines += [comment(part.name)] if part.name else []
        lines.append(f"+ {part.expression}" if at else part.expression)
    return "\n".join(lines)


def column(name: str) -> str:
    return f"{ALIAS}.{identifier(name)}"  # alone, SQLite would take an unknown name for a text


def number(name: str) -> str:
    """A numeric column's value, where that is no gap."""
    return double(column(name))


def is_number(name: str) -> str:
    """Not true of NULL, of NaN, or of the '' that SQLite imports for an empty cell."""
    return f"{column(name)} <= {double(real(limits.MAGNITUDE))}"


def is_gap(name: str) -> str:
    return f"({is_number(name)}) IS NOT TRUE"


def exceeds(name: str, limit: float) -> str:
    return f"abs(nullif({number(name)}, 'NaN')) > {real(limit)}"


def _as_numbers(keys: Iterable[str]) -> dict[str, list[str]]:
    """How a numeric column spells levels such as `0.50` and `02134`, unless two would merge."""
    values = {key: Decimal(key) for key in keys if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", key)}
    shared = Counter(values.values())
    found = {}
    for key, value in values.items():
        forms = (f"{value:.{places}f}" for places in range(max(3, len(key.partition(".")[2]))))
        exact = (form for form in forms if Decimal(form) == value)
        found[key] = [form for form in exact if shared[value] == 1 or level_key(form) == key]
    return found


@dataclass(frozen=True)
class Words:
    """How a category column is compared with its levels."""

    column: str
    keep_case: bool
    levels: Sequence[str]  # all that the model knows of
    odd_spellings: Sequence[str] = ()  # of these in training, which `key` would not tidy

    @property
    def key(self) -> str:
        trimmed = f"trim(coalesce(CAST({column(self.column)} AS TEXT), ''))"
        return trimmed if self.keep_case else f"lower({trimmed})"

    @cached_property
    def _other_forms(self) -> dict[str, list[str]]:
        """By each level's key."""
        forms, keys = defaultdict(list), {level_key(each, self.keep_case) for each in self.levels}
        for spelling in self.odd_spellings:
            forms[level_key(spelling, self.keep_case)].append(spelling)
        for key, stored in _as_numbers(keys).items():
            forms[key] += stored
        for null, level in other_nulls(self.levels, self.keep_case).items():
            forms[level_key(level, self.keep_case)].append(null)
        for pair in _BOOLEANS:
            if keys - {level_key(null, self.keep_case) for null in NULLS} <= pair.keys():
                for key, form in pair.items():
                    forms[key].append(form)
        return forms

    def spellings(self, level: str) -> list[str]:
        """The values of `key` that stand for a level."""
        key = level_key(level, self.keep_case)
        forms = [level, *self._other_forms.get(key, [])]
        if self.keep_case:
            return list(map(text, dict.fromkeys(forms)))
        if not level.isascii():  # SQLite lowers no other letters, and the rest do not all agree
            cased = [level.lower(), level.upper(), level.capitalize(), level.title()]
            forms += [form for form in cased if level_key(form) == key]
        lowered = dict.fromkeys(form.encode().lower().decode() for form in forms)
        return [text(form) if form.isascii() else f"lower({text(form)})" for form in lowered]

    def among(self, levels: Iterable[str]) -> str:
        spellings = [each for level in levels for each in self.spellings(level)]
        return f"{self.key} IN ({', '.join(spellings)})" if spellings else "FALSE"

    def choose(self, results: Mapping[str, str], otherwise: str) -> str:
        """The result for each of some levels, and that for all others."""
        arms = (
            (each, result)
            for level, result in results.items()
            if result != otherwise
            for each in self.spellings(level)
        )
        return case(arms, otherwise, self.key)


Vocabulary = Mapping[str, Words]  # for each category column
