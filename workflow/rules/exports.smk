# The CSVs with a line for each data row. No step reads them back.


rule export_data:
    """The training rows as they were understood."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        ids=rules.load.output.ids,
    output:
        table=DATASET / "data.csv",
    log:
        LOGS / "{dataset}/export_data.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        code=code_digest("export_data"),
    run:
        pipeline.run("export_data", input, output, params, wildcards, log, threads)


rule export_test:
    """The test rows, likewise."""
    input:
        test=rules.load.output.test,
        data=rules.load.output.data,
        ids=rules.load.output.ids,
    output:
        table=DATASET / "test.csv",
    log:
        LOGS / "{dataset}/export_test.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        code=code_digest("export_data"),
    run:
        pipeline.run("export_data", input, output, params, wildcards, log, threads)


rule export_features:
    """The feature matrix."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        ids=rules.load.output.ids,
        features=rules.features.output.features,
    output:
        table=DATASET / "features.csv",
    log:
        LOGS / "{dataset}/export_features.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        code=code_digest("export_features"),
    run:
        pipeline.run("export_features", input, output, params, wildcards, log, threads)


rule export_folds:
    """The fold in which each row is held out."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        ids=rules.load.output.ids,
        arrays=rules.folds.output.arrays,
    output:
        table=DATASET / "folds.csv",
    log:
        LOGS / "{dataset}/export_folds.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        code=code_digest("export_folds"),
    run:
        pipeline.run("export_folds", input, output, params, wildcards, log, threads)


rule predict:
    """Each training row's probability and predicted class."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        ids=rules.load.output.ids,
        X=rules.features.output.X,
        model=MODEL,
    output:
        table=CELL / "predictions.csv",
    log:
        LOGS / "{dataset}/lambda_{lam}/{solver}/predict.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        code=code_digest("export_predictions"),
    run:
        pipeline.run("export_predictions", input, output, params, wildcards, log, threads)


rule export_held_out:
    """Each row's probability at the chosen λ, from a model that was not trained on it."""
    input:
        model=rules.best.output.model,  # not read: without a chosen model, this must not run
        data=rules.load.output.data,
        ids=rules.load.output.ids,
        cv=rules.held_out.output.cv,
        test=rules.held_out.output.test,
    output:
        table=DATASET / "best/held_out.csv",
    log:
        LOGS / "{dataset}/export_held_out.log",
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        code=code_digest("export_held_out"),
    run:
        pipeline.run("export_held_out", input, output, params, wildcards, log, threads)
