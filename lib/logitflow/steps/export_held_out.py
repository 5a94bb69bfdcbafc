import polars as pl

from logitflow.core.sigmoid import sigmoid
from logitflow.data.description import Description
from logitflow.evaluation.held_out import Scored
from logitflow.records import read_record
from logitflow.steps import artifacts
from logitflow.steps.job import Job


def _section(part: str, path: str, source: str) -> artifacts.Section:
    lines = Scored.load(path)
    lines = lines[lines.row.argsort(kind="stable")]

    def block(rows: slice) -> list[object]:
        log_odds = lines.log_odds[rows]
        empty = pl.repeat(None, len(log_odds), dtype=pl.UInt8, eager=True)
        return [
            pl.repeat(part, len(log_odds), eager=True),
            lines.positive[rows].astype(int),
            sigmoid(log_odds),  # with every digit, so that thresholds.csv follows from it
            lines.fold[rows].astype(int) + 1 if part == "fold" else empty,
        ]

    return artifacts.Section(lines, block, source)


def run(job: Job) -> None:
    data = read_record(job.input.data, Description)
    sections = [_section("fold", job.input.cv, "train")]
    if data.test:
        sections.append(_section("test", job.input.test, "test"))
    artifacts.export_sections(job, data, ["part", "label", "probability", "fold"], sections)
