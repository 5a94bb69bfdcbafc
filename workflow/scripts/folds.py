from logitflow.data.array_file import append_array
from logitflow.data.matrix import append_features
from logitflow.evaluation.cross_validation import make_folds, training_weights
from logitflow.tables.writing import read_json, write_json
from scripts import artifacts
from support.job import Job


def run(job: Job) -> None:
    rows, data = artifacts.training_rows(job)
    recipe, full = artifacts.recipe(job, data), read_json(job.input.features)["encoder"]
    held_out, note = make_folds(rows, job.settings["folds"], job.settings["seed"])
    folds = []
    with job.output["arrays"].open("wb") as file:
        append_array(file, held_out)
        for counts in held_out:
            encoder = recipe.learn(rows.columns, training_weights(rows, counts))
            own_matrix = encoder.to_json() != full  # a fold that learns the same shares X
            if own_matrix:
                append_features(file, encoder, rows.columns)
            folds.append({"terms": encoder.terms, "own_matrix": own_matrix})
    write_json(job.output["folds"], {"note": note, "folds": folds})
