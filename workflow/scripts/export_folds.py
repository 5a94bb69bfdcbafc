from dataclasses import replace
from pathlib import Path

import numpy as np

from logitflow.data.array_file import read_arrays
from scripts import artifacts
from support.job import Job


def run(job: Job) -> None:
    rows, data = artifacts.training_rows(job)
    held_out = read_arrays(Path(job.input.arrays))[0]
    # A row with a count has a line for each fold that holds some of it.
    positions, folds = np.nonzero(held_out.T)
    lines = replace(
        rows[positions], count=None if rows.count is None else held_out[folds, positions]
    )
    artifacts.export_rows(job, lines, data, ["fold"], lambda part: [folds[part] + 1])
