"""`logitflow init`."""

import filecmp
import json
import re
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from logitflow.commands.progress import reading_bar
from logitflow.data.dataset import load_dataset
from logitflow.data.encoder import Recipe
from logitflow.data.labels import says_yes
from logitflow.data.roles import why_unusable
from logitflow.data.spec import DataSpec
from logitflow.data.splits import smallest_class
from logitflow.errors import InputError
from logitflow.project import PROFILES

SNAKEFILE = """\
from logitflow.project import WORKFLOW


include: WORKFLOW


rule all:
    input:
        pipeline.everything,
"""

CONFIG = """\
# Run with: snakemake --cores 4. Then open results/report.html.
# After an edit, only what depends on it runs again.

# λ is the strength of the penalty. Cross-validation chooses one; 0 gives p-values.
lambdas: [0, 0.01, 0.1, 1, 10, 100, 1000]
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


def _dataset_lines(
    spec: DataSpec, stored: Path, reasons: Mapping[str, str], guessed: bool
) -> list[str]:
    lines = [f"path: {_yaml(stored.as_posix())}", f"label: {_yaml(spec.label)}"]
    if spec.read:
        lines.append(f"read: {_yaml(spec.read)}")
    if spec.positive is not None:
        lines.append(
            f"positive: {_yaml(spec.positive)}"
            + " # the rarer label; change it if you meant the other" * guessed
        )
    if spec.id:
        lines.append(
            f"id: {_yaml(spec.id)} # carried into the outputs, not fitted: it {reasons[spec.id]}"
        )
    if spec.exclude:
        lines += ["exclude:", *(f"  - {_yaml(name)} # {reasons[name]}" for name in spec.exclude)]
    return lines


def init(
    data: Path, label: str, positive: str | None, folder: Path, read: Mapping[str, Any]
) -> None:
    inside = data.resolve().is_relative_to(folder.resolve() / "data")
    stored = data.resolve().relative_to(folder.resolve()) if inside else Path("data/raw", data.name)
    profiles = {
        Path("profiles", file.relative_to(PROFILES)): file
        for file in PROFILES.glob("*/config.yaml")
    }
    for path in (folder / name for name in ("config.yaml", "Snakefile", *profiles, stored)):
        is_same_data = (
            path == folder / stored
            and path.is_file()
            and data.is_file()
            and filecmp.cmp(path, data, False)
        )
        if (path.exists() or path.is_symlink()) and not is_same_data:
            raise InputError(
                f"{path} exists, and init overwrites nothing. Choose a new folder with `--dir`."
            )

    spec = DataSpec(
        str(data), read, label=label, positive=positive, missing="impute", guess_positive=True
    )
    table = spec.open(spec.path)
    label = table.find(label, "`--label`")
    reasons = {
        name: why for name in table.columns if name != label and (why := why_unusable(table, name))
    }
    identifier = next((name for name, why in reasons.items() if "identifier" in why), None)
    spec = replace(
        spec, label=label, id=identifier, exclude=[name for name in reasons if name != identifier]
    )
    with reading_bar(table):
        dataset = load_dataset(spec, table)
    about = dataset.description
    Recipe.of(about, degree=1, standardize=False, impute=False, reference={}).learn(
        dataset.train.columns, None
    )
    chosen = about["label"]["positive"]
    guessed = positive is None and not says_yes(chosen, about["label"]["negative"])
    spec = replace(spec, positive=chosen if guessed or positive else None)
    enough = smallest_class(dataset.train) >= 2
    config = CONFIG.format(
        folds="5 # 0 turns cross-validation off"
        if enough
        else "0 # a class has too few rows to cross-validate",
        name=_yaml(_dataset_name(data)),
        lines="\n".join(f"    {line}" for line in _dataset_lines(spec, stored, reasons, guessed)),
    )

    for target, source in (profiles | {stored: data}).items():
        if not (folder / target).exists():
            (folder / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / target)
    (folder / "Snakefile").write_text(SNAKEFILE, "utf-8")
    (folder / "config.yaml").write_text(config, "utf-8")

    print(
        f"Wrote {folder / 'config.yaml'}: {about['rows']:,} rows, {len(about['features'])} features."
    )
    print(
        f"The model predicts `{label}` = `{chosen}`"
        + (", the rarer label; `positive` changes that." if guessed else ".")
    )
    for line in [
        *(f"Left out `{name}`: it {why}." for name, why in reasons.items()),
        *about["notes"],
    ]:
        print(line)
    print(
        "Next: " + f"cd {shlex.quote(str(folder))} && " * (folder != Path()) + "snakemake --cores 4"
    )
