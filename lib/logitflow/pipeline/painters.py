"""Helper processes that draw figures.

Drawing is most of a small run, and Matplotlib holds the interpreter's lock throughout. A helper
writes only a job's drafts, and ends when its pipe closes, so it cannot outlive a killed run.
"""

import gc
import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from queue import SimpleQueue
from typing import Any

FIGURES_EACH = 6  # fewer would not repay a helper's start
_idle: SimpleQueue[Any] = SimpleQueue()
_started: list[subprocess.Popen[bytes]] = []


def start(figures: int, cores: int) -> None:
    for _ in range(min(cores, figures // FIGURES_EACH) if cores > 1 else 0):
        helper = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            process_group=0,  # Ctrl-C is for the run to handle
        )
        _started.append(helper)
        _idle.put(helper)


def stop() -> None:
    for helper in _started:
        helper.kill()
        helper.wait()


def draws(script: str) -> bool:
    return script.startswith("plot_")


def can_run(script: str) -> bool:
    return bool(_started) and draws(script)


@contextmanager
def _a_helper() -> Iterator[Any]:
    helper = _idle.get()
    try:
        yield helper
    except (EOFError, BrokenPipeError):
        raise OSError("a process that draws figures was killed") from None
    finally:
        _idle.put(helper)


def run(script: str, job: Any) -> None:
    with _a_helper() as helper:
        pickle.dump((script, job), helper.stdin)
        helper.stdin.flush()
        error = pickle.load(helper.stdout)
    if error:
        raise error


def _serve() -> None:
    import_module("logitflow.steps.plot_boundary")  # while the first fits are still running
    gc.freeze()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        script, job = pickle.load(sys.stdin.buffer)
        error = None
        try:
            import_module(f"logitflow.steps.{script}").run(job)
        except Exception as caught:
            caught.add_note(traceback.format_exc())
            error = caught
        os.write(sys.stdout.fileno(), pickle.dumps(error))


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        _serve()
    os._exit(0)
