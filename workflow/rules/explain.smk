# How to read the chosen model. Where no λ was chosen, these show the one that the report opens at.


rule importance:
    """Shuffle each column in the rows that the folds hold out, or else in the test rows."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        test=rules.load.output.test,
        models=pipeline.each(MODEL),
        metrics=pipeline.each(rules.evaluate.output.metrics),
        folds=pipeline.each(rules.folds.output.folds, when="folds"),
        arrays=pipeline.each(rules.folds.output.arrays, when="folds"),
        fits=pipeline.each(rules.validate.output.fits, when="folds"),
        validations=pipeline.each(rules.validate.output.validation, when="folds"),
        selection=pipeline.each(rules.select.output.selection, when="folds"),
    output:
        table=DATASET / "importance.csv",
        ranking=DATASET_WORK / "importance.json",
    log:
        LOGS / "{dataset}/importance.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("lambdas", "solvers", "folds", "seed"),
        code=code_digest("importance"),
    run:
        pipeline.run("importance", input, output, params, wildcards, log, threads)


rule curves:
    """The learned map's effects, or those of powers and splines, in the columns' own units."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
        X=rules.features.output.X,
        features=rules.features.output.features,
        models=pipeline.each(MODEL),
        metrics=pipeline.each(rules.evaluate.output.metrics),
        validations=pipeline.each(rules.validate.output.validation, when="folds"),
        selection=pipeline.each(rules.select.output.selection, when="folds"),
        effects=pipeline.each(rules.effects.output.shapes, when="effects"),
    output:
        table=DATASET / "curves.csv",
        shapes=DATASET_WORK / "curves.json",
    log:
        LOGS / "{dataset}/curves.log",
    group:
        sweep_if_tiny
    threads: threads_for
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("lambdas", "solvers", "folds"),
        code=code_digest("curves"),
    run:
        pipeline.run("curves", input, output, params, wildcards, log, threads)


rule plot_importance:
    """The columns, ranked."""
    input:
        data=rules.load.output.data,
        ranking=rules.importance.output.ranking,
    output:
        figure=report(
            DATASET / "importance.png",
            caption="../captions/importance.rst",
            category="{dataset}",
            labels={"figure": "importance"},
        ),
    log:
        LOGS / "{dataset}/plot_importance.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        code=code_digest("plot_importance"),
    run:
        pipeline.run("plot_importance", input, output, params, wildcards, log, threads)


rule plot_curves:
    """A panel for each column, and a heat map for each pair."""
    input:
        data=rules.load.output.data,
        shapes=rules.curves.output.shapes,
    output:
        figure=report(
            DATASET / "curves.png",
            caption="../captions/curves.rst",
            category="{dataset}",
            labels={"figure": "curves"},
        ),
    log:
        LOGS / "{dataset}/plot_curves.log",
    group:
        sweep_if_tiny
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        code=code_digest("plot_curves"),
    run:
        pipeline.run("plot_curves", input, output, params, wildcards, log, threads)
