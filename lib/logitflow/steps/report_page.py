from pathlib import Path

import yaml

from logitflow.evaluation.verdict import Verdict
from logitflow.names import lambda_name
from logitflow.records import read_record
from logitflow.reports.comparing import verdicts
from logitflow.reports.page import write_page
from logitflow.steps.job import Job
from logitflow.steps.sweeps import read_pairing, read_sweeps


def run(job: Job) -> None:
    results = Path(job.input.checks).parent
    drawn = set(map(Path, job.input.figures))

    def figure(dataset: str, lam: float | None, name: str) -> Path | None:
        folder = results / dataset / ("" if lam is None else f"lambda_{lambda_name(lam)}")
        return path if (path := folder / f"{name}.png") in drawn else None

    config = yaml.safe_dump(
        job.settings["config"], allow_unicode=True, sort_keys=False, default_flow_style=None
    )
    checks = read_record(job.input.checks, Verdict).checks
    sweeps, compared = read_sweeps(job), verdicts(read_pairing(job))
    write_page(
        job.output["page"], sweeps, checks, figure, config, job.settings["digests"], compared
    )
