"""Which files the pipeline has written, and from what.

The ledger gives each file a key: a digest of its job's settings and code, and of its inputs' keys.
Before any job runs, every listed file whose key is no longer wanted is removed, and only then is
the ledger replaced. Jobs put their outputs in place whole. So whenever a run stops, each file in
results/ is either current or gone, and a file that the ledger does not list is never removed.
"""

import json
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from logitflow.pipeline.layout import LEDGER, LOGS, RESULTS, UNFINISHED


def read() -> dict[str, str]:
    try:
        return dict(json.loads(LEDGER.read_bytes()))
    except (OSError, ValueError):
        return {}


def remove(paths: Iterable[str]) -> None:
    """Remove files, and the folders that this leaves empty."""
    for path in map(Path, paths):
        if path.parts[0] in (RESULTS.name, LOGS.name) and ".." not in path.parts:
            path.unlink(missing_ok=True)
            with suppress(OSError):
                for folder in path.parents[:-2]:
                    folder.rmdir()


def renew(wanted: Mapping[str, str]) -> None:
    # Aggregates first: they are what a reader would take for the verdict of a run that died here.
    stale = [path for path, key in read().items() if wanted.get(path) != key]
    remove(sorted(stale, key=lambda path: path.count("/")))
    shutil.rmtree(UNFINISHED, ignore_errors=True)
    UNFINISHED.mkdir(parents=True, exist_ok=True)
    draft = UNFINISHED / "ledger"
    draft.write_text(json.dumps(wanted, indent=0, sort_keys=True))
    draft.replace(LEDGER)
