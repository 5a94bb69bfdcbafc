from logitflow.figures.boundary import draw_boundary
from logitflow.figures.points import Points
from logitflow.models.model import load_model
from logitflow.steps import artifacts
from logitflow.steps.job import Job


def run(job: Job) -> None:
    models = sorted(
        map(load_model, job.input.models), key=lambda model: model.status != "converged"
    )
    draw_boundary(job.output["figure"], Points(job.dataset, *artifacts.training_rows(job)), models)
