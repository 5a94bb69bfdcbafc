from logitflow.explaining.effect_curves import effect_curves
from logitflow.inference.files import effect_rows, joint_test_rows
from logitflow.inference.table import find_effects
from logitflow.records import write_record
from logitflow.steps import artifacts
from logitflow.steps.encoding import encoded_rows, learned_encoder
from logitflow.steps.job import Job
from logitflow.tables.writing import write_table
from logitflow.terms.recipe import Recipe


def run(job: Job) -> None:
    rows, data = artifacts.training_rows(job)
    recipe = Recipe.of(data, **job.settings["recipe"])
    per = data.without_unused(job.settings["per"])
    encoded = None if recipe.standardize else encoded_rows(job, learned_encoder(job), rows)
    found = find_effects(recipe, rows, job.settings["effects"], per, encoded)
    write_record(job.output["record"], found.table)
    write_record(job.output["shapes"], effect_curves(found, rows.as_binomial()))
    write_table(job.output["table"], effect_rows(found.table))
    write_table(job.output["tests"], joint_test_rows(found.table))
