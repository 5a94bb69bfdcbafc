"""What a run prints: progress on long work, short errors, and no message for each job."""

import logging
import sys
import time

from logitflow.steps.job import ExplainedError

QUIET_SECONDS = 5.0
_ROUTINE_EVENTS = {
    "job_info",
    "group_info",
    "job_started",
    "job_finished",
    "run_info",
    "resources_info",
    "shellcmd",
}
_ROUTINE = (
    "Building DAG",
    "Using shell",
    "Select jobs",
    "Assuming unrestricted",
    "Group jobs",
    "Complete log",
    "Workflow has started",
    "Elapsed time",
)
_AFTERMATH = ("Shutting down", "Exiting because", "Will exit after", "Removing output files")


def say(message: str) -> None:
    sys.stderr.write(f"{message}\n")


class Throttle:
    """True at most once every QUIET_SECONDS, and not at first."""

    def __init__(self) -> None:
        self.started = self._last = time.monotonic()

    def is_due(self) -> bool:
        due = time.monotonic() - self._last > QUIET_SECONDS
        if due:
            self._last = time.monotonic()
        return due


class _Calm(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._progress = Throttle()

    def filter(self, record: logging.LogRecord) -> bool:
        event, message = str(getattr(record, "event", "")), record.getMessage()
        if event == "progress":
            return self._progress.is_due()
        if event == "job_error":  # the cause has its own message, unless the job ran elsewhere
            return bool(getattr(record, "aux", None))
        routine = event in _ROUTINE_EVENTS or message.startswith(_ROUTINE + _AFTERMATH)
        return not routine and ExplainedError.__name__ not in message


def calm_down(logger: logging.Logger) -> None:
    """Snakemake's log file in .snakemake/log still gets every message."""
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(_Calm())
