from typing import Any

import polars as pl

from logitflow.data.description import Description
from logitflow.records import read_record
from logitflow.steps import artifacts
from logitflow.steps.job import Job


def run(job: Job) -> None:
    data = read_record(job.input.data, Description)
    source = "test" if hasattr(job.input, "test") else "train"
    rows = artifacts.test_rows(job, data) if source == "test" else artifacts.training_rows(job)[0]
    levels = [pl.Series(each).replace("", None) for each in rows.columns.levels]
    last = {data.label.column: rows.label}
    if rows.offset is not None:
        last = {str(data.column_for("offset")): rows.offset} | last

    def block(part: slice) -> list[Any]:
        columns = rows.columns[part]
        words = [names.gather(codes) for names, codes in zip(levels, columns.codes.T, strict=True)]
        return [*columns.numbers.T, *words, *(each[part] for each in last.values())]

    header = [*(each.name for each in data.features), *last]
    artifacts.export_rows(job, rows, data, header, block, source)
