"""SHA-256 digests of files, settings, and the code that a step uses."""

import hashlib
import json
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import logitflow
from logitflow.project import WORKFLOW

_ROOTS = {"logitflow": Path(logitflow.__file__).parents[1]}
_IMPORT = re.compile(r"^ *from (logitflow[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
PACKAGES = ("numpy", "scipy", "polars", "matplotlib")  # an upgrade of these can change results


@cache
def file_digest(path: str | Path) -> str | None:
    """By content, since a replaced file may well be older than the results. None if unreadable."""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


@cache
def _source(module: str) -> Path | None:
    path = _ROOTS[module.partition(".")[0]].joinpath(*module.split("."))
    return next(
        (file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()), None
    )


@cache
def _imports(module: str) -> list[str]:
    found = []
    source = _source(module)
    for home, names in _IMPORT.findall(source.read_text("utf-8") if source else ""):
        found += [
            home,
            *(f"{home}.{name}" for name in re.findall(r"\w+", names) if _is_package(home)),
        ]
    return [] if module == "logitflow" else [name for name in found if _source(name)]


def _is_package(module: str) -> bool:
    source = _source(module)
    return source is not None and source.name == "__init__.py"


@cache
def _versions() -> list[str]:
    return [version(package) for package in PACKAGES]


@cache
def code_digest(*modules: str) -> str:
    """Of the modules, all that they import from this project, and their templates."""
    seen, waiting = set(modules), list(modules)
    while waiting:
        new = set(_imports(waiting.pop())) - seen
        seen |= new
        waiting += new
    sources = [source for module in sorted(seen) if (source := _source(module))]
    folders = sorted(
        {source.parent / "templates" for source in sources if b'"templates"' in source.read_bytes()}
    )
    files = sources + [file for folder in folders for file in sorted(folder.glob("*"))]
    return digest([_versions(), [file_digest(file) for file in files]])


def whole_code_digest() -> str:
    """Of the library and the workflow, wherever they are installed."""
    library, workflow = Path(logitflow.__file__).parent, WORKFLOW.parent
    files = [
        file for file in sorted(library.rglob("*")) if not file.is_relative_to(workflow)
    ] + sorted(workflow.rglob("*"))
    code = (".py", ".smk", ".html", ".css", ".js")
    return digest([file_digest(file) for file in files if file.suffix in code])
