from logitflow.data.array_file import load_arrays
from logitflow.evaluation.cross_validation import Fold, cross_validate
from logitflow.model import load_model
from logitflow.steps import artifacts
from logitflow.steps.job import Job
from logitflow.tables.writing import read_json, write_json


def run(job: Job) -> None:
    rows, _ = artifacts.training_rows(job)
    plan, shared = read_json(job.input.folds), artifacts.feature_matrix(job)
    held_out, *matrices = load_arrays(job.input.arrays).values()
    folds = [
        Fold(counts, matrices.pop(0) if fold["own_matrix"] else shared, fold["terms"])
        for counts, fold in zip(held_out, plan["folds"], strict=True)
    ]
    limits = {key: job.settings[key] for key in ("tolerance", "max_iter", "threshold")}
    validation = cross_validate(rows, folds, load_model(job.input.model[0]), plan["note"], **limits)
    write_json(job.output["validation"], {"lambda": job.lam, **validation})
