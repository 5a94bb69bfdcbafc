"""`logitflow init`."""

import filecmp
import os
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from logitflow.commands.progress import reading_bar
from logitflow.commands.repository import plan_repository, write_repository
from logitflow.data.column_names import names_unordered_kinds
from logitflow.data.dataset import Dataset, load_dataset
from logitflow.data.labels import Labelling, says_yes
from logitflow.data.spec import OFF, DataSpec
from logitflow.data.splits import smallest_class
from logitflow.errors import InputError
from logitflow.names import as_yaml, counted
from logitflow.project import PROFILES
from logitflow.tables.table import Table
from logitflow.terms.recipe import Recipe

QUICK_TERMS = 2_000  # λ = 0 factors a Hessian at each step, in a time that grows as their cube
EXPORTED_ROWS = 50_000  # each of the two dozen fits would write a prediction for every row
RARE = 0.1  # a class with no more of the rows is seldom predicted at a threshold of 0.5
MOST_CODES, CODE_ROWS = 60, 5  # the kinds that one column may number, and the mean rows of each
LINEAR = "_linear"  # ends the second entry's name
ROLES = {
    "id": "in the outputs, not fitted",
    "group": "the rows of each value stay in one fold",
    "count": "how many observations a row stands for",
    "weight": "sampling weights, scaled to a mean of 1",
    "trials": "the label counts the successes among these",
    "offset": "added to the log odds, with no coefficient",
}

SNAKEFILE = """\
from logitflow.project import WORKFLOW


include: WORKFLOW


rule all:
    input:
        rules.everything.input,
"""

CONFIG = """\
# Run with: snakemake --cores 4. Then open results/report.html.
# After an edit, only what depends on it runs again.

# λ is the strength of a penalty: the larger it is, the simpler the model. The run tries each of
# these for {linear}, and keeps the best. The learned map has values of its own.{about_zero}
lambdas: [{zero}0.01, 0.1, 1, 10, 100, 1000]
solvers: [newton, bfgs] # two ways to find the same fit, as a check
folds: {folds}
threshold: {threshold}
{exports}
# To fail the run if the chosen model gets worse, take the # from `baseline` below.
# To accept the current results: cp results/summary.csv {baseline}
# baseline: {{path: {baseline}, lambda: best, metrics: [cv_log_loss, cv_auc]}}

datasets:
  # For prediction: a curve for each number, and the columns that act together.
  {name}:
{lines}
    map: learned
    missing: impute # keep rows with an empty number; or drop
    {test}
    # expect: # fail the run, and so CI, if the model gets worse
    #   - {{lambda: best, metric: cv_auc, min: 0.7}}

  # For odds ratios: a straight line for each number. The run ends by comparing the two.
  {linear}:
    like: {name} # starts from the keys above
    map: polynomial
    standardize: true # so that λ treats all numeric columns alike
    degree: 1 # 2 adds squares and products of the numeric columns
"""


def _dataset_name(data: Path) -> str:
    stem = Path(data.name.removesuffix(".gz")).stem
    return re.sub(r"[^\w-]+", "_", stem).strip("_-")[: 60 - len(LINEAR)] or "data"


def _label_lines(spec: DataSpec, labelling: Labelling) -> list[str]:
    lines = [f"label: {as_yaml(labelling.classes.column)}"]
    positive = as_yaml(
        labelling.positives if labelling.against_the_rest else labelling.positives[0]
    )
    if _guessed_positive(spec, labelling):
        lines.append(f"positive: {positive} # the rarer label; is it the one you mean?")
    elif spec.positive is not None:
        lines.append(f"positive: {positive}")
    return lines


def _guessed_positive(spec: DataSpec, labelling: Labelling) -> bool:
    classes = labelling.classes
    return spec.positive is None and not says_yes(classes.positive, classes.negative)


def _role_lines(spec: DataSpec, dataset: Dataset, table: Table) -> list[str]:
    roles, lines = dataset.roles, []
    for key, meaning in ROLES.items():
        if name := getattr(roles, key):
            lines.append(f"{key}: {as_yaml(name)} # {meaning}")
        elif getattr(spec, key) == OFF:
            lines.append(f"{key}: {OFF}")
    declared = {table.find(name, "`categorical`") for name in spec.categorical} | table.numeric
    if categorical := [name for name in roles.categorical if name in declared]:
        lines.append(f"categorical: {as_yaml(categorical)}")
    if spec.insisted:
        lines.append(f"features: {as_yaml(roles.numeric + roles.categorical)}")
    reasons = {name: reason.text for name, reason in dataset.left_out.items()}
    reasons |= {table.find(name, "`exclude`"): "was excluded by you" for name in spec.exclude}
    if excluded := [name for name in reasons if name not in (roles.id, roles.group)]:
        lines += ["exclude:", *(f"  - {as_yaml(name)} # {reasons[name]}" for name in excluded)]
    return lines


def _coded_kinds(spec: DataSpec, dataset: Dataset, table: Table) -> list[str]:
    """Numeric features such as `race` with 1, 2 and 3. Two values fit the same either way."""
    rows, found = dataset.train, []
    insisted = {table.find(name, "`features`") for name in spec.insisted}
    for name, values in zip(dataset.roles.numeric, rows.columns.numbers.T, strict=True):
        if names_unordered_kinds(name) and name not in insisted:
            codes = np.unique(values[~np.isnan(values)])
            are_few = 2 < len(codes) <= min(MOST_CODES, rows.total() / CODE_ROWS)
            if are_few and (codes == codes.round()).all() and np.abs(codes).max() < 1000:
                found.append(name)
    return found


