"""Threads, memory, time and cluster groups, from the size of a job's input."""

from collections.abc import Iterable
from contextlib import suppress
from os.path import getsize
from typing import Any

TINY_BYTES = 16_000_000
BYTES_PER_THREAD = 128_000_000
MOST_THREADS = 8
BASE_MB = 600  # Python and its libraries

raw_sizes: dict[str, int] = {}  # of each dataset's file; filled in once the config is read


def _input_bytes(wildcards: Any, paths: Iterable[str]) -> int:
    """Until a job's inputs exist, the raw file stands in for them."""
    total = 0
    for path in paths:
        with suppress(OSError):
            total += getsize(path)
    return max(total, 2 * raw_sizes.get(wildcards.get("dataset"), 0))


def threads_for(wildcards: Any, input: Iterable[str]) -> int:
    """Snakemake lowers this to `--cores`. The largest jobs then run alone, which bounds memory."""
    return min(MOST_THREADS, 1 + _input_bytes(wildcards, input) // BYTES_PER_THREAD)


def memory(wildcards: Any, input: Iterable[str], attempt: int) -> int:
    """Clusters count mapped files too, so this is well above what a job allocates."""
    return attempt * (BASE_MB + 2 * _input_bytes(wildcards, input) // 10**6)


def minutes(wildcards: Any, input: Iterable[str], attempt: int) -> int:
    return attempt * (2 + _input_bytes(wildcards, input) // 20_000_000)


def is_tiny(raw_bytes: int, degree: int) -> bool:
    """Is a whole sweep of this dataset too little work to wait in a queue step by step?"""
    return raw_bytes * degree**2 <= TINY_BYTES
