"""Compiled loops, and the threads that they run on.

Kernels are serial and release the GIL. Sharing them out over a plain thread pool keeps numba's
threading runtime from clashing with those of BLAS and OpenMP.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, wraps
from threading import current_thread
from typing import Any

from joblib import cpu_count

from fewlabel.process import one_blas_thread

_THREAD_NAME = "fewlabel"
_LEAST_SHARED = 500


def kernel[Result](function: Callable[..., Result]) -> Callable[..., Result]:
    """Compile `function` with numba when it is first called, and cache it on disk."""

    @cache
    def compiled() -> Callable[..., Result]:
        from numba import njit

        options = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # A read-only install with no home folder has nowhere to cache.
            return njit(**options)(function)

    @wraps(function)
    def call(*arguments: Any) -> Result:
        return compiled()(*arguments)

    return call


@cache
def thread_count() -> int:
    """The usable cores, capped by OMP_NUM_THREADS, which joblib sets in its workers."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(cpu_count(), max(1, int(limit))) if limit.isdigit() else cpu_count()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), thread_name_prefix=_THREAD_NAME)


if hasattr(os, "register_at_fork"):  # A forked child inherits the pool without its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def in_threads[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on each item, in order. Inside `work`, BLAS and `in_threads` use one thread."""
    nested = current_thread().name.startswith(_THREAD_NAME)
    if len(items) == 1 or thread_count() == 1 or nested:
        return [work(item) for item in items]
    with one_blas_thread():
        return list(_pool().map(work, items))


def batches(count: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `range(count)`."""
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def even_batches(count: int, size: int) -> list[slice]:
    """Like `batches`, but alike in size, and so many that no thread is left idle at the end."""
    threads = thread_count()
    number = -(-count // (max(1, size) * threads)) * threads
    return batches(count, min(size, max(_LEAST_SHARED, -(-count // max(1, number)))))
