rule summary:
    """One row for each dataset, λ and solver."""
    input:
        data=pipeline.each(rules.load.output.data),
        metrics=pipeline.each(rules.evaluate.output.metrics),
        validations=pipeline.each(rules.validate.output.validation, when="folds"),
        selection=pipeline.each(rules.select.output.selection, when="folds"),
    output:
        table=report(
            RESULTS / "summary.csv",
            caption="../captions/summary.rst",
            category="Summary",
            labels={"figure": "summary"},
        ),
    log:
        LOGS / "summary.log",
    localrule: True
    params:
        settings=pipeline.settings("cells"),
        code=code_digest("summary"),
    run:
        pipeline.run("summary", input, output, params, wildcards, log, threads)


checkpoint checks:
    """Run the checks and write them down. Failing the run is left to `verdict`. By now it is known
    which datasets have a best model."""
    input:
        data=pipeline.each(rules.load.output.data),
        metrics=pipeline.each(rules.evaluate.output.metrics),
        validations=pipeline.each(rules.validate.output.validation, when="folds"),
        selection=pipeline.each(rules.select.output.selection, when="folds"),
        pairing=pipeline.each(rules.compare.output.pairing, when="compared"),
        nested=pipeline.each(rules.nested.output.tests, when="nested"),
        baseline=lambda _: pipeline.given([pipeline.config.baseline]),
    output:
        checks=RESULTS / "checks.json",
        junit=RESULTS / "checks.xml",
        markdown=report(
            RESULTS / "summary.md",
            caption="../captions/checks.rst",
            category="Summary",
            labels={"figure": "checks"},
        ),
        console=WORK / ".console.txt",
    log:
        LOGS / "checks.log",
    localrule: True
    params:
        settings=pipeline.settings("expectations", "baseline", "cells"),
        code=code_digest("checks"),
    run:
        pipeline.run("checks", input, output, params, wildcards, log, threads)


rule provenance:
    """What the results were made from."""
    input:
        summary=rules.summary.output.table,
    output:
        provenance=RESULTS / "provenance.json",
    log:
        LOGS / "provenance.log",
    localrule: True
    params:
        settings=pipeline.settings("digests"),
        code=code_digest("provenance"),
    run:
        pipeline.run("provenance", input, output, params, wildcards, log, threads)


rule report_page:
    """The page to send to a colleague."""
    input:
        data=pipeline.each(rules.load.output.data),
        metrics=pipeline.each(rules.evaluate.output.metrics),
        validations=pipeline.each(rules.validate.output.validation, when="folds"),
        selection=pipeline.each(rules.select.output.selection, when="folds"),
        checks=rules.checks.output.checks,
        pairing=pipeline.each(rules.compare.output.pairing, when="compared"),
        nested=pipeline.each(rules.nested.output.tests, when="nested"),
        thresholds=pipeline.each(rules.held_out.output.thresholds, when="folds"),
        rankings=pipeline.each(rules.importance.output.ranking, when="held_out"),
        effects=pipeline.each(rules.effects.output.record, when="effects"),
        figures=ALL_FIGURES,
    output:
        page=RESULTS / "report.html",
    log:
        LOGS / "report_page.log",
    localrule: True
    params:
        settings=pipeline.settings("config", "digests"),
        code=code_digest("report_page"),
    run:
        pipeline.run("report_page", input, output, params, wildcards, log, threads)


rule verdict:
    """Fail if a check failed. Last of all, so that every report is in place by then."""
    input:
        best=best_models,
        checks=rules.checks.output.checks,
        table=rules.checks.output.console,
        page=rules.report_page.output.page,
        provenance=rules.provenance.output.provenance,
        others=DATASET_FILES,
    output:
        passed=WORK / ".passed",
    log:
        LOGS / "verdict.log",
    localrule: True
    params:
        code=code_digest("verdict"),
    run:
        pipeline.conclude(input.table, input.page, log)
        pipeline.run("verdict", input, output, params, wildcards, log, threads)


TOP_LEVEL_FILES = pipeline.each(
    *rules.summary.output,
    *rules.checks.output,
    *rules.provenance.output,
    *rules.report_page.output,
    *rules.verdict.output,
)
