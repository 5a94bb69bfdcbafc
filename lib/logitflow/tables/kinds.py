"""Whether a column holds numbers or words."""

import re

import numpy as np

from logitflow.tables.cells import GAP, filled, is_number
from logitflow.tables.column import Cells

SAMPLE = 2_000  # the filled cells of a column that decide its type
FEW = 15  # no more different numbers than this could be the steps of a scale
MOST_COUNTED = 31  # but a count, as of the days of a month, may run to here before its open end
_MORE = "more|over|above|older|higher|greater|up|plus|less|fewer|under|below|younger|lower"
_AMOUNT = r"(?:[$€£¥]?[0-9][0-9.,]*|one|two|three|four|five|six|seven|eight|nine|ten)"
# An open end of a scale, or a band of it: 3+, >=5, 4 or more, under 18, 3-5.
_BAND = re.compile(
    rf"(?i){_AMOUNT} ?(?:\+|以上|以下|_?(?:or|and|&)?[ _]?(?:{_MORE}))"
    rf"|(?:[<>]=?|[≤≥]|(?:{_MORE})(?: than)?|at least|at most|up to) ?{_AMOUNT}"
    rf"|{_AMOUNT} ?(?:-|–|to) ?{_AMOUNT}|more|many"
)
_CODE = re.compile(r"[^\W\d].*[0-9]{3}|[0-9]{3,}[-/ ]?[A-Z]|[0-9]+[-/][0-9]{3}")
_VAGUE_AMOUNT = re.compile(r"^[A-Za-z]?[a-z]+\.? |USD|EUR|GBP|CHF|CNY|RMB|JPY|INR|00-|00 ?[KM]$")


def sample(column: Cells) -> list[str]:
    """Some filled cells, spread over the column."""
    some = filled(column[:: len(column) // SAMPLE + 1])
    if 2 * len(some) > min(SAMPLE, len(column)) // 2 or len(column) <= SAMPLE:
        return some
    column = column[~column.matches(GAP)]
    return filled(column[:: len(column) // SAMPLE + 1])


def _are_codes(numbers: list[str], words: set[str]) -> bool:
    """Such as 153093 beside AB 19504: too many and too varied to be slips in typing a number."""
    codes = {word for word in words if _CODE.match(word) and not _VAGUE_AMOUNT.search(word)}
    long_digits = sum(number.isdecimal() and len(number) >= 3 for number in numbers)
    return len(codes) >= 3 and 2 * len(codes) > len(words) and long_digits > 0.9 * len(numbers)


def _is_scale(numbers: list[str], words: set[str]) -> bool:
    """Such as 0, 1, 2 and `3+`, perhaps with `none at all`. But `l` and `2x` are slips."""
    others = [word for word in words if not _BAND.fullmatch(word)]
    are_phrases = all(re.fullmatch(r"\D{3,}", word) for word in others)
    is_count = set(numbers) <= set(map(str, range(MOST_COUNTED + 1)))
    ends = [int(digits) for word in words for digits in re.findall("[0-9]{1,9}", word)]
    is_topped = is_count and min(ends, default=0) >= max(map(int, numbers), default=0)
    are_steps = len(set(numbers)) <= min(np.inf if is_topped else FEW, len(numbers) / 2)
    return are_steps and len(others) < len(words) and are_phrases


def only_look_numeric(cells: list[str]) -> bool:
    """Are these filled cells, though mostly numbers, the steps of a scale or codes?"""
    numbers = [cell for cell in cells if is_number(cell)]
    words = set(cells).difference(numbers)
    return _is_scale(numbers, words) or _are_codes(numbers, words)


def holds_numbers(column: Cells) -> bool:
    """If so, a cell that is neither a number nor a gap is a mistake."""
    if column.is_numbers or column.is_categories:
        return column.is_numbers
    parts = [column[:SAMPLE], column] if len(column) > SAMPLE else [column]
    if not any(np.isnan(part.floats()).any() for part in parts):
        return column[:1].text() not in (["true"], ["false"])
    cells = sample(column)
    distinct = set(cells)
    numbers = {cell for cell in distinct if is_number(cell)}
    # Measurements stay numbers even if most cells say `<0.1`.
    varied = len(numbers) > max(10, 0.8 * len(distinct))
    if not varied and 2 * sum(cell in numbers for cell in cells) < len(cells):
        return False
    return not only_look_numeric(cells + sample(column[np.isnan(column.floats())]))
