rule summary:
    """One row for each dataset, λ and solver."""
    input:
        data=pipeline.each(rules.load.output.data),
        metrics=pipeline.each(rules.evaluate.output.metrics),
        validations=pipeline.each(rules.validate.output.validation, when="folds"),
        selection=pipeline.each(rules.select.output.selection, when="folds"),
    output:
        table=report(
            "results/summary.csv",
            caption="../captions/summary.rst",
            category="Summary",
            labels={"figure": "summary"},
        ),
    log:
        LOGS / "summary.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=pipeline.step("summary"),
    run:
        pipeline.run(params.job, input, output, log, threads)


rule checks:
    """Run the checks and write them down. Failing the run is left to `verdict`."""
    input:
        data=pipeline.each(rules.load.output.data),
        metrics=pipeline.each(rules.evaluate.output.metrics),
        validations=pipeline.each(rules.validate.output.validation, when="folds"),
        selection=pipeline.each(rules.select.output.selection, when="folds"),
    output:
        checks="results/checks.json",
        junit="results/checks.xml",
        markdown=report(
            "results/summary.md",
            caption="../captions/checks.rst",
            category="Summary",
            labels={"figure": "checks"},
        ),
        console=WORK / ".console.txt",
    log:
        LOGS / "checks.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=pipeline.step("checks", "expectations baseline"),
    run:
        pipeline.run(params.job, input, output, log, threads)


rule provenance:
    """What the results were made from."""
    input:
        summary=rules.summary.output.table,
    output:
        provenance="results/provenance.json",
    log:
        LOGS / "provenance.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=pipeline.step("provenance", "digests"),
    run:
        pipeline.run(params.job, input, output, log, threads)


rule report_page:
    """The page to send to a colleague."""
    input:
        data=pipeline.each(rules.load.output.data),
        metrics=pipeline.each(rules.evaluate.output.metrics),
        validations=pipeline.each(rules.validate.output.validation, when="folds"),
        selection=pipeline.each(rules.select.output.selection, when="folds"),
        checks=rules.checks.output.checks,
        figures=pipeline.outputs_named("*.png"),
    output:
        page="results/report.html",
    log:
        LOGS / "report_page.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=pipeline.step("report_page", "config digests"),
    run:
        pipeline.run(params.job, input, output, log, threads)


rule verdict:
    """Fail if a check failed. Last of all, so that every report is in place by then."""
    input:
        checks=rules.checks.output.checks,
        others=pipeline.outputs_named("*"),
    output:
        passed=WORK / ".passed",
    log:
        LOGS / "verdict.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=pipeline.step("verdict"),
    run:
        pipeline.run(params.job, input, output, log, threads)
