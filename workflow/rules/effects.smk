rule effects:
    """Odds ratios, intervals and tests, from a fit of their own without λ."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        X=rules.features.output.X,
        features=rules.features.output.features,
    output:
        table=DATASET / "effects.csv",
        tests=DATASET / "tests.csv",
        record=DATASET_WORK / "effects.json",
        shapes=DATASET_WORK / "effect_curves.json",
    log:
        LOGS / "{dataset}/effects.log",
    group:
        sweep_if_tiny
    threads: threads_for
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("recipe", "effects", "per"),
        code=code_digest("effects"),
    run:
        pipeline.run("effects", input, output, params, wildcards, log, threads)


rule plot_effects:
    """The forest plot."""
    input:
        data=rules.load.output.data,
        record=rules.effects.output.record,
    output:
        figure=report(
            DATASET / "effects.png",
            caption="../captions/effects.rst",
            category="{dataset}",
            labels={"figure": "effects"},
        ),
    log:
        LOGS / "{dataset}/plot_effects.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        code=code_digest("plot_effects"),
    run:
        pipeline.run("plot_effects", input, output, params, wildcards, log, threads)


rule nested:
    """A test of each model against those of its table that are special cases of it."""
    input:
        rows=pipeline.each(rules.load.output.rows, when="nested"),
        data=pipeline.each(rules.load.output.data, when="nested"),
        X=pipeline.each(rules.features.output.X, when="nested"),  # says how much memory it needs
    output:
        table=RESULTS / "nested.csv",
        tests=WORK / ".nested.json",
    log:
        LOGS / "nested.log",
    threads: threads_for
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("nestings"),
        code=code_digest("nested"),
    run:
        pipeline.run("nested", input, output, params, wildcards, log, threads)
