from logitflow.data.array_file import save_arrays
from logitflow.evaluation.cross_validation import make_folds, training_weights
from logitflow.steps import artifacts
from logitflow.steps.job import Job
from logitflow.tables.writing import read_json, write_json


def run(job: Job) -> None:
    rows, data = artifacts.training_rows(job)
    recipe, full = artifacts.recipe(job, data), read_json(job.input.features)["encoder"]
    held_out, note = make_folds(rows, job.settings["folds"], job.settings["seed"])
    folds, matrices = [], {}
    for number, counts in enumerate(held_out):
        encoder = recipe.learn(rows.columns, training_weights(rows, counts))
        own_matrix = encoder.to_json() != full  # a fold that learns the same shares X
        if own_matrix:
            matrices[f"X{number}"] = encoder.transform(rows.columns)
        folds.append({"terms": encoder.terms, "own_matrix": own_matrix})
    save_arrays(job.output["arrays"], held_out=held_out, **matrices)
    write_json(job.output["folds"], {"note": note, "folds": folds})
