"""Many rows, and many cells: whole runs from CSV to report."""

import numpy as np
import polars as pl

from measure import Usage, configure, heading, plain_script, row, scratch, snakemake, write_ring

RING = {"lambdas": [0, 1, 10, 100], "datasets": {"ring": {"path": "ring.csv", "degree": 6}}}


def _cells(usage: Usage) -> list[str]:
    return [f"{usage.seconds:.1f} s", f"{usage.own_gb:.2f} GB"]


def against_plain() -> None:
    heading(
        "1,000,000 rows at degree 6, no folds or exports",
        "run",
        "time",
        "own memory",
        "pipeline's ratio",
        "worst cost above the optimum",
    )
    with scratch() as folder:
        write_ring(folder / "ring.csv", 1_000_000)
        configure(folder, RING | {"folds": 0, "exports": False})
        ours = snakemake(folder)
        optima = pl.read_csv(folder / "results/summary.csv")["cost"].to_numpy()
        row("pipeline", *_cells(ours), "", "")
        for solvers in (["newton-cholesky", "lbfgs"], ["newton-cholesky"] * 2):
            plain = plain_script(folder, *solvers)
            excess = np.max(pl.read_csv(folder / "plain/summary.csv")["cost"].to_numpy() - optima)
            row(
                f"plain script, {' and '.join(solvers)}",
                *_cells(plain),
                f"{ours.seconds / plain.seconds:.2f}",
                f"{excess:.0e}",
            )


def many_rows() -> None:
    heading(
        "Degree 6, default settings", "rows", "time", "own memory", "a million rows take", "report"
    )
    for rows in (1_000_000, 10_000_000):
        with scratch() as folder:
            write_ring(folder / "ring.csv", rows)
            configure(folder, RING)
            usage = snakemake(folder)
            report = (folder / "results/report.html").stat().st_size
            row(
                f"{rows:,}",
                *_cells(usage),
                f"{usage.seconds / rows * 1e6:.1f} s",
                f"{report / 1e6:.1f} MB",
            )


def many_cells() -> None:
    heading(
        "50 λ × 2 solvers",
        "datasets",
        "time",
        "own memory",
        "a cell takes",
        "nothing to do",
        "report",
    )
    for count in (2, 20):
        with scratch() as folder:
            for number in range(count):
                write_ring(folder / f"{number}.csv", 200, seed=number)
            datasets = {
                f"ring_{number}": {"path": f"{number}.csv", "degree": 3} for number in range(count)
            }
            configure(
                folder, {"lambdas": {"from": 0.001, "to": 1000, "count": 50}, "datasets": datasets}
            )
            usage, idle = snakemake(folder), snakemake(folder)
            report = (folder / "results/report.html").stat().st_size
            row(
                count,
                *_cells(usage),
                f"{usage.seconds / count * 10:.0f} ms",
                f"{idle.seconds:.1f} s",
                f"{report / 1e6:.1f} MB",
            )


def main() -> None:
    against_plain()
    many_rows()
    many_cells()
