from logitflow.data.array_file import save_arrays
from logitflow.evaluation.folds import FoldPlan, make_folds, without
from logitflow.records import write_record
from logitflow.steps import artifacts
from logitflow.steps.job import Job
from logitflow.terms.recipe import Recipe


def run(job: Job) -> None:
    rows, data = artifacts.training_rows(job)
    recipe = Recipe.of(data, **job.settings["recipe"])
    held_out, note = make_folds(rows, job.settings["folds"], job.settings["seed"])
    save_arrays(job.output["arrays"], held_out=held_out)
    encoders = [recipe.learn(without(rows, counts)) for counts in held_out]
    write_record(job.output["folds"], FoldPlan(note, encoders))
