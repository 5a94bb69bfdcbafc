rule folds:
    """Deal the rows into folds, and encode them once for all λ."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        features=rules.features.output.features,
    output:
        folds=DATASET_WORK / "folds.json",
        arrays=DATASET_WORK / "folds.joblib",
    log:
        LOGS / "{dataset}/folds.log",
    group:
        sweep_if_tiny
    threads: threads_for
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("recipe", "folds", "seed"),
        code=code_digest("folds"),
    run:
        pipeline.run("folds", input, output, params, wildcards, log, threads)


rule validate:
    """Cross-validate one λ."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        X=rules.features.output.X,
        features=rules.features.output.features,
        folds=rules.folds.output.folds,
        arrays=rules.folds.output.arrays,
        model=pipeline.each(MODEL, solvers=newton_or_first),
    output:
        validation=LAMBDA / "validation.json",
        fits=DATASET_WORK / "lambda_{lam}/fold_fits.joblib",
    log:
        LOGS / "{dataset}/lambda_{lam}/validate.log",
    group:
        sweep_if_tiny
    threads: threads_for
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings(
            "recipe", "l1_ratio", "tolerance", "max_iter", "threshold", "solvers"
        ),
        code=code_digest("validate"),
    run:
        pipeline.run("validate", input, output, params, wildcards, log, threads)


rule select:
    """Choose λ."""
    input:
        data=rules.load.output.data,
        metrics=pipeline.each(rules.evaluate.output.metrics),
        validations=pipeline.each(rules.validate.output.validation, when="folds"),
    output:
        selection=DATASET / "selection.json",
    log:
        LOGS / "{dataset}/select.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("lambdas", "solvers", "choose"),
        code=code_digest("select"),
    run:
        pipeline.run("select", input, output, params, wildcards, log, threads)


rule best:
    """A copy of the chosen model, at a path that does not depend on the choice. It fails if no λ
    qualified, so a full run asks for it only once that is known."""
    input:
        selection=rules.select.output.selection,
        models=pipeline.each(MODEL),
    output:
        model=DATASET / "best/model.json",
    log:
        LOGS / "{dataset}/best.log",
    localrule: True
    params:
        settings=pipeline.settings("lambdas", "solvers"),
        code=code_digest("best"),
    run:
        pipeline.run("best", input, output, params, wildcards, log, threads)


rule held_out:
    """Each row's log odds at the chosen λ, from a model that was not trained on it."""
    input:
        rows=rules.load.output.rows,
        test=rules.load.output.test,
        data=rules.load.output.data,
        folds=rules.folds.output.folds,
        arrays=rules.folds.output.arrays,
        selection=rules.select.output.selection,
        fits=pipeline.each(rules.validate.output.fits),
        models=pipeline.each(MODEL),
    output:
        cv=DATASET_WORK / "held_out_cv.joblib",
        test=DATASET_WORK / "held_out_test.joblib",
        thresholds=DATASET_WORK / "thresholds.json",
    log:
        LOGS / "{dataset}/held_out.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("lambdas", "solvers"),
        code=code_digest("held_out"),
    run:
        pipeline.run("held_out", input, output, params, wildcards, log, threads)


rule thresholds:
    """Whom the chosen model flags at each threshold."""
    input:
        model=rules.best.output.model,  # not read: without a chosen model, this must not run
        thresholds=rules.held_out.output.thresholds,
    output:
        table=DATASET / "best/thresholds.csv",
    log:
        LOGS / "{dataset}/thresholds.log",
    localrule: True
    params:
        code=code_digest("thresholds"),
    run:
        pipeline.run("thresholds", input, output, params, wildcards, log, threads)


rule compare:
    """Paired differences between the entries that share their rows and label."""
    input:
        data=pipeline.each(rules.load.output.data, when="compared"),
        cv=pipeline.each(rules.held_out.output.cv, when="compared"),
        test=pipeline.each(rules.held_out.output.test, when="compared"),
    output:
        table=RESULTS / "comparison.csv",
        pairing=WORK / ".pairing.json",
    log:
        LOGS / "compare.log",
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("rivals"),
        code=code_digest("compare"),
    run:
        pipeline.run("compare", input, output, params, wildcards, log, threads)
