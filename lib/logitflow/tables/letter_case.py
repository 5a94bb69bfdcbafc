"""Whether `AA` and `aa` are two categories, or one typed in two ways."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from logitflow.tables.cells import GAPS, level_key

_ALLELES = re.compile(r"(?:([^\W\d])[/|]?\1[ ,;_-]?)+")  # aa, a/a, aabb
_ANSWERS = {"y", "n", "t", "f", "m", "w", "j", "u"}  # yes or no, true or false, sex, unknown
SLIP = 0.05  # a spelling with a smaller share of its level's rows is a slip of the hand


def _is_usual(spelling: str) -> bool:
    return spelling in (spelling.lower(), spelling.upper(), spelling.title(), spelling.capitalize())


def case_is_meant(counts: Mapping[str, int]) -> bool | None:
    """`counts` has the rows of each spelling in a column. None where it cannot be told."""
    levels: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for spelling, count in counts.items():
        if (key := level_key(spelling)) not in GAPS:
            levels[key][level_key(spelling, keep_case=True)] += count
    varied = {key: forms for key, forms in levels.items() if len(forms) > 1}
    # Geneticists write the two forms of a gene as a capital and a small letter.
    if 2 * sum(levels[key].total() for key in varied if _ALLELES.fullmatch(key)) > sum(
        forms.total() for forms in levels.values()
    ):
        mixed = (form not in (key, key.upper()) for key in varied for form in varied[key])
        return True if any(mixed) or len(levels) == 1 else None
    for key, forms in varied.items():
        common = [form for form, count in forms.items() if count >= SLIP * forms.total()]
        unusual = sum(not _is_usual(form) for form in common)
        letters = sum(map(str.isalpha, key))
        is_symbol = len(key) == letters == 1 and not set(varied) <= _ANSWERS
        # A and a; mW and MW; CcDee and ccDee. But iPhone is one word however it is typed.
        if len(common) > 1 and (is_symbol or unusual > (letters > 3)):
            return None
    return False
