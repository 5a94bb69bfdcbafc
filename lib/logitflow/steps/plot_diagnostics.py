from logitflow.evaluation.records import Assessment, Validation
from logitflow.evaluation.results import leader
from logitflow.figures.diagnostics import draw_diagnostics
from logitflow.records import read_record
from logitflow.steps.job import Job


def run(job: Job) -> None:
    if job.input.validation:
        folds = read_record(job.input.validation[0], Validation)
        metrics, curves, status = folds.metrics, folds.curves, folds.status
        source = f"From {len(folds.folds)} folds; rows are ranked within their own fold."
        if not curves:
            source = "No fold has both classes." if folds.folds else str(folds.note)
    else:
        fits = [read_record(path, Assessment) for path in job.input.metrics]
        fit = fits[leader([each.status for each in fits])]
        metrics, curves, status = fit.test, fit.test_curves, fit.status
        source = "From the test rows." if curves else "The test rows have only one class."
    if curves and status != "converged":
        source += f" A fit behind them has the status {status}."
    draw_diagnostics(job.output["figure"], job.dataset, job.lam, source, metrics, curves)
