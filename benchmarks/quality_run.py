"""`init` and the whole default run on 5,000 × 20, beside the tuning of LightGBM alone."""

import os
import sys
import time

from threadpoolctl import threadpool_limits

from measure import heading, measure, row, scratch, snakemake
from quality_entrants import tuned_lightgbm
from quality_tall import mixed_table

COLUMNS = [*(f"x{at}" for at in range(14)), *(f"c{at}" for at in range(6))]


def _clocks() -> tuple[float, float]:
    """Wall time, and the CPU time of this process and those that it has waited for."""
    return time.perf_counter(), sum(os.times()[:4])


def main() -> None:
    X, y = mixed_table(5000, 1)
    X = X[COLUMNS].round(4)
    with scratch() as folder:
        X.assign(y=y).to_csv(data := folder / "mixed.csv", index=False)
        project, start = folder / "project", _clocks()
        measure([sys.executable, "-m", "logitflow", "init", data, "--label", "y", "--dir", project])
        snakemake(project, "--snakefile", str(project / "Snakefile"))
        middle = _clocks()
        with threadpool_limits(1):
            tuned_lightgbm(X, y)
        end = _clocks()
    heading("5,000 rows × 20 mixed columns", "work", "seconds", "CPU seconds")
    for name, first, last in (
        ("`init` and the default run", start, middle),
        ("tuning LightGBM, one thread", middle, end),
    ):
        row(name, *(f"{after - before:.1f}" for before, after in zip(first, last, strict=True)))
