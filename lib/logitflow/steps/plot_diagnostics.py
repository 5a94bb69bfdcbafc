from logitflow.evaluation.results import leader
from logitflow.figures.diagnostics import draw_diagnostics
from logitflow.steps.job import Job
from logitflow.tables.writing import read_json


def run(job: Job) -> None:
    if job.input.validation:
        validation = read_json(job.input.validation[0])
        metrics, curves, status = validation["metrics"], validation["curves"], validation["status"]
        source = f"Pooled from {len(validation['folds'])} folds." if curves else validation["note"]
    else:
        fits = [read_json(path) for path in job.input.metrics]
        fit = fits[leader([each["status"] for each in fits])]
        metrics, curves, status = fit["test"], fit["test_curves"], fit["status"]
        source = "From the test rows." if curves else "The test rows have only one class."
    if curves and status != "converged":
        source += f" A fit behind them has the status {status}."
    draw_diagnostics(job.output["figure"], job.dataset, job.lam, source, metrics, curves)
