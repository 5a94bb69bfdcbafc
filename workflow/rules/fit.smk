for solver in SOLVERS:

    rule:
        name:
            f"fit_{solver}"
        input:
            rows=rules.load.output.rows,
            data=rules.load.output.data,
            X=rules.features.output.X,
            features=rules.features.output.features,
        output:
            model=CELL / "model.json",
            trace=CELL / "trace.csv",
        log:
            LOGS / "{dataset}/lambda_{lam}/{solver}/fit.log",
        wildcard_constraints:
            solver=solver,
        threads: threads_for
        resources:
            mem_mb=memory,
            runtime=minutes,
        params:
            job=pipeline.step("fit", "tolerance max_iter threshold"),
        run:
            pipeline.run(params.job, input, output, log, threads)


rule evaluate:
    """Predict, and measure accuracy and the other metrics."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        X=rules.features.output.X,
        test=rules.load.output.test,
        model=CELL / "model.json",
        rivals=pipeline.earlier_solvers(CELL / "model.json"),
    output:
        metrics=CELL / "metrics.json",
        coefficients=CELL / "coefficients.csv",
    log:
        LOGS / "{dataset}/lambda_{lam}/{solver}/evaluate.log",
    threads: threads_for
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=pipeline.step("evaluate", "queries"),
    run:
        pipeline.run(params.job, input, output, log, threads)


rule gradient_descent:
    """A curve to compare the solvers with."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        X=rules.features.output.X,
    output:
        trace=LAMBDA / "gradient_descent/trace.csv",
    log:
        LOGS / "{dataset}/lambda_{lam}/gradient_descent.log",
    threads: threads_for
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=pipeline.step("gradient_descent", "max_iter", when="gradient_descent"),
    run:
        pipeline.run(params.job, input, output, log, threads)
