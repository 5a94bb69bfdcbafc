"""The one object that the Snakefile talks to: a run from its config to its closing table."""

import fcntl
import gc
import os
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

from snakemake.io import ancient
from snakemake.logging import logger
from snakemake.persistence import PersistenceBase

from logitflow.errors import InputError
from logitflow.pipeline import console, ledger, painters, resources
from logitflow.pipeline.config import Config, load_config
from logitflow.pipeline.digests import digest
from logitflow.pipeline.graph import Graph
from logitflow.pipeline.job import listen_for_interrupt, run_job
from logitflow.pipeline.layout import AGGREGATES, RESULTS, STATE, WORK
from logitflow.pipeline.plan import Step, keys_of, template
from logitflow.pipeline.settings import raw_bytes
from logitflow.runtime import CORES

CLOCK = STATE / "clock"
_CONFIG = "config"  # the ledger's entry for the config that it was written for


def _stop(message: str) -> NoReturn:
    console.say(f"Error: {message}")
    raise SystemExit(1)


def _skip_needless_work() -> None:
    # The collector would walk Snakemake's imports again and again.
    gc.freeze()
    gc.set_threshold(20_000)
    # Snakemake imports pandas, where it is installed, in case a param is a DataFrame. None is.
    with suppress(AttributeError):
        PersistenceBase._serialize_param_pandas = PersistenceBase._serialize_param_builtin


class Pipeline(Graph):
    def __init__(self, workflow: Any) -> None:
        self._is_main = workflow.is_main_process  # otherwise this process runs jobs for another
        self._is_dry = workflow.output_settings.dryrun
        if not (self._is_dry or workflow.output_settings.verbose):
            console.calm_down(logger)
        super().__init__(workflow, self._load_config(workflow.config_settings))
        resources.raw_sizes |= {
            name: raw_bytes(each) for name, each in self.config.datasets.items()
        }
        _skip_needless_work()
        # These pools are sized on import. Steps ask the library's own pool for their threads.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        if cores := workflow.resource_settings.cores:
            os.environ.setdefault("POLARS_MAX_THREADS", str(min(cores, CORES)))

        if not self._is_main:
            listen_for_interrupt()

    def _load_config(self, given: Any) -> Config:
        try:
            config = load_config(given.configfiles, given.config)
        except InputError as error:
            if self._is_main and not self._is_dry:  # the last run's verdict is not this config's
                with suppress(OSError), self._locked():
                    ledger.remove(
                        ledger.read().keys() & {f"{RESULTS}/{name}" for name in AGGREGATES}
                    )
            _stop(str(error))
        if not self._is_main and ledger.read().get(_CONFIG) not in (None, digest(config.written)):
            _stop("config.yaml changed while the pipeline was running. Run it again.")
        return config

    def complete(self) -> None:
        """Call after the last rule: gives every rule the clock as an input, and a cluster group."""
        self._inputs = {rule.name: list(rule.input) for rule in self._rules}
        for rule in self._rules:
            rule.set_input(clock=self._clock(template(str(rule.output[0]))))
            if "dataset" in rule.wildcard_names:
                rule.group = self._group
        if self._is_main and (self._outdated or not CLOCK.exists()):
            try:
                STATE.mkdir(parents=True, exist_ok=True)
                CLOCK.write_text(str(time.time_ns()))
            except OSError as error:
                _stop(f"{error}. Check the free space and permissions of {Path.cwd()}.")

    @cached_property
    def _keys(self) -> dict[str, str]:
        return keys_of(self._jobs, self._inputs)

    @cached_property
    def _outdated(self) -> set[str]:
        """The first output of each job whose files the ledger does not vouch for."""
        recorded = ledger.read()
        return {
            job.outputs[0]
            for job in self._jobs
            if recorded.get(job.outputs[0]) != self._keys[job.outputs[0]]
            or not all(map(os.path.exists, job.perhaps))
        }

    def _clock(self, first_output: str) -> Callable[[Any], Any]:
        """Snakemake sees changed params only while its own records last. A file that is newer
        than every result makes it rerun an outdated job regardless; other jobs ignore its date."""

        def clock(wildcards: Any) -> Any:
            output = first_output.format(**wildcards)
            if self._is_main and output not in self._keys:
                _stop(f"config.yaml does not declare {output}.")
            return str(CLOCK) if self._is_main and output in self._outdated else ancient(str(CLOCK))

        return clock

    def _group(self, wildcards: Any) -> str | None:
        """On a cluster, one job for all of a tiny dataset."""
        name = wildcards["dataset"]
        tiny = resources.is_tiny(resources.raw_sizes[name], self.config.datasets[name]["degree"])
        return f"sweep{list(self.config.datasets).index(name)}" if tiny else None

    def _locked(self) -> Any:
        """Unlike Snakemake's lock, this one has no race, and ends with the process."""
        STATE.mkdir(parents=True, exist_ok=True)
        file = (STATE / "lock").open("w")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise
        except OSError:  # a file system without locks: Snakemake's has to do
            pass
        return file

    def start(self) -> None:
        try:
            self._lock = self._locked()
            ledger.renew(self._keys | {_CONFIG: digest(self.config.written)})
        except BlockingIOError:
            _stop("another run is working in this folder. Wait for it to end.")
        except OSError as error:
            _stop(f"{error}. Check the free space and permissions of {Path.cwd()}.")
        if self._workflow.local_exec:
            # The limiter spares a cluster's queue. Here it would cap a run at 100 jobs a second,
            # and hold up its end by a second; no option turns it off.
            self._workflow.scheduler.job_rate_limiter = None
        if self._workflow.local_exec and self._workflow.execution_settings.use_threads:
            steps = (job.rule.params.get("job") for job in self._workflow.dag.needrun_jobs())
            figures = sum(isinstance(step, Step) and painters.draws(step.script) for step in steps)
            painters.start(figures, min(self._workflow.cores, CORES))
        listen_for_interrupt()

    def run(
        self, params: Mapping[str, Any], inputs: Any, outputs: Any, log: Any, threads: int
    ) -> None:
        paths = {
            name: str(value) if isinstance(value, str) else [str(path) for path in value]
            for name, value in inputs.items()
        }
        run_job(params, SimpleNamespace(**paths), dict(outputs.items()), Path(log[0]), threads)

    def finish(self) -> None:
        painters.stop()
        gc.freeze()  # spares the exit a walk through every object
        with suppress(FileNotFoundError):
            sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
            print("\n" + (WORK / ".console.txt").read_text("utf-8"), flush=True)
