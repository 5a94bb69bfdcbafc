import gc
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_limits

from helpers import sample
from logitflow import fit, predict_proba, runtime


def test_read_ahead_keeps_the_order_and_passes_errors_on():
    def items():
        yield from range(1, 50)
        raise KeyError("late")

    seen = []
    with pytest.raises(KeyError, match="late"):
        seen.extend(runtime.read_ahead(items()))
    assert seen == list(range(1, 50))


def test_an_abandoned_reader_waits_for_no_thread():
    started, released, finished = threading.Event(), threading.Event(), threading.Event()

    def items():
        yield 1
        started.set()
        released.wait(10)
        finished.set()
        yield 2

    reader = runtime.read_ahead(items())
    next(reader)
    started.wait()
    del reader
    gc.collect()
    assert not finished.is_set()
    released.set()


def test_read_ahead_works_while_the_pool_is_full():
    def total(_):
        return sum(runtime.read_ahead(iter(range(1, 20))))

    futures = [runtime._pool().submit(total, at) for at in range(2 * runtime.CORES)]
    assert {future.result() for future in futures} == {190}


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_fit_whatever_its_parent_held():
    X, y = sample(0, 200_000, 8)

    def work():
        predict_proba(fit(X, y, 1).theta, X)

    work()
    child = multiprocessing.get_context("fork").Process(target=work)
    with runtime.single_threaded_blas._lock:
        child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_blas_is_pinned_whichever_thread_set_its_limit_before():
    def threads_while_pinned():
        with runtime.single_threaded_blas:
            return {library.get_num_threads() for library in runtime.blas_libraries()}

    runtime.blas_libraries()
    with threadpool_limits(2), ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        assert [pool.submit(threads_while_pinned).result() for pool in (first, second)] == [{1}] * 2
        assert {library.get_num_threads() for library in runtime.blas_libraries()} == {2}
