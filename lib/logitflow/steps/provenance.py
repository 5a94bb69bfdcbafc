from logitflow.reports.environment import describe_environment
from logitflow.steps.job import Job
from logitflow.tables.writing import write_json


def run(job: Job) -> None:
    write_json(
        job.output["provenance"], {"sha256": job.settings["digests"], **describe_environment()}
    )
