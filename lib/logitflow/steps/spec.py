"""The spec of the model that a job trains."""

from logitflow.data.description import Description
from logitflow.models.training import ModelSpec
from logitflow.solvers.fitting import Settings
from logitflow.steps.job import Job
from logitflow.terms.recipe import Recipe


def model_spec(job: Job, data: Description, solver: str) -> ModelSpec:
    settings = job.settings
    solving = Settings(solver, settings["tolerance"], settings["max_iter"])
    recipe = Recipe.of(data, **settings["recipe"])
    return ModelSpec(data, recipe, job.lam, solving, settings["threshold"], settings["l1_ratio"])
