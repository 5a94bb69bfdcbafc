from logitflow.records import write_record
from logitflow.reports.environment import describe_environment
from logitflow.steps.job import Job


def run(job: Job) -> None:
    write_record(
        job.output["provenance"], {"sha256": job.settings["digests"], **describe_environment()}
    )
