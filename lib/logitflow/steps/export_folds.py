from dataclasses import replace

import numpy as np

from logitflow.data.array_file import load_arrays
from logitflow.steps import artifacts
from logitflow.steps.job import Job


def run(job: Job) -> None:
    rows, data = artifacts.training_rows(job)
    held_out = load_arrays(job.input.arrays)["held_out"]
    # A row with a count has a line for each fold that holds some of it.
    positions, folds = np.nonzero(held_out.T)
    lines = replace(
        rows[positions], count=None if rows.count is None else held_out[folds, positions]
    )
    artifacts.export_rows(job, lines, data, ["fold"], lambda part: [folds[part] + 1])
