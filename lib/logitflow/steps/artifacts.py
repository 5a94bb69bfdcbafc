"""Reading the artifacts that several steps share."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from logitflow.core.arrays import BLOCK_CELLS
from logitflow.data.description import Description
from logitflow.data.observations import Observations
from logitflow.evaluation.held_out import Scored
from logitflow.records import read_record
from logitflow.runtime import slices
from logitflow.steps.job import Job
from logitflow.tables.writing import write_blocks


def training_rows(job: Job) -> tuple[Observations, Description]:
    """The rows, and data.json."""
    data = read_record(job.input.data, Description)
    return Observations.load(Path(job.input.rows), data.levels), data


def test_rows(job: Job, data: Description) -> Observations:
    assert data.test
    return Observations.load(Path(job.input.test), data.test.levels)


class Section(NamedTuple):
    """Lines of an export that come from one file."""

    rows: Observations | Scored
    block: Callable[[slice], Sequence[Any]]  # their columns
    source: str = "train"


def export_sections(
    job: Job, data: Description, header: Sequence[str], sections: Sequence[Section]
) -> None:
    """A CSV whose rows can be joined to the user's file: by `row`, and by its id if it has one."""
    sources = [each.source for each in sections]
    ids = pl.read_parquet(Path(job.input.ids).read_bytes(), columns=sources)
    id_names = [data.id] if data.id and len(ids[sources[0]][0]) else []
    amounts = [name for name in ("count", "weight") if getattr(sections[0].rows, name) is not None]

    def blocks(rows: Observations | Scored, block: Any, source: str) -> Iterator[list[Any]]:
        """A test file may lack the id, the count or the weight."""
        known = ids[source][0]
        for part in slices(len(rows.row), BLOCK_CELLS // (len(header) + 1)):
            row = rows.row[part]
            extras = [known.gather(row - 1) if len(known) else [None] * len(row) for _ in id_names]
            for values in (getattr(rows, name) for name in amounts):
                extras.append(np.ones(len(row), int) if values is None else values[part])
            yield [row, *block(part), *extras]

    with job.output["table"].open("wb") as file:
        names = ["row", *header, *id_names, *amounts]
        write_blocks(file, names, chain.from_iterable(blocks(*each) for each in sections))


def export_rows(
    job: Job,
    rows: Observations,
    data: Description,
    header: Sequence[str],
    block: Callable[[slice], Sequence[Any]],
    source: str = "train",
) -> None:
    export_sections(job, data, header, [Section(rows, block, source)])
