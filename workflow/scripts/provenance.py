from logitflow.reports.environment import describe_environment
from logitflow.tables.writing import write_json
from support.job import Job


def run(job: Job) -> None:
    write_json(
        job.output["provenance"], {"sha256": job.settings["digests"], **describe_environment()}
    )
