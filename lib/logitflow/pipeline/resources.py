"""Threads, memory and time, from a job's inputs. Snakemake asks again once these exist."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any

from logitflow.limits import FACTORED_TERMS

TINY_BYTES = 16_000_000
BYTES_PER_THREAD = 128_000_000
MOST_THREADS = 8
BASE_MB = 600  # Python and its libraries
_PACKED = (".gz", ".parquet", ".xlsx")


@cache
def _shape(features: str, _: float) -> tuple[int, int]:
    described = json.loads(Path(features).read_bytes())
    return described["rows"], len(described["terms"])


def shape(features: str) -> tuple[int, int]:
    """The rows and the terms in a features.json, where each level of a category is a term."""
    return _shape(features, os.path.getmtime(features)) if os.path.exists(features) else (0, 0)


def _bytes(input: Any) -> int:
    """The files, the arrays that raw files become, and a few Hessians if they can be factored."""
    sizes = {path: os.path.getsize(path) for path in input if os.path.exists(path)}
    raw = input.get("files", [])
    arrays = sum(sizes.get(path, 0) * (10 if path.lower().endswith(_PACKED) else 1) for path in raw)
    terms = shape(input.get("features", ""))[1]
    return sum(sizes.values()) + arrays + (3 * 8 * terms**2 if terms <= FACTORED_TERMS else 0)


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
