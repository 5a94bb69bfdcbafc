from logitflow.core.objective import Problem
from logitflow.solvers.gradient_descent import gradient_descent
from logitflow.tables.writing import write_structured
from scripts import artifacts
from support.job import Job


def run(job: Job) -> None:
    rows, _ = artifacts.training_rows(job)
    problem = Problem.of(artifacts.feature_matrix(job), rows.positive, rows.weights(), job.lam)
    write_structured(job.output["trace"], gradient_descent(problem, job.settings["max_iter"]))
