from pathlib import Path

from logitflow.data.description import Description
from logitflow.data.observations import Observations
from logitflow.inference.nested import Candidate, nested_tests
from logitflow.inference.records import NestedTest
from logitflow.records import read_record, write_record
from logitflow.steps.job import Job
from logitflow.tables.writing import write_fields
from logitflow.terms.recipe import Recipe


def run(job: Job) -> None:
    inputs = zip(job.input.data, job.input.rows, strict=True)
    files = {Path(data).parent.name: (data, rows) for data, rows in inputs}

    def candidate(name: str, settings: dict) -> Candidate:
        data = read_record(files[name][0], Description)
        rows = Observations.load(Path(files[name][1]), data.levels)
        recipe = Recipe.of(data, **settings["recipe"])
        label = data.label.column, data.label.positive
        return Candidate(name, label, recipe, rows, settings["effects"])

    tests = [
        test
        for table in job.settings["nestings"]
        for test in nested_tests([candidate(*each) for each in table])
    ]
    write_record(job.output["tests"], tests)
    write_fields(job.output["table"], tests, NestedTest.__struct_fields__)
