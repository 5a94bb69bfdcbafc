from dataclasses import fields

from logitflow.data.array_file import load_arrays
from logitflow.evaluation.folds import FoldFits, FoldPlan
from logitflow.explaining.importance import Holdout, Importance, Ranking, rank_columns
from logitflow.models.model import load_model
from logitflow.records import read_record, write_record
from logitflow.reports.findings import featured
from logitflow.steps import artifacts
from logitflow.steps.job import Job
from logitflow.steps.sweeps import model_path, read_sweeps
from logitflow.tables.writing import write_fields


def run(job: Job) -> None:
    (sweep,), (rows, data) = read_sweeps(job), artifacts.training_rows(job)
    cell, holdouts = featured(sweep), []
    if job.input.folds:
        plan = read_record(job.input.folds[0], FoldPlan)
        fits = FoldFits.load(job.input.fits[list(sweep.by_lambda()).index(cell.lam)])
        held_out = load_arrays(job.input.arrays[0])["held_out"]
        holdouts = [
            Holdout(encoder, theta, rows, counts)
            for encoder, theta, counts in zip(plan.encoders, fits.thetas, held_out, strict=True)
        ]
    folds = len(holdouts)
    if not folds and data.test:
        model, test = load_model(model_path(job, sweep, cell)), artifacts.test_rows(job, data)
        holdouts = [Holdout(model.encoder, model.theta, test, test.count)]
    columns = rank_columns(holdouts, job.settings["seed"])
    write_record(job.output["ranking"], Ranking(cell.lam, folds, columns))
    write_fields(job.output["table"], columns, (each.name for each in fields(Importance)))
