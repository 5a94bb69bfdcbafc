"""init, snakemake and predict in new environments outside the checkout."""

import subprocess
import sys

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
