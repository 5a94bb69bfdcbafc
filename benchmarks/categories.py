"""The sweep that `init` writes, on a file with a large category: both entries, and every figure."""

import sys

import numpy as np
import pandas as pd

from measure import heading, measure, row, scratch, snakemake

ROWS = 200_000


def main() -> None:
    heading(f"The default sweep on {ROWS:,} rows", "levels", "file", "time", "memory", "results")
    for levels in (900, 20_000):
        rng = np.random.default_rng(0)
        shop, x = rng.integers(0, levels, ROWS), rng.normal(size=ROWS).round(3)
        y = rng.logistic(size=ROWS) < x + 0.7 * rng.normal(size=levels)[shop]
        table = pd.DataFrame({"shop": [f"s{each}" for each in shop], "x": x, "y": y.astype(int)})
        with scratch() as folder:
            table.to_csv(data := folder / "shops.csv", index=False)
            choices = ["--label", "y", "--categorical", "shop", "--dir", folder / "project"]
            measure([sys.executable, "-m", "logitflow", "init", data, *choices])
            usage = snakemake(folder / "project")
            files = (path for path in (folder / "project/results").rglob("*") if path.is_file())
            row(
                f"{levels:,}",
                f"{data.stat().st_size / 1e6:.1f} MB",
                f"{usage.seconds:.1f} s",
                f"{usage.own_gb:.2f} GB",
                f"{sum(path.stat().st_size for path in files) / 1e6:.0f} MB",
            )
