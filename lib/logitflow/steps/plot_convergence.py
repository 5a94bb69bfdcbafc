import csv
from pathlib import Path

from logitflow.figures.convergence import draw_convergence
from logitflow.models.model import load_model
from logitflow.steps.job import Job


def _costs(trace: str) -> list[float]:
    return [float(row["cost"]) for row in csv.DictReader(Path(trace).read_text().splitlines())]


def run(job: Job) -> None:
    costs = {Path(trace).parent.name: _costs(trace) for trace in job.input.traces}
    statuses = {each.saved.solver: each.status for each in map(load_model, job.input.models)}
    descent = _costs(job.input.descent[0]) if job.input.descent else []
    draw_convergence(job.output["figure"], job.dataset, job.lam, costs, statuses, descent)
