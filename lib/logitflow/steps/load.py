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
    with job.output["ids"].open("wb") as ids:
        dataset.ids.write_parquet(ids)
    write_record(job.output["data"], dataset.description)
