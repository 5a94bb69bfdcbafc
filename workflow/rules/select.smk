rule folds:
    """Deal the rows into folds, and encode them once for all λ."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        features=rules.features.output.features,
    output:
        folds=WORK / "{dataset}/folds.json",
        arrays=WORK / "{dataset}/folds.joblib",
    log:
        LOGS / "{dataset}/folds.log",
    threads: threads_for
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=pipeline.step("folds", "recipe folds seed", when="folds"),
    run:
        pipeline.run(params.job, input, output, log, threads)


rule validate:
    """Cross-validate one λ."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        X=rules.features.output.X,
        folds=rules.folds.output.folds,
        arrays=rules.folds.output.arrays,
        model=pipeline.newton_or_first(CELL / "model.json"),
    output:
        validation=LAMBDA / "validation.json",
    log:
        LOGS / "{dataset}/lambda_{lam}/validate.log",
    threads: threads_for
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=pipeline.step("validate", "tolerance max_iter threshold", when="folds"),
    run:
        pipeline.run(params.job, input, output, log, threads)


rule select:
    """Choose λ. best/model.json is no `output`, since it exists only if a fit qualifies."""
    input:
        data=rules.load.output.data,
        models=pipeline.each(CELL / "model.json"),
        metrics=pipeline.each(rules.evaluate.output.metrics),
        validations=pipeline.each(rules.validate.output.validation, when="folds"),
    output:
        selection=DATASET / "selection.json",
    log:
        LOGS / "{dataset}/select.log",
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=pipeline.step("select", when="folds", perhaps={"best": BEST_MODEL}),
    run:
        pipeline.run(params.job, input, output, log, threads)
