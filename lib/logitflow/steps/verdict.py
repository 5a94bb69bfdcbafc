from logitflow.checks.records import Verdict
from logitflow.records import read_record
from logitflow.steps.job import ExplainedError, Job


def run(job: Job) -> None:
    if not read_record(job.input.checks, Verdict).passed:
        raise ExplainedError  # the table that ends the run lists the failures
    job.output["passed"].touch()
