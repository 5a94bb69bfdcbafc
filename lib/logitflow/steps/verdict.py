from logitflow.steps.job import ExplainedError, Job
from logitflow.tables.writing import read_json


def run(job: Job) -> None:
    if not read_json(job.input.checks)["passed"]:
        raise ExplainedError  # the table that ends the run lists the failures
    job.output["passed"].touch()
