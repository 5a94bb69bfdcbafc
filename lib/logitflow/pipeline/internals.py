"""Every use of a name that Snakemake does not document. If one is gone, the caller gets a default
under which the pipeline still runs. tests/pipeline/test_internals.py checks both cases."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from logitflow.runtime import CORES


def _or_else(default: Any) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        @wraps(function)
        def guarded(*arguments: Any) -> Any:
            try:
                return function(*arguments)
            except (AttributeError, TypeError):
                return default

        return guarded

    return decorate


@_or_else("run")
def mode(workflow: Any) -> str:
    """One of run, touch, dry, job (for another process) and query (such as --report)."""
    if not workflow.is_main_process:
        return "job"
    if workflow.output_settings.dryrun:
        return "dry"
    return "touch" if workflow.touch else "run" if workflow.executor_plugin else "query"


@_or_else(((), None))
def given_config(workflow: Any) -> tuple[Any, Any]:
    """The files and the keys from the command line."""
    return workflow.config_settings.configfiles, workflow.config_settings.config


@_or_else(False)
def has_module_config(workflow: Any) -> bool:
    return workflow.modifier.skip_configfile


@_or_else(False)
def keeps_going(workflow: Any) -> bool:
    return workflow.execution_settings.keep_going


@_or_else(True)
def compares_params(workflow: Any) -> bool:
    return any(trigger.name == "PARAMS" for trigger in workflow.rerun_triggers)


@_or_else(str)
def prefixer(workflow: Any) -> Callable[[str], str]:
    """What the current module's `prefix` does to a path."""
    return workflow.modifier.path_modifier.replace_prefix


@_or_else(frozenset())
def rule_names(workflow: Any) -> set[str]:
    return {rule.name for rule in workflow.rules}


@_or_else(True)
def is_made(workflow: Any, path: str) -> bool:
    return any(rule.is_producer(path) for rule in workflow.rules)


@_or_else(None)
def planned_outputs(workflow: Any) -> dict[str, bool]:
    """For each output in Snakemake's graph, whether its job is going to run."""
    dag = workflow.dag
    return {str(path): dag.needrun(job) for job in dag.jobs for path in job.output}


@_or_else(())
def recorded_params(workflow: Any, path: str) -> list[str]:
    """The `repr` of each param with which Snakemake saw this very file being made."""
    record = workflow.persistence._read_record(path)
    return record.params if record.endtime == os.path.getmtime(path) else []


@_or_else(False)
def force(workflow: Any, paths: Iterable[str]) -> bool:
    """As `--force` does."""
    workflow.dag.forcefiles.update(paths)
    return True


@_or_else(CORES)
def cores(workflow: Any) -> int:
    return min(workflow.resource_settings.cores or CORES, CORES)


@_or_else(False)
def settle_threads(workflow: Any) -> bool:
    """Whether jobs run in this process. Snakemake cannot start a Python whose path needs quotes."""
    workflow.execution_settings.use_threads |= shlex.quote(sys.executable) != sys.executable
    return workflow.local_exec and workflow.execution_settings.use_threads


@_or_else(None)
def lift_rate_limit(workflow: Any) -> None:
    """It spares a cluster's queue. Locally it costs a second, and no option turns it off."""
    if workflow.local_exec:
        workflow.scheduler.resources["_job_count"] = sys.maxsize  # set if a user's job has run
        workflow.scheduler.job_rate_limiter = None


@_or_else(None)
def skip_checkpoint_locally(workflow: Any, proxy: Any) -> None:
    """For a checkpoint that only decides cluster groups. Each costs a pass over the whole graph."""
    if workflow.local_exec:
        proxy.rule.is_checkpoint = False
