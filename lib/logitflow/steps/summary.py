from logitflow.steps.job import Job
from logitflow.steps.sweeps import read_sweeps
from logitflow.tables.writing import write_table


def run(job: Job) -> None:
    write_table(
        job.output["table"], [cell.summary() for sweep in read_sweeps(job) for cell in sweep.cells]
    )
