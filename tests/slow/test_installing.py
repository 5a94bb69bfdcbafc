"""init, snakemake and predict in new environments outside the checkout."""

import subprocess
import sys
import tomllib

import pandas as pd
import pytest

from helpers import ROOT, customers

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_a_project(tmp_path, source):
    def run(program, *arguments, cwd=tmp_path):
        subprocess.run([tmp_path / "env/bin" / program, *arguments], cwd=cwd, check=True)

    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run("pip", "wheel", "--quiet", "--no-deps", ROOT)
        (package,) = tmp_path.glob("logitflow-*.whl")
    run("pip", "install", "--quiet", "--constraint", ROOT / "requirements.txt", package)

    customers().to_excel(tmp_path / "churn.xlsx", index=False)
    run("logitflow", "init", "churn.xlsx", "--label", "churned", "--dir", "project")
    run("snakemake", "--cores", "4", cwd=tmp_path / "project")
    run(
        "logitflow",
        "predict",
        "project/results/churn/best/model.json",
        "churn.xlsx",
        "-o",
        "out.csv",
    )
    assert pd.read_csv(tmp_path / "out.csv").probability.count() == 240
    assert (tmp_path / "project/results/report.html").exists()
    run("snakemake", "--report", "snakemake.html", cwd=tmp_path / "project")
    assert "lambda_curve.png" in (tmp_path / "project/snakemake.html").read_text("utf-8")


def test_the_lowest_declared_versions_suffice(tmp_path):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    lowest = [each.replace(">=", "==") for each in declared]
    tools = ["hypothesis", "mpmath", "openpyxl", "pyarrow", "pytest", "pytest-timeout"]
    peers = ["glum", "scikit-learn", "statsmodels"]
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    subprocess.run([python, "-m", "pip", "install", "-q", *lowest, *tools, *peers], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "--no-deps", ROOT], check=True)
    pipeline = [f"tests/pipeline/test_{name}.py" for name in ("download", "internals", "commands")]
    subprocess.run([python, "-m", "pytest", "-q", "tests/library", *pipeline], cwd=ROOT, check=True)
