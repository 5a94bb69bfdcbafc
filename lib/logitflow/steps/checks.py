from pathlib import Path

import msgspec

from logitflow.checks.baseline import Baseline, compare
from logitflow.checks.records import Check, Verdict
from logitflow.checks.sweep import Expectation, check_sweep
from logitflow.records import write_record
from logitflow.reports.comparing import verdicts
from logitflow.reports.junit import junit_xml
from logitflow.reports.text import console_summary, summary_markdown
from logitflow.steps.job import Job
from logitflow.steps.sweeps import read_nested, read_pairing, read_sweeps


def run(job: Job) -> None:
    sweeps, expectations = read_sweeps(job), job.settings["expectations"]
    checks: list[Check] = []
    for sweep in sweeps:
        wanted = expectations[sweep.name]
        entries = msgspec.convert(wanted["expect"], list[Expectation])
        checks += check_sweep(sweep, entries, wanted["tolerance"])
    comparison = None
    if baseline := job.settings["baseline"]:
        summary = Path(job.input.data[0]).parents[1] / "summary.csv"
        baseline_checks, comparison = compare(sweeps, msgspec.convert(baseline, Baseline), summary)
        checks += baseline_checks
    write_record(job.output["checks"], Verdict.of(checks, comparison))
    job.output["junit"].write_bytes(junit_xml(checks))
    compared = verdicts(read_pairing(job), read_nested(job))
    job.output["markdown"].write_text(
        summary_markdown(sweeps, checks, comparison, compared), "utf-8"
    )
    job.output["console"].write_text(console_summary(sweeps, checks, comparison, compared), "utf-8")
