"""The one object that the rules talk to."""

import gc
import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

from snakemake.io import ancient, expand, local
from snakemake.logging import logger

from logitflow.data.download import download
from logitflow.errors import InputError
from logitflow.names import lambda_name
from logitflow.pipeline import console, internals, job
from logitflow.pipeline.config import files_of, load_config
from logitflow.pipeline.digests import code_digest, digest
from logitflow.pipeline.folder import ResultsFolder, withdraw_verdict
from logitflow.pipeline.receipts import Receipt
from logitflow.pipeline.settings import Settings
from logitflow.steps.job import Job

Inputs = Callable[[Any], list[str]]
FIGURES_PER_PAINTER = 6  # fewer would not repay the start of a process


def _stop(error: Exception) -> SystemExit:
    console.say(f"Error: {job.explain(error)}")
    return SystemExit(1)


class Pipeline:
    everything: list[Inputs]  # the targets of a full run

    def __init__(self, workflow: Any, module_config: Mapping[str, Any]) -> None:
        self._workflow, self._earlier_rules = workflow, internals.rule_names(workflow)
        prefixed = internals.prefixer(workflow)
        files, overrides = internals.given_config(workflow)
        own = module_config if internals.has_module_config(workflow) else None
        try:
            self.config = load_config(files, overrides, own, prefixed)
        except InputError as error:
            if internals.mode(workflow) not in ("dry", "job"):
                withdraw_verdict(Path(prefixed("results/")))
            raise _stop(error) from None
        self._is_made = cache(partial(internals.is_made, workflow))
        self._settings = Settings(
            self.config, self._is_made, lambda *file: self._folder.last_digest(*file)
        )
        self._folder: ResultsFolder = ResultsFolder(
            Path(prefixed(f"{self.config.results}/")), self._settings, lambda: self._declared({})
        )
        self._is_prepared = self._in_process = False
        gc.freeze()  # or the collector walks Snakemake's imports again and again
        gc.set_threshold(20_000)
        # These pools are sized on import. Steps ask the library's own pool for their threads.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        os.environ.setdefault("POLARS_MAX_THREADS", str(internals.cores(workflow)))

    def declare(self, *files: Inputs, sizing: Any) -> None:
        """After the last rule: every file that the config may ask for, and the checkpoint at
        which a sweep's size is known."""
        self._declared, self._sizing = self.together(*files), sizing
        if internals.mode(self._workflow) != "dry":
            console.calm_down(logger, internals.rule_names(self._workflow) - self._earlier_rules)

    def each(self, *patterns: Any, when: str | None = None, solvers: Any = None) -> Inputs:
        """`expand` over the config's datasets, λ and solvers, where the job's own wildcards leave
        them open, and only for datasets whose setting `when` is on. `solvers` may choose among a
        dataset's solvers: it is given their list, and the job's own."""

        def paths(wildcards: Any) -> list[str]:
            fixed, found = dict(wildcards.items()), []
            for name in [fixed["dataset"]] if "dataset" in fixed else self.config.datasets:
                if not when or self._settings.get(when, name):
                    dataset = self.config.datasets[name]
                    lambdas = [lambda_name(lam) for lam in dataset["lambdas"]]
                    values = {"dataset": name, "lam": lambdas, "solver": dataset["solvers"]}
                    values |= fixed
                    if solvers:
                        values["solver"] = solvers(dataset["solvers"], fixed.get("solver"))
                    found += expand(list(patterns), **values)
            return list(dict.fromkeys(found))

        return paths

    def together(self, *functions: Inputs) -> Inputs:
        return lambda wildcards: [path for function in functions for path in function(wildcards)]

    def settings(self, *names: str) -> Callable[[Any], dict[str, Any]]:
        """One mapping, since Snakemake compares params without their names."""
        return lambda wildcards: self._settings.named(names, wildcards.get("dataset"))

    def data_files(self, wildcards: Any) -> list[str]:
        if not self._is_prepared:  # every graph with a job of ours comes through here
            self._prepare()
        return self.given(files_of(self.config.datasets[wildcards.dataset]).values())

    def given(self, files: Iterable[Mapping[str, str] | None]) -> list[str]:
        """The user's files as inputs. Their digests are params, so dates count only for a file
        that a rule makes, or where params do not. Snakemake fails on one that is missing, dated in
        the future or named like a wildcard, so that is left to its digest and its step."""
        by_date = not internals.compares_params(self._workflow)
        paths = [file["path"] for file in files if file]
        return [
            local(path) if by_date or self._is_made(path) else ancient(local(path))
            for path in paths
            if set("{<").isdisjoint(path) and (self._is_made(path) or _is_past(path))
        ]

    def _prepare(self) -> None:
        self._is_prepared, mode = True, internals.mode(self._workflow)
        self._in_process = internals.settle_threads(self._workflow)
        internals.skip_checkpoint_locally(self._workflow, self._sizing)
        try:
            if mode == "job":
                self._folder.check_config(digest(self.config.written))
                job.listen_for_interrupt()
                return
            if mode in ("run", "touch"):
                self._folder.lock(digest(self.config.written))
                action = self._start if mode == "run" else self._folder.touch
                console.once_planned(logger, action)
            # In every mode: --delete-all-output would remove a user's file, and --touch adopt it.
            unseen = self._folder.inspect(partial(internals.recorded_params, self._workflow))
            if mode in ("run", "dry"):
                internals.force(self._workflow, unseen)
        except (InputError, OSError) as error:
            raise _stop(error) from None

    def _start(self) -> None:
        planned = internals.planned_outputs(self._workflow)
        try:
            self._folder.clean_up(planned)
        except OSError as error:
            raise _stop(error) from None
        internals.lift_rate_limit(self._workflow)
        if self._in_process:
            figures = sum(due and path.endswith(".png") for path, due in (planned or {}).items())
            job.start_painters(min(internals.cores(self._workflow), figures // FIGURES_PER_PAINTER))
        if planned is None or any(planned.values()):
            job.listen_for_interrupt()

    def run(
        self,
        step: str,
        input: Any,
        output: Any,
        params: Any,
        wildcards: Any,
        log: Any,
        threads: int,
    ) -> None:
        """Call `run(job)` in logitflow/steps/`step`.py. Its outputs appear whole or not at all."""
        values, settings = dict(wildcards.items()), params.get("settings", {})
        dataset = values.get("dataset")
        name = " ".join([step, *(f"λ={v}" if key == "lam" else v for key, v in values.items())])
        paths = {
            key: str(v) if isinstance(v, str) else list(map(str, v)) for key, v in input.items()
        }
        with job.supervised(name, dataset, log[0], threads):
            self._folder.check_declared(output[0])
            self._folder.drafts.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=self._folder.drafts) as folder:
                drafts = {key: Path(folder, Path(path).name) for key, path in output.items()}
                job.run_step(step, Job(SimpleNamespace(**paths), drafts, settings, values))
                if "source" in settings and settings != self._settings.named(settings, dataset):
                    raise InputError("its data changed while it was being read. Run again.")
                receipt = Receipt(step, dataset, settings, code_digest(step), list(map(str, input)))
                for key, path in output.items():
                    self._folder.place(drafts[key], path, receipt)

    def download(self, file: Mapping[str, str], log: Any) -> None:
        with job.supervised(f"download {file['path']}", None, log[0], 1):
            download(file["url"], file["sha256"], Path(file["path"]))

    def conclude(self, table: str, page: str, log: Any) -> None:
        """Print the run's closing table, unless the data has changed since it was read."""
        with job.supervised("verdict", None, log[0], 1):
            self._folder.check_data()
        # $PWD is where the command was typed, which `--directory` leaves.
        start, report = os.environ.get("PWD", "."), Path(page).absolute()
        shown = report.relative_to(start) if report.is_relative_to(start) else report
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
        text = Path(table).read_text("utf-8")
        print(f"\n{text} See {shown} and {shown.with_name('summary.md')}.", flush=True)
        gc.freeze()  # spares the exit a walk through every object


def _is_past(path: str) -> bool:
    return os.path.isfile(path) and os.path.getmtime(path) <= time.time()
