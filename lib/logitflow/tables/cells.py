"""What a cell's text means: a number, a gap, a date, or one spelling of a category."""

import re
from decimal import Decimal

import polars as pl

from logitflow.names import fold_case

GAPS = frozenset(["", "na", "n/a", "n.a.", "nan", "null", "none", "#n/a", "<na>", "?", "-", "."])
UNITS = "[%$€£¥]"
_GROUPING = "[ \u00a0\u202f'’]"


def _number_pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:{thousands}|{_GROUPING})[0-9]{{3}})+"
    digits = rf"(?:(?:[0-9]+|{grouped})(?:{decimal}[0-9]*)?|{decimal}[0-9]+)"
    sign = "[-+−]?"
    amount = rf"(?:{UNITS}\s*{sign})?{digits}(?:[eE][-+]?[0-9]+)?(?:\s*{UNITS})?"
    return rf"^(?:{sign}{amount}|\({amount}\))$"  # accountants write a negative in brackets


# By decimal mark. Both Python and Polars read these.
NUMBER = {".": _number_pattern(r"\.", ","), ",": _number_pattern(",", r"\.")}
_ANY_NUMBER = re.compile("|".join(NUMBER.values()))
# How programs write a whole number: 1.0, +1, 1.000e+00. Codes such as 007, 1.10 and 1E3 are not.
_WHOLE_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]*)([.,]0*|\.[0-9]+e[-+]?[0-9]{1,2})?")
_FULL_WIDTH = {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,+-%"}

_MONTHS = "january february march april may june july august september october november december"
_MONTH = rf"(?:sept|{'|'.join(f'{name}|{name[:3]}' for name in _MONTHS.split())})\.?"
DATE = (
    r"(?i)^(?:\w+, )?(?:[0-9]{1,4}[-/.年][0-9]{1,2}[-/.月][0-9]{1,4}(?:$|[ T日])"
    r"|[0-9]{4}[-/][01][0-9]$|[01]?[0-9]/[0-9]{4}$|[0-9]{1,2}:[0-9]{2}(?:$|[: ])"
    rf"|[0-9]+ days?,|[0-9]{{1,2}}[- ]{_MONTH}$|[a-z]{{3}} {_MONTH} +[0-9]"
    rf"|(?:[0-9]{{1,2}}\.?[- ]?)?{_MONTH}[- ,]*[0-9]{{1,4}})"
)


def is_number(cell: str) -> bool:
    return _ANY_NUMBER.match(cell) is not None


def level_key(text: str) -> str:
    """The same for all spellings of one category or label: ` Yes` and `yes`; `1` and `1.0e+00`."""
    key = fold_case(text).replace("−", "-")
    if _WHOLE_NUMBER.fullmatch(key) and (value := Decimal(key.replace(",", "."))) == int(value):
        return str(int(value))
    return key


def as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    return cells.cast(pl.String).fill_null("")


def filled(cells: pl.Series) -> pl.Series:
    """The cells as stripped text, with null for every way of writing a gap."""
    text = as_text(cells).str.strip_chars()
    if (text.str.len_bytes() != text.str.len_chars()).any():
        text = text.str.replace_many(_FULL_WIDTH)
    return text.set(text.str.to_lowercase().is_in(list(GAPS)), None)


def parse_numbers(text: pl.Series, decimal: str) -> pl.Series:
    """Numbers with thousands separators, a currency sign or %. Null where a cell is not one."""
    readable = text.str.contains(NUMBER[decimal])
    units = text.str.extract(UNITS, 0)
    if units.is_not_null().any():  # one column, one unit: is a lone 5 among percentages 5% or 500%?
        units = units.fill_null("")
        unit = units.filter(text.is_not_null()).mode().sort()[0]
        readable &= (units == unit) | (text == "0")
    else:
        unit = ""
    digits = text.str.replace("[−(]", "-").str.replace_all(f"[^-+0-9eE{decimal}]", "")
    values = digits.str.replace(",", ".").cast(pl.Float64, strict=False)
    return (values / 100 if unit == "%" else values).set(~readable.fill_null(False), None)
