"""Threads, progress and cancellation for long work.

Work is cut into pieces that depend on the data's shape alone, BLAS runs on one thread, and results
are combined in the pieces' order. So the bits of a result never depend on the number of threads.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ContextDecorator, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")
# Called often, with a line of news or None. It cancels the work by raising.
Callback = Callable[[str | None], None]

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_threads: ContextVar[int] = ContextVar("threads", default=CORES)
_callback: ContextVar[Callback | None] = ContextVar("callback", default=None)


@contextmanager
def running(threads: int = CORES, callback: Callback | None = None) -> Iterator[None]:
    """Within the block, use at most `threads` threads and report progress to `callback`."""
    tokens = _threads.set(max(1, min(threads, CORES))), _callback.set(callback)
    try:
        yield
    finally:
        _threads.reset(tokens[0])
        _callback.reset(tokens[1])


def tick(news: str | None = None) -> None:
    """Give the callback its chance to show progress or to cancel."""
    if callback := _callback.get():
        callback(news)


def slices(length: int, size: int) -> list[slice]:
    """Cut range(length) into the fewest near-equal slices of at most `size`."""
    count = max(1, -(-length // max(1, size)))
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CORES, thread_name_prefix="logitflow")


def parallel_map(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """[work(piece) for piece in pieces], shared between this thread and the pool."""
    if len(pieces) == 1:
        return [work(pieces[0])]
    results: list[Any] = [None] * len(pieces)
    waiting = iter(range(len(pieces)))

    def take_pieces() -> None:
        try:
            for index in waiting:
                tick()
                results[index] = work(pieces[index])
        finally:
            for _ in waiting:  # after an error, leave the other threads nothing to start
                pass

    helpers = [
        _pool().submit(copy_context().run, take_pieces)
        for _ in range(min(_threads.get(), len(pieces)) - 1)
    ]
    try:
        take_pieces()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
    return results


def read_ahead(items: Iterator[Result]) -> Iterator[Result]:
    """The same items, each fetched while the one before is in use.

    A caller may abandon this generator, and the collector then closes it on whatever thread it is
    running. So it owns no thread, and has nothing to join or wait for when it is closed.
    """
    item = next(items, None)
    while item is not None:
        coming, process = _pool().submit(next, items, None), os.getpid()
        yield item
        if os.getpid() != process:
            raise RuntimeError("a file that was being read cannot be read on in a forked process")
        item = next(items, None) if coming.cancel() else coming.result()


@cache
def blas_libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  SciPy brings a BLAS of its own, found only once loaded
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


def _set_threads(library: Any, threads: int) -> None:
    # threadpoolctl ignores every thread but the first to set OpenBLAS's limit, until it is told to
    # forget that one. The pin below is shared by all threads, so it leaves none of them in charge.
    forget = getattr(library, "clear_controlling_thread", lambda force: None)
    forget(force=True)
    library.set_num_threads(threads)
    forget(force=True)


class _SingleThreadedBlas(ContextDecorator):
    """The thread count is process-wide, so overlapping users share one counted pin."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._previous: list[int] = []

    def renew_lock(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._previous = [library.get_num_threads() for library in blas_libraries()]
                for library in blas_libraries():
                    _set_threads(library, 1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                for library, threads in zip(blas_libraries(), self._previous, strict=True):
                    _set_threads(library, threads)


single_threaded_blas = _SingleThreadedBlas()

# A forked child has none of its parent's threads, one of which may have held the lock.
os.register_at_fork(after_in_child=_pool.cache_clear)
os.register_at_fork(after_in_child=single_threaded_blas.renew_lock)
