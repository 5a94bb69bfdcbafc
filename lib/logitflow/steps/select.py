from logitflow.evaluation.selection import choose_lambda
from logitflow.steps.job import Job
from logitflow.steps.sweeps import read_sweeps
from logitflow.tables.writing import write_json


def run(job: Job) -> None:
    (sweep,) = read_sweeps(job)
    write_json(job.output["selection"], choose_lambda(sweep))
