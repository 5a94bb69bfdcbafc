"""The files that make a project fit to commit: .gitignore, a README and a GitHub workflow."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from logitflow.commands.requirements import installed_requirements
from logitflow.errors import InputError
from logitflow.names import as_yaml

WORKFLOW_PATH = ".github/workflows/logitflow.yml"
SECRETS = ("DATA_URL", "TEST_DATA_URL")
_TABLES = "csv tsv gz parquet xls xlsx xlsm xlsb ods dta sas7bdat xpt db sqlite duckdb"

GITIGNORE = """\
# logitflow: rows may be private, so the data, models and scores stay out of git.
/data
/results/
/logs/
/.snakemake/
/.venv/
/score.sql
{tables}
!/{baseline}
{originals}"""

WORKFLOW = """\
name: logitflow

on: [push, workflow_dispatch]

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "{python}"
      - name: Install
        run: pip install --requirement {requirements}
{downloads}\
      - name: Fit the models and run the checks
        run: snakemake --cores 4
      # The other results hold rows of the data, so they are not uploaded.
      - name: Publish the summary
        if: always()
        run: |
          if [ -f results/summary.md ]; then cat results/summary.md >> "$GITHUB_STEP_SUMMARY"; fi
"""

DOWNLOAD = """\
      - name: Get the data from {secret}
        env:
          FILE: {path}
          URL: ${{{{ secrets.{secret} }}}}
        run: |
          if [ -f "$FILE" ]; then exit 0; fi
          if [ -z "$URL" ]; then echo "::error::Set the secret {secret}. See {readme}."; exit 1; fi
          curl --fail --silent --show-error --location --globoff --create-dirs --output "$FILE" "$URL"
"""  # noqa: E501

README = """\
# Logistic regression with logitflow

`config.yaml` describes the models. To fit them and write `results/report.html`:

    pip install --requirement {requirements}
    snakemake --cores 4

## How CI gets the data

On each push, `{workflow}` runs the checks on GitHub.
The data is not in git, since it may be private. Put each file where it can be downloaded, such as
behind a signed link to your storage. Save the link as a repository secret, under
Settings → Secrets and variables → Actions. CI then downloads it to the path beside it:

{secrets}

A new clone needs the files at those paths too. If the data is public, you can instead commit it
with `git add --force`, and set no secret.

CI publishes `results/summary.md` on the run's page. It has scores and no rows, but it names
columns, labels and some categories. So does a baseline, and an error in the log may quote the cell
at fault. If these are confidential, keep the repository private.

## Failing when the model gets worse

Take the `#` from the `baseline` line in `config.yaml`. Then accept the current results, and commit
`{baseline}`. The same command accepts a later change that you meant.

    cp results/summary.csv {baseline}
"""


@dataclass(frozen=True)
class Repository:
    files: dict[Path, str]  # none of which may exist yet
    ignored: str  # for the end of .gitignore
    baseline: str  # the name to suggest
    notes: list[str]


def _pattern(path: Path) -> str:
    """A line of .gitignore for this one file. A line cannot hold a line break, but `?` is any."""
    escaped = re.sub(r"[\\*?\[\] ]", r"\\\g<0>", path.as_posix())
    return "/" + re.sub(r"[\r\n]", "?", escaped)


def _ignored(folder: Path, sources: Sequence[Path], baseline: str) -> str:
    home, paths = folder.resolve(), [source.resolve() for source in sources]
    inside = [path.relative_to(home) for path in paths if path.is_relative_to(home)]
    return GITIGNORE.format(
        baseline=baseline,
        tables="\n".join(f"/*.{suffix}" for suffix in _TABLES.split()),
        originals="".join(f"{_pattern(path)}\n" for path in inside if path.parts[0] != "data"),
    )


def _beside_the_users(folder: Path, name: str) -> str:
    return name.replace(".", "-logitflow.") if os.path.lexists(folder / name) else name


def plan_repository(folder: Path, sources: Sequence[Path], stored: Sequence[Path]) -> Repository:
    """`sources` are the data files as given, and `stored` their places in the project."""
    gitignore = folder / ".gitignore"
    if gitignore.is_symlink():
        raise InputError(f"{gitignore} is a link, which git does not read. Make it a file.")
    readme, pins, baseline = (
        _beside_the_users(folder, name)
        for name in ("README.md", "requirements.txt", "baseline.csv")
    )
    paths = dict(zip(SECRETS, (as_yaml(path.as_posix()) for path in stored), strict=False))
    downloads = "".join(
        # GitHub would evaluate ${{ … }} in a file's name, whatever its quotes.
        DOWNLOAD.format(secret=secret, path=path.replace("${{", "${{ '$' }}{{"), readme=readme)
        for secret, path in paths.items()
    )
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    secrets = "\n".join(f"    {secret}: {path}" for secret, path in paths.items())
    requirements = installed_requirements()
    files = {
        pins: requirements.text,
        readme: README.format(
            requirements=pins, workflow=WORKFLOW_PATH, secrets=secrets, baseline=baseline
        ),
        WORKFLOW_PATH: WORKFLOW.format(python=python, requirements=pins, downloads=downloads),
    }
    added = "Lines added to your .gitignore keep" if gitignore.exists() else ".gitignore keeps"
    notes = [f"{added} the data out of git. {readme} says how CI gets it."]
    if requirements.advice:
        notes.append(f"{requirements.advice[0]} {pins} says what to do.")
    repositories = [(each / ".git").exists() for each in (folder, *folder.resolve().parents)]
    if any(repositories) and not repositories[0]:
        notes.append(
            "This folder is inside a git repository, and GitHub runs only the workflows at the top "
            f"of one. Move {WORKFLOW_PATH} there, and set its `working-directory` to this folder."
        )
    files_at = {folder / name: text for name, text in files.items()}
    return Repository(files_at, _ignored(folder, sources, baseline), baseline, notes)


def write_repository(folder: Path, repository: Repository) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".gitignore").open("ab") as file:
        file.write(b"\n" * bool(file.tell()) + os.fsencode(repository.ignored))
    for path, text in repository.files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
