"""Threads, memory and time, from a job's inputs. Snakemake asks again once these exist."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any

TINY_BYTES = 16_000_000
BYTES_PER_THREAD = 128_000_000
MOST_THREADS = 8
BASE_MB = 600  # Python and its libraries


@cache
def _shape(features: str, _: float) -> tuple[int, int]:
    described = json.loads(Path(features).read_bytes())
    return described["rows"], len(described["terms"])


def shape(features: str) -> tuple[int, int]:
    """The rows and the terms in a features.json, where each level of a category is a term."""
    return _shape(features, os.path.getmtime(features)) if os.path.exists(features) else (0, 0)


def _bytes(input: Any) -> int:
    """A raw file counts twice, for itself and its arrays. A fit holds a few terms² matrices."""
    paths = [*input, *input.get("files", [])]
    terms = shape(input.get("features", ""))[1]
    return sum(map(os.path.getsize, filter(os.path.exists, paths))) + 3 * 8 * terms**2


def threads_for(wildcards: Any, input: Any) -> int:
    """Snakemake lowers this to `--cores`. The largest jobs then run alone, which bounds memory."""
    return min(MOST_THREADS, 1 + _bytes(input) // BYTES_PER_THREAD)


def memory(wildcards: Any, input: Any, attempt: int) -> int:
    """Clusters count mapped files too, so this is well above what a job allocates."""
    return attempt * (BASE_MB + 2 * _bytes(input) // 10**6)


def minutes(wildcards: Any, input: Any, attempt: int) -> int:
    return attempt * (2 + _bytes(input) // 20_000_000)


def is_tiny(features: str) -> bool:
    """Is a whole sweep too little work to wait in a queue step by step?"""
    rows, terms = shape(features)
    return 8 * terms * (rows + terms) <= TINY_BYTES
