"""Which of a label column's two values is the positive class."""

from dataclasses import dataclass

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.spec import DataSpec
from logitflow.errors import InputError
from logitflow.names import listing
from logitflow.tables.cells import GAPS, level_key

_YES = {"1", "true", "t", "yes", "y"}
_NO = {"0", "-1", "false", "f", "no", "n"}
_NO_LABEL = GAPS - {"none", "-"}  # as labels, these are likely to be classes
UNLABELLED = -1


@dataclass(frozen=True)
class Classes:
    column: str
    positive: str  # the values in the file
    negative: str
    positive_name: str  # what figures and reports call them
    negative_name: str

    def labels(self, codes: Array, levels: list[str], path: object) -> Array:
        """1, 0 or UNLABELLED for each row."""
        known = {level_key(self.negative): 0, level_key(self.positive): 1}
        meanings = []
        for level in levels:
            key = level_key(level)
            if key not in known and key not in _NO_LABEL:
                raise InputError(
                    f"{path}: the label `{level}` is neither `{self.positive}` nor "
                    f"`{self.negative}`. Correct it."
                )
            meanings.append(known.get(key, UNLABELLED))
        return np.array(meanings, np.int8).take(codes)


def says_yes(positive: str, negative: str) -> bool:
    """Is this a pair such as 1 and 0, or yes and no?"""
    return level_key(positive) in _YES and level_key(negative) in _NO


def find_classes(column: str, codes: Array, levels: list[str], spec: DataSpec) -> Classes:
    path = spec.label_file or spec.path
    counts = dict(zip(levels, np.bincount(codes, minlength=len(levels)).tolist(), strict=True))
    values = [level for level in levels if level_key(level) not in _NO_LABEL]
    found = listing(
        f"`{value}` ({counts[value]:,})"
        for value in sorted(values, key=counts.__getitem__, reverse=True)
    )
    if len(values) != 2:
        raise InputError(
            f"{path}: the label column `{column}` must have two values, but has {len(values):,}"
            f"{': ' if values else ''}{found}. Correct the labels, or choose the column "
            "with `label`."
        )
    keys = [level_key(value) for value in values]
    self_explaining = says_yes(*values) or says_yes(*reversed(values))
    wanted = None if spec.positive is None else level_key(str(spec.positive))
    if wanted in keys:
        index = keys.index(wanted)
    elif self_explaining and (wanted is None or wanted in _YES | _NO):
        index = [key in _YES for key in keys].index(wanted not in _NO)
    elif wanted is None and spec.guess_positive:
        index = int(counts[values[1]] <= counts[values[0]])
    else:
        problem = (
            "do not say which is positive"
            if wanted is None
            else f"do not include `{spec.positive}`"
        )
        raise InputError(
            f"{path}: the labels in column `{column}`, {found}, {problem}. "
            "Set `positive` to the one whose probability you want."
        )
    positive, negative = values[index], values[1 - index]

    def name(side: str, value: str) -> str:
        return str(
            spec.class_names.get(
                side, f"{column} = {value}" if self_explaining or value[-1].isdigit() else value
            )
        )

    return Classes(
        column, positive, negative, name("positive", positive), name("negative", negative)
    )