def _load(spec: DataSpec) -> tuple[Dataset, Table]:
    table = spec.open(spec.path)
    with reading_bar(table):
        return load_dataset(spec, table), table


def _rare_class(dataset: Dataset) -> tuple[str, float] | None:
    """Its label, and its share of the rows."""
    rows, classes = dataset.train, dataset.description.label
    share = float(np.average(rows.positive, weights=rows.weights()))
    labels = classes.positive, classes.negative
    if dataset.roles.trials:
        labels = classes.positive_name, classes.negative_name
    label, share = (labels[0], share) if share < 0.5 else (labels[1], 1 - share)
    return (label, share) if share <= RARE else None


def _config(
    spec: DataSpec, dataset: Dataset, table: Table, stored: list[Path], baseline: str
) -> str:
    lines = [f"path: {as_yaml(stored[0].as_posix())}", *_label_lines(spec, dataset.labelling)]
    if spec.read:
        lines.append(f"read: {as_yaml(spec.read)}")
    lines += _role_lines(spec, dataset, table)
    test = "# test_fraction: 0.2 # rows to keep for a final score"
    if spec.test_file:
        test = f"test_file: {{path: {as_yaml(stored[1].as_posix())}}} # for a final score"
    terms = Recipe.of(dataset.description, impute=True).learn(dataset.train).size - 1
    folds = "5 # each of 5 parts is scored by a model of the rest; 0 turns this off"
    if smallest_class(dataset.train) < 2:
        folds = "0 # a class has too few rows to cross-validate"
    indented = "\n".join(f"    {line}" for line in lines)
    zero, about_zero = "0, ", ""
    if terms > QUICK_TERMS:
        zero, about_zero = "", f"\n# 0 is left out: with {terms:,} terms, it is too slow."
    exports = "exports: false # true writes CSVs with a line for each row, for every λ and solver\n"
    threshold = "0.5 # predict positive from this probability up; balanced suits a rare class"
    if _rare_class(dataset):
        threshold = "balanced # the share of positive rows; 0.5 would seldom predict the rare class"
    name = _dataset_name(stored[0])
    return CONFIG.format(
        zero=zero,
        about_zero=about_zero,
        folds=folds,
        baseline=baseline,
        threshold=threshold,
        exports=exports if len(dataset.train) > EXPORTED_ROWS else "",
        name=as_yaml(name),
        linear=as_yaml(name + LINEAR),
        test=test,
        lines=indented,
    )


def _stored(source: Path, folder: Path, within: str) -> Path:
    """Where a file is kept, from the project's folder."""
    if source.resolve().is_relative_to(folder.resolve() / "data"):
        return source.resolve().relative_to(folder.resolve())
    return Path(within, source.name)


def init(data: Path, folder: Path, test: Path | None = None, **choices: Any) -> None:
    """`choices` are fields of the dataset's spec."""
    sources, stored = [data], [_stored(data, folder, "data/raw")]
    if test:
        sources.append(test)
        stored.append(_stored(test, folder, "data/test" if test.name == data.name else "data/raw"))
    copies = {
        folder / "profiles" / file.relative_to(PROFILES): file
        for file in PROFILES.glob("*/config.yaml")
    }
    for source, path in zip(sources, stored, strict=True):
        if not ((folder / path).is_file() and filecmp.cmp(folder / path, source, shallow=False)):
            copies[folder / path] = source
    repository = plan_repository(folder, sources, stored)
    for path in (folder / "config.yaml", folder / "Snakefile", *copies, *repository.files):
        if os.path.lexists(path):
            raise InputError(f"{path} exists, and init overwrites nothing. Choose a new `--dir`.")

    # Read the files as the pipeline will, so that any problem shows before a project is written.
    spec = DataSpec(
        str(data),
        test_file=str(test) if test else None,
        missing="impute",
        guess_positive=True,
        leave_out=True,
        **choices,
    )
    dataset, table = _load(spec)
    if coded := _coded_kinds(spec, dataset, table):
        spec = replace(spec, categorical=[*spec.categorical, *coded])
        dataset, table = _load(spec)
    config = _config(spec, dataset, table, stored, repository.baseline)
    write_repository(folder, repository)  # first, so that the data is never there unignored
    for target, source in copies.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    (folder / "Snakefile").write_text(SNAKEFILE, "utf-8")
    (folder / "config.yaml").write_text(config, "utf-8")

    about = dataset.description
    unit = "trial" if spec.trials else "row"
    size = f"{counted(about.rows, unit)}, {counted(len(about.features), 'feature')}"
    print(f"Wrote {folder / 'config.yaml'}: {size}.")
    is_guess = _guessed_positive(spec, dataset.labelling)
    guess = ", the rarer label; `positive` changes that" if is_guess else ""
    event = f"`{about.label.column}` = `{about.label.positive}`"
    if spec.trials:
        event = f"`{about.label.column}` as a share of `{dataset.roles.trials}`"
    print(f"The model predicts {event}{guess}.")
    if rare := _rare_class(dataset):
        print(
            f"Only {100 * rare[1]:.2g}% of the {unit}s are `{rare[0]}`, which a threshold of 0.5 "
            "would seldom predict. So the config has `threshold: balanced`."
        )
    for name in coded:
        print(
            f"`{name}` seems to number kinds that have no order, so it is under `categorical`. "
            "Take it out of there to fit it as a number."
        )
    for name in spec.exclude:
        print(f"Left out `{name}`: it was excluded by you.")
    for note in (*about.notes, *repository.notes):
        print(note)
    go_there = "" if folder == Path() else f"cd {shlex.quote(str(folder))} && "
    print(f"Next: {go_there}snakemake --cores 4")
