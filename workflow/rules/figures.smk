rule plot_data:
    """The labelled scatter."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
    output:
        figure=report(
            DATASET / "data.png",
            caption="../captions/data.rst",
            category="{dataset}",
            labels={"figure": "data"},
        ),
    log:
        LOGS / "{dataset}/plot_data.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        code=code_digest("plot_data"),
    run:
        pipeline.run("plot_data", input, output, params, wildcards, log, threads)


rule plot_boundary:
    """One λ's boundary, for all solvers."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        models=pipeline.each(MODEL),
    output:
        figure=report(
            LAMBDA / "boundary.png",
            caption="../captions/boundary.rst",
            category="{dataset}",
            labels={"figure": "boundary", "λ": "{lam}"},
        ),
    log:
        LOGS / "{dataset}/lambda_{lam}/plot_boundary.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("solvers"),
        code=code_digest("plot_boundary"),
    run:
        pipeline.run("plot_boundary", input, output, params, wildcards, log, threads)


rule plot_convergence:
    """Cost against iteration, for all solvers."""
    input:
        models=pipeline.each(MODEL),
        traces=pipeline.each(rules.fit_newton.output.trace),
        descent=pipeline.each(rules.gradient_descent.output.trace, when="gradient_descent"),
    output:
        figure=report(
            LAMBDA / "convergence.png",
            caption="../captions/convergence.rst",
            category="{dataset}",
            labels={"figure": "convergence", "λ": "{lam}"},
        ),
    log:
        LOGS / "{dataset}/lambda_{lam}/plot_convergence.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("solvers", "gradient_descent"),
        code=code_digest("plot_convergence"),
    run:
        pipeline.run("plot_convergence", input, output, params, wildcards, log, threads)


rule plot_diagnostics:
    """ROC, precision-recall and calibration, from the folds or else the test rows."""
    input:
        validation=pipeline.each(rules.validate.output.validation, when="folds"),
        metrics=pipeline.each(rules.evaluate.output.metrics, when="only_test"),
    output:
        figure=report(
            LAMBDA / "diagnostics.png",
            caption="../captions/diagnostics.rst",
            category="{dataset}",
            labels={"figure": "diagnostics", "λ": "{lam}"},
        ),
    log:
        LOGS / "{dataset}/lambda_{lam}/plot_diagnostics.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("solvers", "folds"),
        code=code_digest("plot_diagnostics"),
    run:
        pipeline.run("plot_diagnostics", input, output, params, wildcards, log, threads)


rule plot_panel:
    """Boundaries from overfit to underfit."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        models=pipeline.each(MODEL),
        metrics=pipeline.each(rules.evaluate.output.metrics),
        validations=pipeline.each(rules.validate.output.validation, when="folds"),
    output:
        figure=report(
            DATASET / "lambda_panel.png",
            caption="../captions/lambda_panel.rst",
            category="{dataset}",
            labels={"figure": "lambda panel"},
        ),
    log:
        LOGS / "{dataset}/plot_panel.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("lambdas", "solvers", "folds"),
        code=code_digest("plot_panel"),
    run:
        pipeline.run("plot_panel", input, output, params, wildcards, log, threads)


rule plot_paths:
    """Scores and coefficients against λ."""
    input:
        data=rules.load.output.data,
        metrics=pipeline.each(rules.evaluate.output.metrics),
        validations=pipeline.each(rules.validate.output.validation, when="folds"),
        selection=pipeline.each(rules.select.output.selection, when="folds"),
    output:
        curve=report(
            DATASET / "lambda_curve.png",
            caption="../captions/lambda_curve.rst",
            category="{dataset}",
            labels={"figure": "lambda curve"},
        ),
        coefficients=report(
            DATASET / "coefficient_path.png",
            caption="../captions/coefficient_path.rst",
            category="{dataset}",
            labels={"figure": "coefficient path"},
        ),
    log:
        LOGS / "{dataset}/plot_paths.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("lambdas", "solvers", "folds"),
        code=code_digest("plot_paths"),
    run:
        pipeline.run("plot_paths", input, output, params, wildcards, log, threads)
