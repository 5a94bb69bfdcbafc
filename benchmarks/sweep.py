"""The course sweep through Snakemake, beside one plain script."""

import os
import shutil
from pathlib import Path
from statistics import median

import yaml

from measure import ROOT, configure, heading, plain_script, row, scratch, snakemake

REPEATS = 3


def main() -> None:
    course = ROOT / "examples/course"
    data = Path(os.environ.get("COURSE_DATA") or course / "data/raw")
    if not (data / "ex2data1.txt").exists():
        print("\nThe course sweep is skipped: run `make course` first, or set COURSE_DATA.")
        return
    config = yaml.safe_load((course / "config.yaml").read_bytes())
    heading(
        "The course sweep",
        "folds",
        "pipeline",
        "plain script",
        "ratio",
        "nothing to do",
        "one more λ",
    )
    for folds in (0, 5):
        times = []
        for _ in range(REPEATS):
            with scratch() as folder:
                shutil.copytree(data, folder / "data/raw", copy_function=shutil.copyfile)
                configure(folder, config | {"folds": folds})
                runs = [snakemake(folder), plain_script(folder), snakemake(folder)]
                configure(folder, config | {"folds": folds, "lambdas": [*config["lambdas"], 3]})
                times.append([run.seconds for run in [*runs, snakemake(folder)]])
        ours, plain, idle, added = map(median, zip(*times, strict=True))
        row(
            folds,
            f"{ours:.2f} s",
            f"{plain:.2f} s",
            f"{ours / plain:.2f}",
            f"{idle:.2f} s",
            f"{added:.2f} s",
        )
