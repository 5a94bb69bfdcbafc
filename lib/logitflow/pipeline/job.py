"""Run one step: with its thread budget, a way to cancel it, and outputs that appear whole."""

import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

from logitflow.errors import InputError
from logitflow.pipeline import painters
from logitflow.pipeline.console import Throttle, say
from logitflow.pipeline.layout import UNFINISHED
from logitflow.runtime import running
from logitflow.steps.job import ExplainedError, Job

_interrupted = threading.Event()
_say_once = cache(say)  # a mistake in a query, or a full disk, fails several jobs alike
_importing = threading.Lock()  # libraries with circular imports break if two threads load them


def listen_for_interrupt() -> None:
    """Ctrl-C reaches the main thread only, so pass it on to the jobs' threads."""

    def interrupt(*_: object) -> None:
        _interrupted.set()
        raise KeyboardInterrupt

    # Polars sets a handler on import under which a waiting main thread never wakes. Ours goes last.
    import_module("polars")
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, interrupt)


@contextmanager
def _explaining(dataset: str | None, log: Path) -> Iterator[None]:
    """Turn what the user can fix into a short message. A bug keeps its traceback."""
    try:
        yield
    except (InputError, OSError, MemoryError) as error:
        problem = str(error)
        if isinstance(error, MemoryError):
            problem = "out of memory. Use fewer `--cores`, a lower `degree` or fewer rows."
        elif isinstance(error, OSError):
            problem = (
                f"{error}. Check the free space and permissions of {Path.cwd()}, and run again."
            )
        message = f"Error{f' in dataset {dataset}' if dataset else ''}: {problem}"
        _say_once(message)
        with suppress(OSError):
            log.write_text(message + "\n", "utf-8")
        raise ExplainedError from None


def _run_step(script: str, job: Job) -> None:
    if painters.can_run(script):
        painters.run(script, job)
        return
    with _importing:
        step = import_module(f"logitflow.steps.{script}")
    step.run(job)


def run_job(
    params: Mapping[str, Any],
    inputs: SimpleNamespace,
    outputs: Mapping[str, str],
    log: Path,
    threads: int,
) -> None:
    wildcards = params["wildcards"]
    name = " ".join(
        [
            params["step"],
            *(f"λ={value}" if key == "lam" else value for key, value in wildcards.items()),
        ]
    )
    throttle = Throttle()

    def callback(news: str | None) -> None:
        if _interrupted.is_set():
            raise ExplainedError
        if throttle.is_due():
            say(f"{name}: {news or 'working'} ({time.monotonic() - throttle.started:.0f} s)")

    with _explaining(wildcards.get("dataset"), log):
        UNFINISHED.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=UNFINISHED) as folder, running(threads, callback):
            targets = {key: Path(path) for key, path in {**params["perhaps"], **outputs}.items()}
            drafts = {key: Path(folder, target.name) for key, target in targets.items()}
            _run_step(params["step"], Job(inputs, drafts, params["settings"], wildcards))
            for key, target in targets.items():
                if key in outputs or drafts[key].exists():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    drafts[key].replace(target)
        log.write_text(f"{name}: {time.monotonic() - throttle.started:.3f} s\n", "utf-8")
