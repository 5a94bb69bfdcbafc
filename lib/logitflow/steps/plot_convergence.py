import csv
from pathlib import Path

from logitflow.figures.convergence import draw_convergence
from logitflow.steps.job import Job
from logitflow.tables.writing import read_json


def run(job: Job) -> None:
    costs = {
        path.parent.name.replace("_", " "): [
            float(row["cost"]) for row in csv.DictReader(path.read_text().splitlines())
        ]
        for path in map(Path, [*job.input.traces, *job.input.descent])
    }
    statuses = {model["solver"]: model["status"] for model in map(read_json, job.input.models)}
    draw_convergence(job.output["figure"], job.dataset, job.lam, costs, statuses)
