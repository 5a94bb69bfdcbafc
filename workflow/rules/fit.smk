for solver in SOLVERS:

    rule:
        """Minimise the cost at one λ, and prove the optimum."""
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
        group:
            sweep_if_tiny
        threads: threads_for
        resources:
            mem_mb=memory,
            runtime=minutes,
        params:
            settings=pipeline.settings("recipe", "l1_ratio", "tolerance", "max_iter", "threshold"),
            code=code_digest("fit"),
        run:
            pipeline.run("fit", input, output, params, wildcards, log, threads)


rule evaluate:
    """Predict, and measure accuracy and the other metrics."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        X=rules.features.output.X,
        test=rules.load.output.test,
        features=rules.features.output.features,
        model=MODEL,
        rivals=pipeline.each(MODEL, solvers=those_listed_earlier),
    output:
        metrics=CELL / "metrics.json",
        coefficients=CELL / "coefficients.csv",
    log:
        LOGS / "{dataset}/lambda_{lam}/{solver}/evaluate.log",
    group:
        sweep_if_tiny
    threads: threads_for
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("queries", "solvers"),
        code=code_digest("evaluate"),
    run:
        pipeline.run("evaluate", input, output, params, wildcards, log, threads)


rule gradient_descent:
    """A curve to compare the solvers with."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        X=rules.features.output.X,
        features=rules.features.output.features,
    output:
        trace=LAMBDA / "gradient_descent/trace.csv",
    log:
        LOGS / "{dataset}/lambda_{lam}/gradient_descent.log",
    group:
        sweep_if_tiny
    threads: threads_for
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("l1_ratio", "max_iter"),
        code=code_digest("gradient_descent"),
    run:
        pipeline.run("gradient_descent", input, output, params, wildcards, log, threads)
