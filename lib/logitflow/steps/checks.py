from pathlib import Path

from logitflow.evaluation.baseline import compare
from logitflow.evaluation.checks import check_sweep
from logitflow.reports.junit import junit_xml
from logitflow.reports.text import console_summary, summary_markdown
from logitflow.steps.job import Job
from logitflow.steps.sweeps import read_sweeps
from logitflow.tables.writing import write_json


def run(job: Job) -> None:
    sweeps, expectations = read_sweeps(job), job.settings["expectations"]
    checks = [check for sweep in sweeps for check in check_sweep(sweep, **expectations[sweep.name])]
    comparison = None
    if baseline := job.settings["baseline"]:
        cells = [cell for sweep in sweeps for cell in sweep.cells]
        baseline_checks, comparison = compare(cells, Path(baseline["path"]), baseline["tolerance"])
        checks += baseline_checks
    failed = sum(not check["passed"] for check in checks)
    write_json(
        job.output["checks"],
        {"passed": not failed, "failed": failed, "checks": checks, "baseline": comparison},
    )
    job.output["junit"].write_bytes(junit_xml(checks))
    job.output["markdown"].write_text(summary_markdown(sweeps, checks, comparison), "utf-8")
    job.output["console"].write_text(console_summary(sweeps, checks), "utf-8")
