"""SHA-256 digests of files, and of the code that a step uses."""

import hashlib
import json
import os
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from logitflow.project import WORKFLOW

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^ *from logitflow([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_LIBRARIES = ("numpy", "scipy", "pandas", "polars", "matplotlib")  # upgrades can change results


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


@cache
def _read_once(path: str | Path, *_: int) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_digest(path: str | Path) -> str | None:
    """Of what the file holds now. None if it cannot be read."""
    try:
        status = os.stat(path)
        return _read_once(path, status.st_ino, status.st_size, status.st_ctime_ns)
    except OSError:
        return None


@cache
def _uses(source: Path) -> set[Path]:
    """The project's modules that this one imports, and its templates."""
    text = source.read_text("utf-8") if source.suffix == ".py" else ""
    files = set(source.parent.glob("templates/*")) if '"templates"' in text else set()
    for module, names in _IMPORT.findall(text):
        home = _PACKAGE.joinpath(*module.split("."))
        members = (home / f"{name}.py" for name in re.findall(r"\w+", names))
        files |= {home.with_suffix(".py"), *([home / "__init__.py"] if module else []), *members}
    return set(filter(os.path.isfile, files))


@cache
def code_digest(step: str) -> str:
    """Of logitflow/steps/`step`.py, all that it uses, and the versions of the main libraries."""
    files = {_PACKAGE / f"steps/{step}.py"}
    while new := set().union(*map(_uses, files)) - files:
        files |= new
    return digest([_versions(), [file_digest(file) for file in sorted(files)]])[:16]


@cache
def _versions() -> list[str]:
    return [version(library) for library in _LIBRARIES]


@cache
def whole_code_digest() -> str:
    files = {*_PACKAGE.rglob("*"), *WORKFLOW.parent.rglob("*")}
    code = (".py", ".smk", ".html", ".css", ".js")
    return digest(sorted(str(file_digest(file)) for file in files if file.suffix in code))
