"""The results folder: which files in it are ours, which are out of date, and the clean-up."""

import fcntl
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from logitflow.errors import InputError
from logitflow.names import listing
from logitflow.pipeline.config import AGGREGATES
from logitflow.pipeline.digests import code_digest
from logitflow.pipeline.receipts import Receipt, Receipts, fingerprint, with_dependents
from logitflow.pipeline.settings import Settings

_LAST_FOLDER = Path(".snakemake/logitflow-results")  # a refused config cannot name it


def _lock(results: Path) -> int:
    """Unlike Snakemake's lock, this one has no race, and ends with the process."""
    descriptor = os.open(results / ".work/.lock", os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        raise InputError("another run is working in this folder. Wait for it to end.") from None
    except OSError:  # a file system without locks: Snakemake's has to do
        pass
    return descriptor


def withdraw_verdict(default: Path) -> None:
    """The last run's verdict is not that of a config which has been refused."""
    with suppress(OSError, InputError):
        results = Path(_LAST_FOLDER.read_text()) if _LAST_FOLDER.exists() else default
        _lock(results)
        store = Receipts(results)
        store.remove(store.read(), [f"{results}/{name}" for name in AGGREGATES])


class ResultsFolder:
    def __init__(self, path: Path, settings: Settings, declared: Callable[[], list[str]]) -> None:
        self._path, self._settings, self._list_declared = path, settings, declared
        self._store, self._work = Receipts(path), f"{path}/.work/"
        self._stale: set[str] = set()
        self.drafts = path / ".work/.unfinished"

    @cached_property
    def _declared(self) -> set[str]:
        return set(map(str, self._list_declared()))

    @cached_property
    def _receipts(self) -> dict[str, Receipt]:
        return self._store.read()

    def last_digest(self, dataset: str, path: str) -> str | None:
        """Of a data file, when it was last read."""
        source = self._store.of(f"{self._path}/{dataset}/data.json").settings.get("source", {})
        return next((f["digest"] for f in source.get("files", []) if f["path"] == path), None)

    def lock(self, config_digest: str) -> None:
        self.drafts.mkdir(parents=True, exist_ok=True)
        os.write(_lock(self._path), config_digest.encode())
        _LAST_FOLDER.write_text(str(self._path))

    def check_config(self, config_digest: str) -> None:
        with suppress(OSError):
            if Path(self._work, ".lock").read_text() != config_digest:
                raise InputError("config.yaml changed while the pipeline was running. Run again.")

    def check_declared(self, path: str) -> None:
        if path.startswith(f"{self._path}/") and path not in self._declared:
            raise InputError(f"config.yaml does not declare {path}.")

    def _renewed(self, receipt: Receipt) -> Receipt:
        """As it would be if made now. Blank if its dataset, step or settings no longer exist."""
        with suppress(AttributeError, KeyError, OSError):
            settings = self._settings.named(receipt.settings, receipt.dataset)
            return replace(receipt, settings=settings, code=code_digest(receipt.step))
        return Receipt()

    def _is_traceable(self, path: str) -> bool:
        receipt = self._receipts[path]
        ours = self._declared.intersection(receipt.inputs)
        return bool(receipt.step) and ours <= self._receipts.keys()

    def inspect(self, recorded_params: Callable[[str], Sequence[str]]) -> set[str]:
        """Refuse to go on if a run could overwrite a file of the user's. Return the stale files
        about which Snakemake's records are lost or wrong, so that it cannot see them as such."""
        receipts, theirs = self._receipts, []
        for path in sorted(filter(os.path.exists, self._declared)):
            if path not in receipts or not self._store.is_intact(path, receipts[path]):
                if path.startswith(self._work) or (path not in receipts and recorded_params(path)):
                    receipts[path] = Receipt()
                else:
                    theirs.append(path)
        if changed := [path for path in theirs if path in receipts]:
            raise InputError(
                f"damaged or edited since logitflow wrote it: {listing(changed)}. "
                "Delete it, or move it away to keep it, and the next run will rebuild it."
            )
        if theirs:
            raise InputError(
                f"logitflow did not write, and would overwrite: {listing(theirs)}. "
                "Move it away, or set `results` in config.yaml to another folder."
            )
        unseen = set()
        for path, each in receipts.items():
            is_known = path in self._declared and self._is_traceable(path)
            if not is_known or each != self._renewed(each):
                self._stale.add(path)
                params = {repr(param) for param in (each.code, each.settings) if param}
                if os.path.exists(path) and not (is_known and params <= {*recorded_params(path)}):
                    unseen.add(path)
        return unseen

    def clean_up(self, planned: Mapping[str, bool] | None) -> None:
        """Remove what Snakemake is about to make again. Its plan has the last word; beyond the
        plan, as when one file is asked for, remove what is stale or no longer declared."""
        if planned is None:
            doomed = self._receipts.keys() - self._declared
        else:
            due = {path for path, will_run in planned.items() if will_run}
            doomed = with_dependents(self._receipts, due | self._stale - planned.keys())
            doomed -= planned.keys() - due
        self._store.remove(self._receipts, doomed)
        shutil.rmtree(self.drafts, ignore_errors=True)

    def touch(self) -> None:
        """`--touch` declares the results current."""
        for path in self._declared & self._receipts.keys():
            self._store.write(path, self._renewed(self._receipts[path]))

    def place(self, draft: Path, path: str, receipt: Receipt) -> None:
        # The receipt first, or a kill would leave a file that looks foreign.
        self._store.write(path, replace(receipt, fingerprint=fingerprint(draft)))
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        draft.replace(path)

    def check_data(self) -> None:
        """At the end of a run: withdraw the results of data that has been replaced meanwhile."""
        receipts = self._store.read()
        outdated = {
            path: each.dataset
            for path, each in receipts.items()
            if "source" in each.settings
            and path in self._declared
            and each.settings != self._renewed(each).settings
        }
        if outdated:
            self._store.remove(receipts, with_dependents(receipts, outdated))
            names = listing(sorted(map(str, set(outdated.values()))))
            raise InputError(f"the data of {names} changed during the run. Run again.")
