"""`logitflow init`."""

import filecmp
import json
import os
import re
import shlex
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from logitflow.commands.progress import reading_bar
from logitflow.data.dataset import Dataset, load_dataset
from logitflow.data.labels import says_yes
from logitflow.data.roles import why_unusable
from logitflow.data.spec import DataSpec
from logitflow.data.splits import smallest_class
from logitflow.errors import InputError
from logitflow.names import counted
from logitflow.project import PROFILES
from logitflow.terms.recipe import Recipe

QUICK_TERMS = 2_000  # λ = 0 factors a Hessian at each step, in a time that grows as their cube

SNAKEFILE = """\
from logitflow.names import counted
from logitflow.project import WORKFLOW


include: WORKFLOW


rule all:
    input:
        pipeline.everything,
"""

CONFIG = """\
# Run with: snakemake --cores 4. Then open results/report.html.
# After an edit, only what depends on it runs again.

# λ is the strength of the penalty. Cross-validation chooses one; {about_zero}.
lambdas: [{zero}0.01, 0.1, 1, 10, 100, 1000]
solvers: [newton, bfgs] # two methods that must agree
folds: {folds}
threshold: 0.5 # or balanced, to catch more of a rare class

datasets:
  {name}:
{lines}
    standardize: true # so that λ treats all numeric columns alike
    missing: impute # an empty number gets the training rows' mean; or drop
    degree: 1 # 2 adds squares and products of the numeric columns
    # test_fraction: 0.2 # rows to keep for a final score
    # expect: # fail the run, and so CI, if the model gets worse
    #   - {{lambda: best, metric: cv_auc, min: 0.7}}
"""


def _yaml(value: Any) -> str:
    """JSON is YAML; plain words need no quotes."""
    is_plain = (
        isinstance(value, str) and re.fullmatch(r"\w[\w./-]*", value) and value.lower() != "null"
    )
    return value if is_plain else json.dumps(value, ensure_ascii=False)


def _dataset_name(data: Path) -> str:
    stem = Path(data.name.removesuffix(".gz")).stem
    return re.sub(r"[^\w-]+", "_", stem).strip("_-")[:60] or "data"


@dataclass(frozen=True)
class Survey:
    """What a first reading of the data has decided."""

    spec: DataSpec
    dataset: Dataset
    left_out: dict[str, str]  # the reason, by column
    terms: int

    @property
    def positive(self) -> str:
        return self.dataset.description.label.positive

    @property
    def guessed_positive(self) -> bool:
        negative = self.dataset.description.label.negative
        return self.spec.positive is None and not says_yes(self.positive, negative)


def _survey(spec: DataSpec) -> Survey:
    """Read the file as the pipeline will, so that any problem shows before a project is written."""
    table = spec.open(spec.path)
    label = table.find(str(spec.label), "`--label`")
    kept = {label, *(table.find(name, "`--categorical`") for name in spec.categorical)}
    left_out = {
        name: why
        for name in table.columns
        if name not in kept | table.unnamed and (why := why_unusable(table, name))
    }
    left_out |= {table.find(name, "`--exclude`"): "was excluded by you" for name in spec.exclude}
    identifier = next((name for name, why in left_out.items() if "identifier" in why), None)
    spec = replace(
        spec, label=label, id=identifier, exclude=[name for name in left_out if name != identifier]
    )
    with reading_bar(table):
        dataset = load_dataset(spec, table)
    encoder = Recipe.of(dataset.description, impute=True).learn(dataset.train)  # checks the limits
    return Survey(spec, dataset, left_out, encoder.size - 1)


def _config(survey: Survey, stored: Path) -> str:
    spec, reasons = survey.spec, survey.left_out
    lines = [f"path: {_yaml(stored.as_posix())}", f"label: {_yaml(spec.label)}"]
    if spec.read:
        lines.append(f"read: {_yaml(spec.read)}")
    if survey.guessed_positive:
        lines.append(
            f"positive: {_yaml(survey.positive)} # the rarer label; is it the one you mean?"
        )
    elif spec.positive is not None:
        lines.append(f"positive: {_yaml(survey.positive)}")
    if spec.id:
        lines.append(f"id: {_yaml(spec.id)} # in the outputs, not fitted: it {reasons[spec.id]}")
    if spec.categorical:
        lines.append(f"categorical: {_yaml(spec.categorical)}")
    if spec.exclude:
        lines += ["exclude:", *(f"  - {_yaml(name)} # {reasons[name]}" for name in spec.exclude)]
    folds = "5 # 0 turns cross-validation off"
    if smallest_class(survey.dataset.train) < 2:
        folds = "0 # a class has too few rows to cross-validate"
    indented = "\n".join(f"    {line}" for line in lines)
    zero, about_zero = "0, ", "0 gives p-values"
    if survey.terms > QUICK_TERMS:
        zero, about_zero = "", f"with {survey.terms:,} terms, 0 is too slow"
    return CONFIG.format(
        zero=zero,
        about_zero=about_zero,
        folds=folds,
        name=_yaml(_dataset_name(stored)),
        lines=indented,
    )


def init(data: Path, folder: Path, **choices: Any) -> None:
    """`choices` are keys of the dataset's config."""
    stored = Path("data/raw", data.name)
    if data.resolve().is_relative_to(folder.resolve() / "data"):
        stored = data.resolve().relative_to(folder.resolve())
    copies = {
        folder / "profiles" / file.relative_to(PROFILES): file
        for file in PROFILES.glob("*/config.yaml")
    }
    if not ((folder / stored).is_file() and filecmp.cmp(folder / stored, data, shallow=False)):
        copies[folder / stored] = data
    for path in (folder / "config.yaml", folder / "Snakefile", *copies):
        if os.path.lexists(path):
            raise InputError(f"{path} exists, and init overwrites nothing. Choose a new `--dir`.")

    survey = _survey(DataSpec(str(data), missing="impute", guess_positive=True, **choices))
    for target, source in copies.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    (folder / "Snakefile").write_text(SNAKEFILE, "utf-8")
    (folder / "config.yaml").write_text(_config(survey, stored), "utf-8")

    about = survey.dataset.description
    size = f"{counted(about.rows, 'row')}, {counted(len(about.features), 'feature')}"
    print(f"Wrote {folder / 'config.yaml'}: {size}.")
    guess = ", the rarer label; `positive` changes that" if survey.guessed_positive else ""
    print(f"The model predicts `{survey.spec.label}` = `{survey.positive}`{guess}.")
    for name, why in survey.left_out.items():
        print(f"Left out `{name}`: it {why}.")
    for note in about.notes:
        print(note)
    go_there = "" if folder == Path() else f"cd {shlex.quote(str(folder))} && "
    print(f"Next: {go_there}snakemake --cores 4")
