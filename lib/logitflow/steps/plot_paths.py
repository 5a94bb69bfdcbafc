from logitflow.figures.along_lambda import draw_coefficient_path, draw_lambda_curve
from logitflow.steps.job import Job
from logitflow.steps.sweeps import read_sweeps


def run(job: Job) -> None:
    (sweep,) = read_sweeps(job)
    draw_lambda_curve(job.output["curve"], sweep)
    draw_coefficient_path(job.output["coefficients"], sweep)
