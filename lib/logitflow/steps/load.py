import polars as pl

from logitflow.data.dataset import load_dataset
from logitflow.data.spec import DataSpec
from logitflow.errors import InputError
from logitflow.records import write_record
from logitflow.steps.job import Job


def run(job: Job) -> None:
    for file in job.settings["source"]["files"]:
        if file["digest"] not in (None, file.get("sha256", file["digest"] or "").lower()):
            raise InputError(
                f"{file['path']} is not the file that `sha256` describes: its SHA-256 is "
                f"{file['digest']}. Replace the file, or correct `sha256`."
            )
    dataset = load_dataset(DataSpec(**job.settings["source"]["spec"]))
    dataset.train.save(job.output["rows"])
    dataset.test.save(job.output["test"])
    ids = {
        part: [pl.Series(key.text() if key and len(rows) else [], dtype=pl.String)]
        for (part, key), rows in zip(
            dataset.ids.items(), (dataset.train, dataset.test), strict=True
        )
    }
    with job.output["ids"].open("wb") as file:
        pl.DataFrame(ids).write_parquet(file)
    write_record(job.output["data"], dataset.description)
