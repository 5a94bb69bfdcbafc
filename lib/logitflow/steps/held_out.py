import numpy as np

from logitflow.data.array_file import load_arrays
from logitflow.evaluation.folds import FoldFits, FoldPlan
from logitflow.evaluation.held_out import Scored, on_test_rows, out_of_fold
from logitflow.evaluation.records import Selection
from logitflow.evaluation.thresholds import Cut, Thresholds, cuts, round_thresholds
from logitflow.models.model import load_model
from logitflow.records import read_record, write_record
from logitflow.steps import artifacts
from logitflow.steps.chosen import of_chosen_lambda
from logitflow.steps.job import Job


def run(job: Job) -> None:
    rows, data = artifacts.training_rows(job)
    selection = read_record(job.input.selection, Selection)
    folded = tested = Scored.none()
    found: list[Cut] = []
    if selection.lam is not None:
        fits = FoldFits.load(of_chosen_lambda(job.input.fits, selection))
        plan = read_record(job.input.folds, FoldPlan)
        model = load_model(of_chosen_lambda(job.input.models, selection, selection.solver))
        folded = out_of_fold(rows, load_arrays(job.input.arrays)["held_out"], plan, fits)
        thresholds = round_thresholds(float(np.average(rows.positive, weights=rows.weights())))
        found += cuts("fold", folded, thresholds, model.threshold)
        if data.test:
            tested = on_test_rows(artifacts.test_rows(job, data), model)
            found += cuts("test", tested, thresholds, model.threshold)
    folded.save(job.output["cv"])
    tested.save(job.output["test"])
    write_record(job.output["thresholds"], Thresholds(selection.lam, found))
