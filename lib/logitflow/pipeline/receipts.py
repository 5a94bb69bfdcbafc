"""A receipt for each result: what it was made from, and how to recognise it.

Receipts tell the pipeline's files from the user's, and let the clean-up remove what is out of date
before the first job runs, so that a run which stops early leaves nothing stale.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from logitflow.pipeline.digests import digest


@dataclass(frozen=True)
class Receipt:
    """A blank one stands for a file of ours about which no more is known."""

    step: str = ""
    dataset: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    code: str = ""
    inputs: list[str] = field(default_factory=list)
    fingerprint: str = ""


def fingerprint(path: str | Path) -> str:
    with open(path, "rb") as file:
        return f"{os.path.getsize(path)} {hashlib.sha256(file.read(2**20)).hexdigest()}"


class Receipts:
    """On disk their paths are relative to the results folder, so that it can be renamed."""

    def __init__(self, results: Path) -> None:
        self._results, self._folder = results, results / ".work/.receipts"
        self._ledger = results / ".work/.ledger"  # the list of files that 0.1.0 kept

    def _home(self, path: str) -> Path:
        return self._folder / digest(os.path.relpath(path, self._results))[:32]

    def write(self, path: str, receipt: Receipt) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        name, *inputs = (os.path.relpath(each, self._results) for each in (path, *receipt.inputs))
        self._home(path).write_text(json.dumps([name, vars(receipt) | {"inputs": inputs}]))

    def _read(self, file: Path) -> dict[str, Receipt]:
        with suppress(OSError, ValueError, TypeError):  # cut short, before its file was placed
            name, fields = json.loads(file.read_bytes())
            inputs = [os.path.normpath(self._results / each) for each in fields["inputs"]]
            return {name: Receipt(**fields | {"inputs": inputs})}
        return {}

    def of(self, path: str) -> Receipt:
        return next(iter(self._read(self._home(path)).values()), Receipt())

    def read(self) -> dict[str, Receipt]:
        found = {}
        with suppress(OSError, ValueError):
            listed = (name.partition("/") for name in json.loads(self._ledger.read_bytes()))
            found = {name: Receipt() for top, _, name in listed if top == "results"}
        for file in self._folder.glob("*"):
            found |= self._read(file)
        return {f"{self._results}/{name}": found[name] for name in found if "../" not in name}

    def is_intact(self, path: str, receipt: Receipt) -> bool:
        """False if the file is there, but is not as the pipeline wrote it."""
        return not os.path.exists(path) or receipt.fingerprint in ("", fingerprint(path))

    def remove(self, receipts: dict[str, Receipt], paths: Iterable[str]) -> None:
        # The top-level files first: a reader would take them for the verdict of this run.
        for path in sorted(receipts.keys() & paths, key=lambda path: path.count("/")):
            if self.is_intact(path, receipts[path]):
                Path(path).unlink(missing_ok=True)
                with suppress(OSError):
                    for folder in Path(path).relative_to(self._results).parents[:-1]:
                        (self._results / folder).rmdir()
            self._home(path).unlink(missing_ok=True)
        if not any(os.path.exists(path) for path, each in receipts.items() if not each.step):
            self._ledger.unlink(missing_ok=True)


def with_dependents(receipts: dict[str, Receipt], paths: Iterable[str]) -> set[str]:
    """The paths, and every file that was made from them."""
    found = set(paths)
    while new := {p for p, each in receipts.items() if not found.isdisjoint(each.inputs)} - found:
        found |= new
    return found
