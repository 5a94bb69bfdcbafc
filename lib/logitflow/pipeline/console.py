"""What a run prints: progress on long work, short errors, and no message for each of our jobs."""

import logging
import sys
import time
from collections.abc import Callable, Collection

from logitflow.steps.job import ExplainedError

QUIET_SECONDS = 5.0
_ROUTINE_EVENTS = ("group_info", "job_started", "job_finished", "run_info", "resources_info")
_ROUTINE = (
    *("Building DAG", "Using shell", "Select jobs", "Assuming unrestricted", "Group jobs"),
    *("Complete log", "Workflow has started", "Elapsed time", "Updating checkpoint"),
    *("DAG of jobs will", "Shutting down", "Exiting because", "Will exit after", "Removing output"),
)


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


def calm_down(logger: logging.Logger, rules: Collection[str]) -> None:
    """The user's own rules keep their messages, and .snakemake/log still gets every one."""
    progress = Throttle()

    def is_shown(record: logging.LogRecord) -> bool:
        event, message = str(getattr(record, "event", "")), record.getMessage()
        is_ours = getattr(record, "rule_name", None) in rules
        if event == "progress":
            return vars(record).get("done") != vars(record).get("total") and progress.is_due()
        if event == "job_info":
            return not is_ours and bool(getattr(record, "output", None))
        if event == "job_error":  # the cause has its own message, unless the job ran elsewhere
            return not is_ours or bool(getattr(record, "aux", None))
        routine = event in _ROUTINE_EVENTS or message.startswith(_ROUTINE)
        return not routine and ExplainedError.__name__ not in message

    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler" and not logger.isEnabledFor(logging.DEBUG):
            handler.addFilter(is_shown)


def once_planned(logger: logging.Logger, action: Callable[[], None]) -> None:
    """Act before the first job, or on finding that there is none. Snakemake's log tells when:
    `onstart` is the user's, and runs neither in modules nor without jobs."""
    waiting = [action]

    def listen(record: logging.LogRecord) -> bool:
        is_starting = str(getattr(record, "event", "")) in ("run_info", "job_started")
        if waiting and (is_starting or str(record.msg).startswith("Nothing to be done")):
            waiting.pop()()
        return True

    logger.addFilter(listen)
