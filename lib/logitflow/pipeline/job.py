"""Run one step: with its thread budget, a way to cancel it, and short errors."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path

from logitflow.errors import InputError
from logitflow.pipeline.console import Throttle, say
from logitflow.runtime import running
from logitflow.steps.job import ExplainedError, Job

_interrupted = threading.Event()
_say_once = cache(say)  # a mistake in a query, or a full disk, fails several jobs alike
_importing = threading.Lock()  # libraries with circular imports break if two threads load them
_painters: ProcessPoolExecutor | None = None


def listen_for_interrupt() -> None:
    """Ctrl-C reaches the main thread only, so pass it on to the jobs' threads."""

    def interrupt(*_: object) -> None:
        _interrupted.set()
        raise KeyboardInterrupt

    # Polars sets a handler on import under which a waiting main thread never wakes. Ours goes last.
    import_module("polars")
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, interrupt)


def _become_painter() -> None:
    def end_with_the_run() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=end_with_the_run, daemon=True).start()
    import_module("logitflow.steps.plot_boundary")  # while the first fits are still running


def start_painters(count: int) -> None:
    """Drawing is most of a small run, and holds the interpreter's lock. Call before any job."""
    global _painters
    if count > 1 and not _painters:
        _painters = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _become_painter)
        _painters.submit(int)  # forks now, while there are no other threads


def _call(step: str, job: Job) -> None:
    with _importing:
        module = import_module(f"logitflow.steps.{step}")
    module.run(job)


def run_step(step: str, job: Job) -> None:
    if _painters and step.startswith("plot_"):
        _painters.submit(_call, step, job).result()
    else:
        _call(step, job)


@contextmanager
def supervised(name: str, dataset: str | None, log: str, threads: int) -> Iterator[None]:
    """What the user can fix becomes a short message. A bug keeps its traceback."""
    throttle = Throttle()

    def callback(news: str | None) -> None:
        if _interrupted.is_set():
            raise ExplainedError
        if throttle.is_due():
            say(f"{name}: {news or 'working'} ({time.monotonic() - throttle.started:.0f} s)")

    try:
        with running(threads, callback):
            yield
        Path(log).write_text(f"{name}: {time.monotonic() - throttle.started:.3f} s\n", "utf-8")
    except (InputError, OSError, MemoryError, BrokenExecutor) as error:
        message = f"Error{f' in dataset {dataset}' if dataset else ''}: {explain(error)}"
        _say_once(message)
        with suppress(OSError):
            Path(log).write_text(message + "\n", "utf-8")
        raise ExplainedError from None


def explain(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error}. Check the free space and permissions of {Path.cwd()}, and run again."
    if isinstance(error, BrokenExecutor):
        return "a process that draws figures was killed. Run again."
    if isinstance(error, MemoryError):
        return "out of memory. Use fewer `--cores`, a lower `degree` or fewer rows."
    return str(error)
