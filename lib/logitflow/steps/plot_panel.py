from logitflow.evaluation.results import spread_evenly
from logitflow.figures.boundary import draw_panel
from logitflow.figures.points import Points
from logitflow.models.model import load_model
from logitflow.steps import artifacts
from logitflow.steps.job import Job
from logitflow.steps.sweeps import model_path, read_sweeps

MOST_PANELS = 6


def run(job: Job) -> None:
    (sweep,) = read_sweeps(job)
    leaders = sweep.leaders()
    cells = [leaders[at] for at in spread_evenly(len(leaders), MOST_PANELS)]
    models = [load_model(model_path(job, sweep, cell)) for cell in cells]
    draw_panel(
        job.output["figure"], Points(job.dataset, *artifacts.training_rows(job)), cells, models
    )
