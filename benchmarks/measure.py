"""Running commands for the benchmarks: wall time, peak memory, and scratch projects."""

import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import polars as pl
import psutil
import yaml

from shapes import ring

ROOT = Path(__file__).parents[1]


class Usage(NamedTuple):
    seconds: float
    own_gb: float  # the peak over the process and its children, without mapped files


def _own_bytes(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for each in [process, *process.children(recursive=True)]:
            memory = each.memory_info()
            total += memory.rss - getattr(memory, "shared", 0)
    return total


def measure(command: Sequence[Any]) -> Usage:
    words = list(map(str, command))
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen(
        words, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    watched = psutil.Process(process.pid)
    with ThreadPoolExecutor(1) as pool:
        ended = pool.submit(lambda: (process.wait(), time.perf_counter()))
        while not wait([ended], timeout=0.1).done:
            peak = max(peak, _own_bytes(watched))
    code, end = ended.result()
    if code:
        raise SystemExit(f"failed: {' '.join(words)}")
    return Usage(end - start, peak / 1e9)


def snakemake(folder: Path, *arguments: str) -> Usage:
    return measure(
        [sys.executable, "-m", "snakemake", *arguments, "--cores", 4, "--directory", folder]
    )


def plain_script(folder: Path, *arguments: str) -> Usage:
    return measure([sys.executable, ROOT / "benchmarks/plain.py", folder, *arguments])


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="logitflow-bench-") as folder:
        yield Path(folder)


def configure(folder: Path, config: dict[str, Any]) -> None:
    (folder / "config.yaml").write_text(yaml.safe_dump(config))


def write_ring(path: Path, rows: int, seed: int = 0) -> None:
    raw, y = ring(rows, seed)
    pl.DataFrame({"x1": raw[:, 0], "x2": raw[:, 1], "y": y.astype(int)}).write_csv(path)


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
