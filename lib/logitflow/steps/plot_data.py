from logitflow.figures.data import draw_data
from logitflow.steps import artifacts
from logitflow.steps.job import Job


def run(job: Job) -> None:
    draw_data(job.output["figure"], job.dataset, *artifacts.training_rows(job))
