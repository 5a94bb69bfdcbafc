"""Where things go in a project."""

from pathlib import Path

RESULTS = Path("results")
DATASET = RESULTS / "{dataset}"
LAMBDA = DATASET / "lambda_{lam}"
CELL = LAMBDA / "{solver}"
BEST_MODEL = DATASET / "best/model.json"
WORK = RESULTS / ".work"  # what steps hand to each other
UNFINISHED = WORK / ".unfinished"  # outputs until their job has ended well
LEDGER = WORK / ".ledger"
LOGS = Path("logs")
STATE = Path(".snakemake/logitflow")

AGGREGATES = (
    "summary.csv",
    "summary.md",
    "checks.json",
    "checks.xml",
    "report.html",
    "provenance.json",
)
WILDCARDS = {"dataset": r"[^/.][^/]*", "lam": r"[-+.e0-9]+", "solver": r"[a-z]+"}
