import csv
from pathlib import Path

from logitflow.figures.convergence import draw_convergence
from logitflow.models.model import load_model
from logitflow.steps.job import Job


def run(job: Job) -> None:
    costs = {
        path.parent.name.replace("_", " "): [
            float(row["cost"]) for row in csv.DictReader(path.read_text().splitlines())
        ]
        for path in map(Path, [*job.input.traces, *job.input.descent])
    }
    statuses = {each.saved.solver: each.status for each in map(load_model, job.input.models)}
    draw_convergence(job.output["figure"], job.dataset, job.lam, costs, statuses)
