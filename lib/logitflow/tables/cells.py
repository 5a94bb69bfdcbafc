"""What a cell's text means: a number, a gap, a date, or one spelling of a category."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

import numpy as np

from logitflow.core.arrays import Array
from logitflow.names import printable
from logitflow.tables.column import Cells

GAPS = frozenset(["", "na", "n/a", "n.a.", "nan", "null", "none", "#n/a", "<na>", "?", "-", "."])
GAP = f"(?i)^(?:{'|'.join(map(re.escape, sorted(GAPS)))})$"
NULLS = ("", "NA", "NULL")  # how programs write a gap, so one export may differ from the next
SIGNS = "%$€£¥"
UNITS = f"[{SIGNS}]"
_GROUPING = "[ \u00a0\u202f'’]"


def _number_pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:{thousands}|{_GROUPING})[0-9]{{3}})+"
    digits = rf"(?:(?:[0-9]+|{grouped})(?:{decimal}[0-9]*)?|{decimal}[0-9]+)"
    sign = "[-+−]?"
    amount = rf"(?:{UNITS}\s*{sign})?{digits}(?:[eE][-+]?[0-9]+)?(?:\s*{UNITS})?"
    return rf"^(?:{sign}{amount}|\({amount}\))$"  # accountants write a negative in brackets


# By decimal mark.
NUMBER = {".": _number_pattern(r"\.", ","), ",": _number_pattern(",", r"\.")}
_ANY_NUMBER = re.compile("|".join(NUMBER.values()))
# How programs write a whole number: 1.0, +1, 1.000e+00. Codes such as 007, 1.10 and 1E3 are not.
_WHOLE_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]*)([.,]0*|\.[0-9]+e[-+]?[0-9]{1,2})?")
_FULL_WIDTH = {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,+-%"}
_NARROW = str.maketrans(_FULL_WIDTH)

_MONTHS = "january february march april may june july august september october november december"
_MONTH = rf"(?:sept|{'|'.join(f'{name}|{name[:3]}' for name in _MONTHS.split())})\.?"
DATE = (
    r"(?i)^(?:\w+, )?(?:[0-9]{1,4}[-/.年][0-9]{1,2}[-/.月][0-9]{1,4}(?:$|[ T日])"
    r"|[0-9]{4}[-/][01][0-9]$|[01]?[0-9]/[0-9]{4}$|[0-9]{1,2}:[0-9]{2}(?:$|[: ])"
    rf"|-?[0-9]+ days?(?:,| \+?[0-9]+:)|[0-9]{{1,2}}[- ]{_MONTH}$"
    rf"|[a-z]{{3}} {_MONTH} +[0-9]"
    rf"|(?:[0-9]{{1,2}}\.?[- ]?)?{_MONTH}[- ,]*[0-9]{{1,4}})"
)


def is_number(cell: str) -> bool:
    return _ANY_NUMBER.match(cell if cell.isascii() else cell.translate(_NARROW)) is not None


@lru_cache(4096)  # each batch brings the same spellings
def level_key(text: str, keep_case: bool = False) -> str:
    """The same for all spellings of one category or label: ` Yes` and `yes`; `1` and `1.0e+00`."""
    key = " ".join(unicodedata.normalize("NFC", text).split()).replace("−", "-")
    key = printable(key)
    folded = key.casefold()
    if _WHOLE_NUMBER.fullmatch(folded) and (value := Decimal(key.replace(",", "."))) == int(value):
        return str(int(value))
    return key if keep_case else folded


def other_nulls(levels: Iterable[str], keep_case: bool) -> dict[str, str]:
    """If a category has a level for gaps, the keys of the other NULLS, each with that level."""
    gaps = sorted(each for each in levels if each in NULLS)  # `Na` and `Null` may be real
    own = {level_key(each, keep_case) for each in gaps}
    keys = (level_key(each, keep_case) for each in NULLS)
    return {key: gaps[0] for key in keys if gaps and key not in own}


def filled(cells: Cells) -> list[str]:
    """The text of the cells that are not gaps."""
    text = cells.text()
    spellings = ((cell, cell if cell.isascii() else cell.translate(_NARROW)) for cell in set(text))
    kept = {cell: narrow for cell, narrow in spellings if narrow.lower() not in GAPS}
    return list(filter(None, map(kept.get, text)))


def narrowed(cells: Cells) -> Cells:
    """With plain digits for the full-width ones of East Asian keyboards."""
    if cells.matches(f"[{''.join(_FULL_WIDTH)}]").any():
        for wide, plain in _FULL_WIDTH.items():
            cells = cells.replace(wide, plain)
    return cells


def amounts(cells: Cells, decimal: str) -> Array:
    """Numbers without their thousands separators and units. NaN where a cell is not one."""
    digits = cells.replace("[−(]", "-").replace(f"[^-+0-9eE{decimal}]", "")
    values = (digits.replace(",", ".") if decimal == "," else digits).floats()
    return np.where(cells.matches(NUMBER[decimal]), values, np.nan)
