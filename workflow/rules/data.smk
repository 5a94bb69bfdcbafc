# A file that is there has no rule, so that not even --forceall replaces it.
for number, wanted in enumerate(pipeline.config.downloads, 1):
    if not Path(wanted["path"]).exists():

        rule:
            """Fetch a dataset's `url`, and check its `sha256`."""
            name:
                f"download_{number}"
            output:
                file=local(wanted["path"]),
            log:
                LOGS / f"download_{number}.log",
            localrule: True
            params:
                source=wanted,
            run:
                pipeline.download(params.source, log)


rule load:
    """Read a dataset's files, whose digests are part of the setting `source`."""
    input:
        files=pipeline.data_files,
    output:
        data=DATASET / "data.json",
        rows=DATASET_WORK / "rows.joblib",
        test=DATASET_WORK / "test.joblib",
        ids=DATASET_WORK / "ids.parquet",
    log:
        LOGS / "{dataset}/load.log",
    threads: threads_for
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("source"),
        code=code_digest("load"),
    run:
        pipeline.run("load", input, output, params, wildcards, log, threads)


checkpoint features:
    """Learn the encoder and apply the feature map. Only then is the size of a sweep known."""
    input:
        rows=rules.load.output.rows,
        data=rules.load.output.data,
    output:
        features=DATASET / "features.json",
        X=DATASET_WORK / "X.npy",
    log:
        LOGS / "{dataset}/features.log",
    threads: threads_for
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=pipeline.settings("recipe"),
        code=code_digest("features"),
    run:
        pipeline.run("features", input, output, params, wildcards, log, threads)
