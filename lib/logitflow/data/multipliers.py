"""Columns that say how many a row stands for. They are asked about, and never used on a guess."""

import numpy as np

from logitflow.core.arrays import Array
from logitflow.data.column_names import (
    names_a_body_weight,
    names_a_count,
    names_a_doubtful_weight,
    names_a_sampling_weight,
    names_some_weight,
)
from logitflow.data.observations import Observations
from logitflow.data.repeats import scrambled
from logitflow.errors import InputError, setting

SMALL_TABLE = 20_000  # rows; in a larger one, only a name raises the question
LARGE_COUNT = 500  # so many observations that agree in everything, row after row, are no count


def _paired_share(rows: Observations, columns: list[Array]) -> float:
    """In a table of frequencies, rows differ in these columns or the label, and most have a
    partner that differs in the label alone. The share that have, or 0 if any two rows agree."""
    cell = np.zeros(len(rows), np.uint64)
    for salt, column in enumerate(columns, 1):
        cell += scrambled(column, salt)
    if len(np.unique(cell + scrambled(rows.label))) < len(rows):
        return 0.0
    sizes = np.unique(cell, return_counts=True)[1]
    return float(sizes[sizes > 1].sum() / len(rows))


def _are_counts(values: Array) -> bool:
    return bool(((values >= 0) & (values == np.round(values))).all() and values.max() > 1)


def _frequency_column(rows: Observations, numeric: list[str], doubted: set[str]) -> str | None:
    """`rows` have the label's own codes, of which there may be more than two."""
    numbers = rows.columns.numbers
    named = {name for name in doubted if names_a_count(name)}
    if not named and (len(rows) > SMALL_TABLE or len(rows) < 8):
        return None
    whole = np.nan_to_num(numbers[:50] % 1).max(axis=0) == 0
    if not any(whole[at] for at, name in enumerate(numeric) if name in doubted):
        return None
    columns = [*numbers.T, *rows.columns.codes.T]
    if not named and not _is_balanced(rows):
        return None
    # Shares or running totals beside the frequencies differ from row to row, as no cell does.
    varied = {at for at, each in enumerate(columns) if len(np.unique(each)) > 0.75 * len(rows)}
    for at, name in sorted(enumerate(numeric), key=lambda each: each[1] not in named):
        if name not in doubted or not whole[at] or (name not in named and varied - {at}):
            continue
        if name not in named and (len(rows) > SMALL_TABLE or len(columns) > 20):
            continue
        cells = [each for other, each in enumerate(columns) if other != at and other not in varied]
        least = 0.1 if name in named else 0.8
        if cells and _are_counts(columns[at]) and _paired_share(rows, cells) >= least:
            return name
    return None


def _is_balanced(rows: Observations) -> bool:
    return bool(np.bincount(rows.label).max() <= 0.6 * len(rows))


def _are_weights(name: str, values: Array) -> bool:
    if not (names_a_sampling_weight(name) or names_some_weight(name)):
        return False
    values = values[~np.isnan(values)]
    if not len(values) or values.min() < 0 or len(np.unique(values[values > 0])) < 2:
        return False
    # A plain `weight` is a body's, unless it was scaled as sampling weights are.
    is_scaled = min(abs(values.mean() - 1), abs(values.sum() - 1)) < 0.02
    is_large = names_a_doubtful_weight(name) and np.median(values) >= LARGE_COUNT
    return bool(names_a_sampling_weight(name) or is_scaled or is_large)


def _second_weight(columns: dict[str, Array]) -> str | None:
    """Two unrelated weights, such as `weight` and `wt`, are not both a body's, the steadier."""
    names = [name for name in columns if names_a_body_weight(name)]
    if len(names) != 2:
        return None
    both = np.array([columns[name] for name in names])
    both = both[:, (both > 0).all(axis=0)]
    if not both.size or not np.ptp(both, axis=1).all() or abs(np.corrcoef(both)[0, 1]) > 0.5:
        return None
    return names[np.log(both).std(axis=1).argmax()]


def ask_about_weights(rows: Observations, numeric: list[str], doubted: set[str], path: str) -> None:
    """`doubted` are the numeric features that the user has not insisted on."""
    columns = dict(zip(numeric, rows.columns.numbers.T, strict=True))
    second = _second_weight(columns)
    for name, values in columns.items():
        if name in doubted and (name == second or _are_weights(name, values)):
            use = f"set {setting('weight', name)}, or " if rows.weight is None else ""
            raise InputError(
                f"{path}: does column `{name}` hold sampling weights? If so, {use}leave it out "
                f"with {setting('exclude')}. If it is an ordinary feature, list it under "
                f"{setting('features')}."
            )


def ask_about_frequencies(
    rows: Observations, numeric: list[str], doubted: set[str], path: str
) -> None:
    if column := _frequency_column(rows, numeric, doubted):
        raise InputError(
            f"{path}: does column `{column}` say how many observations each row stands for? The "
            f"table is laid out like one of frequencies. If so, set {setting('count', column)}. "
            f"If it is an ordinary feature, list it under {setting('features')}."
        )


def ask_about_count(rows: Observations, name: str, path: str) -> None:
    """Sampling weights taken for counts would pass a small sample off as a large one."""
    assert rows.count is not None
    if names_a_count(name):
        return
    typical = np.median(rows.count)
    is_large = typical >= (LARGE_COUNT / 10 if names_some_weight(name) else LARGE_COUNT)
    if names_a_sampling_weight(name) or (
        is_large
        and len(rows) >= 30
        and _paired_share(rows, [*rows.columns.numbers.T, *rows.columns.codes.T]) < 0.5
    ):
        raise InputError(
            f"{path}: does column `{name}` hold sampling weights? As {setting('count')} it would "
            f"make {rows.total():,} observations of {len(rows):,} rows, and every result would "
            f"look that certain. If so, set {setting('weight', name)} instead. If each row does "
            f"stand for so many identical observations, add {setting('weight', 'false')}."
        )
