from logitflow.core.design import as_design
from logitflow.core.objective import Objective
from logitflow.solvers.gradient_descent import gradient_descent
from logitflow.steps import artifacts
from logitflow.steps.job import Job
from logitflow.tables.writing import write_structured


def run(job: Job) -> None:
    rows, _ = artifacts.training_rows(job)
    problem = Objective.of(
        as_design(artifacts.feature_matrix(job)), rows.positive, rows.weights(), job.lam
    )
    write_structured(job.output["trace"], gradient_descent(problem, job.settings["max_iter"]))
