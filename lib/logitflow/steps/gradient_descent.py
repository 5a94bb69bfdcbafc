from logitflow.core.objective import Problem
from logitflow.solvers.gradient_descent import gradient_descent
from logitflow.steps import artifacts
from logitflow.steps.job import Job
from logitflow.tables.writing import write_structured


def run(job: Job) -> None:
    rows, _ = artifacts.training_rows(job)
    problem = Problem.of(artifacts.feature_matrix(job), rows.positive, rows.weights(), job.lam)
    write_structured(job.output["trace"], gradient_descent(problem, job.settings["max_iter"]))
