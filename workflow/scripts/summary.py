from logitflow.tables.writing import write_records
from scripts.sweeps import read_sweeps
from support.job import Job


def run(job: Job) -> None:
    write_records(
        job.output["table"], [cell.summary() for sweep in read_sweeps(job) for cell in sweep.cells]
    )
