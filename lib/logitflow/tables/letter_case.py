"""Whether `AA` and `aa` are two categories, or one typed in two ways."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from logitflow.tables.cells import GAPS, level_key

_ALLELES = re.compile(r"(?:([^\W\d])[/|]?\1[ ,;_-]?)+")  # aa, a/a, aabb
_ANSWERS = {"y", "n", "t", "f", "m", "w", "j", "u"}  # yes or no, true or false, sex, unknown
SLIPS = 0.05  # spellings with a smaller share of the rows are slips of the hand


def _is_usual(spelling: str) -> bool:
    return spelling in (spelling.lower(), spelling.upper(), spelling.title(), spelling.capitalize())


def case_is_meant(counts: Mapping[str, int]) -> bool | None:
    """`counts` has the rows of each spelling in a column. None where it cannot be told."""
    levels: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for spelling, count in counts.items():
        if (key := level_key(spelling)) not in GAPS:
            levels[key][level_key(spelling, keep_case=True)] += count
    varied = {key: forms for key, forms in levels.items() if len(forms) > 1}
    rows = sum(forms.total() for forms in levels.values())
    # Geneticists write the two forms of a gene as a capital and a small letter.
    if 2 * sum(forms.total() for key, forms in varied.items() if _ALLELES.fullmatch(key)) > rows:
        mixed = (form not in (key, key.upper()) for key in varied for form in varied[key])
        return True if any(mixed) or len(levels) == 1 else None
    # Whoever typed both `XL` and `xl` did not mean `S` and `s` to differ.
    is_careless = any(len(key) > 1 and key.isalpha() for key in varied) or set(varied) <= _ANSWERS
    in_doubt = 0
    for key, forms in varied.items():
        is_symbol = len(key) == 1 and not is_careless
        unusual = sum(not _is_usual(form) for form in forms)
        # A and a; mW and MW; CcDee and ccDee. But iPhone is one word however it is typed.
        if is_symbol or (" " not in key and unusual > (len(key) > 3)):
            in_doubt += forms.total() - max(forms.values())
    return None if in_doubt > SLIPS * rows else False
