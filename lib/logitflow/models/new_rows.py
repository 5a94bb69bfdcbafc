"""Scoring a table's rows, with what must be said about those that are unlike the training rows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial, reduce
from itertools import chain
from operator import call
from typing import Any

import numpy as np

from logitflow.core.arrays import RUN, Array
from logitflow.core.sigmoid import sigmoid
from logitflow.data.columns import Coder, Columns, TrainedGaps, gather
from logitflow.models.contributions import Explainer
from logitflow.models.saved import SavedModel
from logitflow.names import counted, level_in_words
from logitflow.runtime import parallel_map, slices
from logitflow.tables.source import Batch
from logitflow.tables.table import Table
from logitflow.terms.base import Oddity, Remark

FAR = 10  # times the training range: more likely another unit than a real value
Watcher = Callable[[Batch, Columns, Array], None]  # sees each batch, its features and log odds


@dataclass(frozen=True)
class Scores:
    """An entry for each row, but for `notes`."""

    row: Array  # its place among the data rows, from 1
    line: Array  # its place in the file or sheet
    log_odds: Array
    probability: Array  # NaN where there is none
    oddities: Array  # the bits of `Oddity`
    notes: Array  # one for each row that is `noted`, since most have none
    id: Array | None
    explanation: Mapping[str, Array]  # the columns of `--explain`, if it was asked for

    @classmethod
    def joined(cls, parts: list["Scores"]) -> "Scores":
        def join(each: list[Any]) -> Any:
            if isinstance(each[0], Mapping):
                return {name: join([part[name] for part in each]) for name in each[0]}
            return None if each[0] is None else np.concatenate(each)

        return cls(*(join([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @property
    def unscored(self) -> Array:
        return np.isnan(self.probability)

    @property
    def noted(self) -> Array:
        return self.unscored | (self.oddities > 0)

    def having(self, oddities: Oddity) -> Array:
        return self.oddities & oddities.value != 0

    def first(self, rows: Array) -> str:
        """The first of these noted rows, and its note."""
        at = rows.argmax()
        return f"row {self.row[at]}: {self.notes[np.count_nonzero(self.noted[:at])]}"

    @property
    def doubts(self) -> str | None:
        """A warning, for those who asked for the probabilities alone."""
        doubtful = self.unscored | self.having(Oddity.FAR_OUTSIDE | Oddity.UNSEEN_LEVEL)
        if not doubtful.any():
            return None
        return (
            f"{counted(doubtful.sum(), 'row')} got NaN or a doubtful probability. The first is "
            f"{self.first(doubtful)}. `Model.score` gives each row's reason."
        )


def _far_outside(saved: SavedModel, columns: Columns) -> Iterator[Remark]:
    ranges = zip(saved.encoder.numeric, columns.numbers.T, saved.ranges, strict=True)
    for name, values, (low, high) in ranges:
        reach = FAR * (high - low or np.inf)
        least, most = low - reach, high + reach
        if (
            np.fmin.reduce(values, initial=low) < least
            or np.fmax.reduce(values, initial=high) > most
        ):
            text = f"{name} is far outside the training range, {low:.6g} to {high:.6g}"
            yield Remark(Oddity.FAR_OUTSIDE, (values < least) | (values > most), text)


def _respelled(saved: SavedModel, written: Columns, columns: Columns) -> Iterator[Remark]:
    """`NA` may have meant North America, so the user is told."""
    for at, name in enumerate(saved.encoder.categorical):
        if written.levels[at] == columns.levels[at]:
            continue
        for code, pair in enumerate(zip(written.levels[at], columns.levels[at], strict=True)):
            if pair[0] != pair[1]:
                found, meant = map(level_in_words, pair)
                text = f"{name} is {found}: taken as {meant}, like the gaps in training"
                yield Remark(Oddity.GAP, columns.codes[:, at] == code, text)


def _notes(
    saved: SavedModel,
    columns: Columns,
    respelled: list[Remark],
    offset: Array | None,
    probability: Array,
) -> tuple[Array, Array]:
    remarks = chain(_far_outside(saved, columns), respelled, saved.encoder.remarks(columns))
    if offset is not None:
        text = f"{saved.offset} is empty: not scored"
        remarks = chain(remarks, [Remark(Oddity.GAP, np.isnan(offset), text)])
    made = [remark for remark in remarks if remark.rows.any()]
    noted = reduce(np.logical_or, (remark.rows for remark in made), np.isnan(probability))
    oddities, notes = np.zeros(len(columns), np.uint8), np.full(np.count_nonzero(noted), "", object)
    for remark in made:
        rows = np.flatnonzero(remark.rows[noted])
        notes[rows[oddities[remark.rows] > 0]] += "; "
        notes[rows] += remark.text
        oddities[remark.rows] |= remark.oddity.value
    notes[oddities[noted] == 0] = "values too large: not scored"
    return oddities, notes


def _scored(
    saved: SavedModel, theta: Array, columns: Columns, respelled: list[Remark], offset: Array | None
) -> list[Array]:
    """The log odds, probabilities, oddities and notes, in runs of rows that stay in the cache."""

    def score(rows: slice) -> tuple[Array, ...]:
        part, added = columns[rows], None if offset is None else offset[rows]
        log_odds = saved.encoder.log_odds(theta, part)
        if added is not None:
            log_odds += added
        probability = sigmoid(log_odds)
        own = [replace(remark, rows=remark.rows[rows]) for remark in respelled]
        return log_odds, probability, *_notes(saved, part, own, added, probability)

    # Each run looks every level up again.
    size = max(RUN, 100 * max(map(len, columns.levels), default=0))
    parts = parallel_map(score, slices(len(columns), size))
    return list(map(np.concatenate, zip(*parts, strict=True)))


def score_table(
    saved: SavedModel, theta: Array, table: Table, explain: bool, watch: Watcher | None = None
) -> Iterator[Scores]:
    """A batch at a time."""
    encoder = saved.encoder
    numeric, categorical = (
        [table.find(name, "the model needs it") for name in names]
        for names in (encoder.numeric, encoder.categorical)
    )
    id_name = table.find(saved.id, "`id`") if saved.id and table.has(saved.id) else None
    offset_name = saved.offset and table.find(saved.offset, "the model's offset")
    table.expect_numbers(numeric, saved.units)
    first, explainer = 1, Explainer(saved) if explain else None
    words = map(encoder.vocabulary.__getitem__, encoder.categorical)
    gaps = TrainedGaps((each.levels, each.keep_case) for each in words)

    def read(batch: Batch) -> tuple[Batch, Columns, Array | None]:
        coders = [Coder() for _ in categorical]
        for coder, name in zip(coders, categorical, strict=True):
            coder.add(table.column(batch, name))
        # Each spelling stays apart here. The model knows whether letter case matters.
        columns = gather(table.numbers(batch, numeric), coders, [True] * len(coders))
        return batch, columns, table.numbers(batch, [offset_name])[:, 0] if offset_name else None

    batches = map(read, table.batches())
    coming = next(batches, None)
    while coming:
        batch, written, offset = coming
        columns = gaps.respelled(written)
        respelled = list(_respelled(saved, written, columns))
        score = partial(_scored, saved, theta, columns, respelled, offset)
        # The next batch is read while this one is scored.
        tasks = [partial(next, batches, None), score]
        coming, (log_odds, probability, oddities, notes) = parallel_map(call, tasks)
        if watch:
            watch(batch, columns, log_odds)
        yield Scores(
            np.arange(first, first + len(columns)),
            batch.lines,
            log_odds,
            probability,
            oddities,
            notes,
            np.array(table.column(batch, id_name).text(), object) if id_name else None,
            explainer.table(columns, log_odds, offset) if explainer else {},
        )
        first += len(columns)
