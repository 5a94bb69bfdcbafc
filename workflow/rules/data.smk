rule load:
    """Read a dataset's files, whose digests are among the params."""
    output:
        data=DATASET / "data.json",
        rows=WORK / "{dataset}/rows.joblib",
        test=WORK / "{dataset}/test.joblib",
        ids=WORK / "{dataset}/ids.parquet",
    log:
        LOGS / "{dataset}/load.log",
    threads: threads_for
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=pipeline.step("load", "source"),
    run:
        pipeline.run(params.job, input, output, log, threads)


rule features:
    """Learn the encoder and apply the feature map."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
    output:
        features=DATASET / "features.json",
        X=WORK / "{dataset}/X.npy",
    log:
        LOGS / "{dataset}/features.log",
    threads: threads_for
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=pipeline.step("features", "recipe"),
    run:
        pipeline.run(params.job, input, output, log, threads)
