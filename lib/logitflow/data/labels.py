"""Which of a label column's values are the positive class."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.spec import DataSpec
from logitflow.errors import InputError, setting
from logitflow.names import as_yaml, listing
from logitflow.tables.cells import GAPS, is_number, level_key

_YES = {"1", "true", "t", "yes", "y"}
_NO = {"0", "-1", "false", "f", "no", "n"}
_NOTHING = _NO | {"none", "normal", "healthy", "negative", "absent", "control", "never"}
_NO_LABEL = GAPS - {"none", "-"}  # as labels, these are likely to be classes
UNLABELLED = -1
MOST_GRADES = 12  # a column with more values is more likely the wrong column


@dataclass(frozen=True)
class Classes:
    column: str
    positive: str  # the values in the file; several are joined by "or"
    negative: str
    positive_name: str  # what figures and reports call them
    negative_name: str


def label_key(text: str) -> str:
    """As for a category, and without a full stop at the end."""
    key = level_key(text)
    return key if key in GAPS else level_key(key.removesuffix(".").removesuffix("。"))


@dataclass(frozen=True)
class Labelling:
    classes: Classes
    positives: list[str]
    negatives: list[str]
    against_the_rest: bool  # `positive` is a list, so any other label is negative

    def unknown(self, levels: list[str]) -> list[str]:
        known = {*map(label_key, self.positives + self.negatives), *_NO_LABEL}
        return [level for level in levels if label_key(level) not in known]

    def labels(self, codes: Array, levels: list[str], path: object) -> Array:
        """1, 0 or UNLABELLED for each row."""
        if (unknown := self.unknown(levels)) and not self.against_the_rest:
            raise InputError(
                f"{path}: the label `{unknown[0]}` is neither `{self.classes.positive}` nor "
                f"`{self.classes.negative}`. Correct it."
            )
        meaning = dict.fromkeys(_NO_LABEL, UNLABELLED)
        meaning |= dict.fromkeys(map(label_key, self.negatives), 0)
        meaning |= dict.fromkeys(map(label_key, self.positives), 1)
        return np.array([meaning.get(label_key(each), 0) for each in levels], np.int8).take(codes)


def says_yes(positive: str, negative: str) -> bool:
    """Is this a pair such as 1 and 0, or yes and no?"""
    return label_key(positive) in _YES and label_key(negative) in _NO


def _tally(codes: Array, levels: list[str], gaps: Collection[str]) -> dict[str, int]:
    """The rows of each label, under its first spelling."""
    spelling: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for level, count in zip(levels, np.bincount(codes, minlength=len(levels)), strict=True):
        if (key := label_key(level)) not in gaps:
            counts[spelling.setdefault(key, level)] += int(count)
    return counts


def _shown(counts: dict[str, int]) -> str:
    ordered = sorted(counts, key=counts.__getitem__, reverse=True)
    return listing(f"`{value}` ({counts[value]:,})" for value in ordered)


def _not_two(column: str, counts: dict[str, int], spec: DataSpec) -> InputError:
    values, offer = list(counts), ""
    if 2 < len(values) <= MOST_GRADES:
        lowest = values[0] if all(map(is_number, values)) else max(values, key=counts.__getitem__)
        rest = next((value for value in values if label_key(value) in _NOTHING), lowest)
        wanted = [value for value in values if label_key(value) == label_key(str(spec.positive))]
        positives = wanted if spec.positive is not None else []
        example = as_yaml(positives or [value for value in values if value != rest])
        ways = dict.fromkeys([setting("positive", example), f"`positive: {example}`"])
        offer = f" To fit some against the rest, list them: {' or, in a config, '.join(ways)}."
    return InputError(
        f"{spec.label_file or spec.path}: the label column `{column}` must have two values, but "
        f"has {len(values):,}{': ' if values else ''}{_shown(counts)}. Correct the labels, or "
        f"choose the column with {setting('label')}.{offer}"
    )


def _one_positive(column: str, counts: dict[str, int], spec: DataSpec) -> str:
    values = list(counts)
    if len(values) != 2:
        raise _not_two(column, counts, spec)
    keys = [label_key(value) for value in values]
    wanted = None if spec.positive is None else label_key(str(spec.positive))
    if wanted in keys:
        return values[keys.index(wanted)]
    if (says_yes(*values) or says_yes(*reversed(values))) and (not wanted or wanted in _YES | _NO):
        return values[[key in _YES for key in keys].index(wanted not in _NO)]
    if wanted is None and spec.guess_positive:
        return values[counts[values[1]] <= counts[values[0]]]
    problem = (
        "do not say which is positive" if wanted is None else f"do not include `{spec.positive}`"
    )
    raise InputError(
        f"{spec.label_file or spec.path}: the labels in column `{column}`, {_shown(counts)}, "
        f"{problem}. Set {setting('positive')} to the one whose probability you want."
    )


def _listed(column: str, counts: dict[str, int], wanted: Sequence[object], path: str) -> list[str]:
    value_of = {label_key(value): value for value in counts}
    about = f"{path}: the labels in column `{column}`, {_shown(counts)},"
    for each in wanted:
        if label_key(str(each)) not in value_of:
            raise InputError(f"{about} do not include `{each}`. Correct {setting('positive')}.")
    keys = {label_key(str(each)) for each in wanted}
    if len(keys) in (0, len(counts)):
        raise InputError(
            f"{about} need two classes. List some under {setting('positive')}, not all."
        )
    return [value for key, value in value_of.items() if key in keys]


def _either(values: list[str]) -> str:
    return values[0] if len(values) == 1 else f"{listing(values[:-1])} or {values[-1]}"


def find_labelling(column: str, codes: Array, levels: list[str], spec: DataSpec) -> Labelling:
    counts = _tally(codes, levels, {""} if spec.all_labelled else _NO_LABEL)
    if isinstance(spec.positive, list | tuple):
        positives = _listed(column, counts, spec.positive, spec.label_file or spec.path)
    else:
        positives = [_one_positive(column, counts, spec)]
    negatives = [value for value in counts if value not in positives]
    positive, negative = _either(positives), _either(negatives)
    self_explaining = says_yes(positive, negative) or says_yes(negative, positive)

    def name(side: str, value: str) -> str:
        plain = f"{column} = {value}" if self_explaining or value[-1].isdigit() else value
        return str(spec.class_names.get(side, plain))

    names = name("positive", positive), name("negative", negative)
    classes = Classes(column, positive, negative, *names)
    return Labelling(classes, positives, negatives, isinstance(spec.positive, list | tuple))
