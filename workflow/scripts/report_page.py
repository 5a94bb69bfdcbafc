from pathlib import Path

import yaml

from logitflow.names import lambda_name
from logitflow.reports.page import write_page
from logitflow.tables.writing import read_json
from scripts.sweeps import read_sweeps
from support.job import Job
from support.layout import DATASET, LAMBDA


def run(job: Job) -> None:
    drawn = set(job.input.figures)

    def figure(dataset: str, lam: float | None, name: str) -> Path | None:
        folder = str(DATASET if lam is None else LAMBDA).format(
            dataset=dataset, lam=lambda_name(lam or 0)
        )
        return Path(path) if (path := f"{folder}/{name}.png") in drawn else None

    config = yaml.safe_dump(
        job.settings["config"], allow_unicode=True, sort_keys=False, default_flow_style=None
    )
    checks = read_json(job.input.checks)["checks"]
    write_page(
        job.output["page"], read_sweeps(job), checks, figure, config, job.settings["digests"]
    )
