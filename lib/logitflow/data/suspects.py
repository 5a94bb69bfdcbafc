"""Columns that should not be fitted unasked, as far as a table's first rows can tell."""

import re
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from logitflow.data.column_names import (
    Hint,
    hint,
    names_a_date,
    names_a_scale,
    names_a_serial,
    names_a_telephone,
)
from logitflow.names import counted
from logitflow.tables import cells
from logitflow.tables.column import Held
from logitflow.tables.table import Table

ENOUGH_ROWS = 10  # fewer values than this are no evidence of an identifier
MANY_LEVELS = 200  # in the first rows; the whole column may then prove to be an identifier
_WITH_UNIT = re.compile(
    r"[^\s\d]{0,2}[$€£¥] ?[-+]?[0-9][0-9.,]*"
    r"|[-+]?[0-9][0-9.,]* ?(?:[^\W\d_]|°)(?:[^\W\d_]|[°/.]){0,7}"
)
_COMPACT_DATE = re.compile(r"(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])([0-9]{6})?")
_CONTACT = re.compile(
    r".*[^@\s]@[^@\s]+\.[^\W\d]{2}.*|[0-9]{1,3}(\.[0-9]{1,3}){3}"  # e-mail and IP addresses
    r"|\+[0-9][-. ()0-9]{7,}|\(?[0-9]{3}\)?[-. ][0-9]{2,4}[-. ][0-9]{4}"  # telephone numbers
)
_DIALLED = re.compile(r"[-+./ ()]*([0-9][-./ ()]*){7,15}")
_KEY_HINTS = (Hint.SUBJECT_KEY, Hint.KIND_KEY, Hint.KEY)


class Kind(Enum):
    UNFIT = auto()  # cannot be fitted as it is written
    IDENTIFIER = auto()
    CODES = auto()  # an identifier that is mostly digits, so neither numbers nor categories
    CONTACTS = auto()  # an identifier that is personal


@dataclass(frozen=True)
class Reason:
    kind: Kind
    text: str  # completes "the column …"


@dataclass(frozen=True)
class Look:
    """A first look at a column. A key is held as text until all of it can be judged."""

    reason: Reason | None = None
    is_key: bool = False


def first_look(table: Table, name: str) -> Look:
    if reason := table.unreadable.get(name):
        return Look(Reason(Kind.UNFIT, reason))
    if name in table.numeric and has_fractions(table, name) and not names_a_date(name):
        return Look()
    if not (sample := table.sample(name)):
        rows = counted(len(table.head.lines), "row")
        return Look(Reason(Kind.UNFIT, f"is empty in the first {rows}"))
    if _are_contacts(name, sample[:: len(sample) // 200 + 1], name in table.numeric):
        return Look(Reason(Kind.CONTACTS, "holds contact details, so it is an identifier"), True)
    return _at_numbers(table, name, sample) if name in table.numeric else _at_words(name, sample)


def has_fractions(table: Table, name: str) -> bool:
    """A quick look that clears most measurements: keys are whole numbers."""
    first = table.column(table.head, name)[:5].floats()
    return bool((np.floor(first) < first).any())


def _are_contacts(name: str, some: list[str], is_numeric: bool) -> bool:
    """A tenth are enough, since the other cells may say `unknown` in any number of ways."""
    if names_a_telephone(name) and (not is_numeric or len(set(map(len, some))) <= 2):
        dialled = [cell for cell in some if "." not in cell or not is_numeric]
        if 2 * sum(map(bool, map(_DIALLED.fullmatch, dialled))) > len(some):
            return True
    short = [] if is_numeric else [cell for cell in some if len(cell) < 100]
    return 10 * sum(map(bool, map(_CONTACT.fullmatch, short))) > len(some)


def _at_words(name: str, sample: list[str]) -> Look:
    distinct, some = set(sample), sample[:: len(sample) // 200 + 1]
    if 2 * sum(map(bool, map(re.compile(cells.DATE).search, some))) > len(some):
        return Look(Reason(Kind.UNFIT, "holds dates or times"))
    is_named = hint(name) not in (Hint.NONE, Hint.KIND)
    if len(distinct) > 12 and not is_named and all(map(_WITH_UNIT.fullmatch, distinct)):
        text = "holds numbers with a unit, which must be removed for them to count as numbers"
        return Look(Reason(Kind.UNFIT, text))
    return Look(is_key=is_named or len(distinct) > min(MANY_LEVELS, len(sample) / 2))


def _at_numbers(table: Table, name: str, sample: list[str]) -> Look:
    def identifier(text: str) -> Look:
        return Look(Reason(Kind.IDENTIFIER, text), True)

    distinct = set(sample)
    values = Held(np.array(list(distinct), object)).floats()
    if all(map(_COMPACT_DATE.fullmatch, distinct)) or (names_a_date(name) and values.min() > 1e4):
        return Look(Reason(Kind.UNFIT, "holds dates or times"))
    if (np.floor(values) < values).any():
        return Look()
    if np.isnan(values).any():  # among numbered subjects, `136A` is no slip
        return Look(is_key=hint(name) in (*_KEY_HINTS, Hint.PERSON) or _is_unit(name, distinct))
    if hint(name) in _KEY_HINTS and (len(distinct) > 2 or len(sample) >= MANY_LEVELS * 5):
        return Look(is_key=True)
    unique = len(distinct) / len(sample) if len(sample) >= ENOUGH_ROWS else 0.0
    if unique > 0.9 and names_a_serial(name):
        return identifier("is named like an identifier")
    if not names_a_scale(name) and _counts_up(table, name):
        return identifier("numbers the rows, so it is likely an identifier")
    # Amounts of this size would differ in length, or be round.
    lengths = set(map(len, distinct))
    if unique > 0.9 and len(lengths) == 1 and values.min() >= 1e6 and (values % 10).any():
        return identifier(
            "has long whole numbers that seldom repeat, so it is likely an identifier or a time"
        )
    return Look()


def _is_unit(name: str, distinct: set[str]) -> bool:
    return hint(name) is Hint.UNIT and len(distinct) >= 5 * ENOUGH_ROWS


def _counts_up(table: Table, name: str) -> bool:
    """1, 2, 3, … beside other features, unless these could be ages or years."""
    values = table.column(table.head, name)[:1000].floats()
    if len(values) < 30 or len(table.columns) < 3 or 1 < values[0] < 100 or 1500 < values[0] < 2200:
        return False
    return bool((np.diff(values) == 1).all())
