from logitflow.figures.along_lambda import draw_coefficient_path, draw_lambda_curve
from scripts.sweeps import read_sweeps
from support.job import Job


def run(job: Job) -> None:
    (sweep,) = read_sweeps(job)
    draw_lambda_curve(job.output["curve"], sweep)
    draw_coefficient_path(job.output["coefficients"], sweep)
