"""Reading the artifacts that several steps share."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from logitflow.core.arrays import BLOCK_CELLS
from logitflow.data.description import Description
from logitflow.data.observations import Observations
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


def export_rows(
    job: Job,
    rows: Observations,
    data: Description,
    header: Sequence[str],
    block: Callable[[slice], Sequence[Any]],
    source: str = "train",
) -> None:
    """A CSV whose rows can be joined to the user's file: by `row`, and by its id if it has one."""
    ids = pl.read_parquet(Path(job.input.ids).read_bytes(), columns=[source])[source][0]
    amounts = {
        name: each for name in ("count", "weight") if (each := getattr(rows, name)) is not None
    }

    def blocks() -> Iterator[list[Any]]:
        for part in slices(len(rows), BLOCK_CELLS // (len(header) + 1)):
            extras = [ids.gather(rows.row[part] - 1)] if len(ids) else []
            extras += [each[part] for each in amounts.values()]
            yield [rows.row[part], *block(part), *extras]

    names = [
        "row",
        *header,
        *([data.id] if data.id and len(ids) else []),
        *amounts,
    ]
    with job.output["table"].open("wb") as file:
        write_blocks(file, names, blocks())
