from pathlib import Path

from logitflow.data.description import Description
from logitflow.evaluation.comparison import Entry, compare_entries
from logitflow.evaluation.held_out import Scored
from logitflow.records import read_record, write_record
from logitflow.steps.job import Job
from logitflow.tables.writing import write_fields

COLUMNS = ("dataset", "versus", "metric", "difference", "std_error")


def run(job: Job) -> None:
    inputs = zip(job.input.data, job.input.cv, job.input.test, strict=True)
    files = {Path(data).parent.name: (data, cv, test) for data, cv, test in inputs}

    def entry(name: str, feature_map: str) -> Entry:
        data, cv, test = files[name]
        about = read_record(data, Description)
        label, test_path = about.label, about.test.path if about.test else None
        return Entry(
            name,
            feature_map,
            (label.column, label.positive),
            test_path,
            {"cv": Scored.load(cv), "test": Scored.load(test)},
        )

    found = compare_entries([[entry(*each) for each in table] for table in job.settings["rivals"]])
    write_record(job.output["pairing"], found)
    write_fields(job.output["table"], found.differences, COLUMNS)
