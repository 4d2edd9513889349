"""What a fit shares with the rest of its process: global settings, and what a fork inherits."""

import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from threading import Lock

from threadpoolctl import ThreadpoolController

from fewlabel.errors import InputError


class _Process:
    def __init__(self, forked: bool = False, polars_lost: bool = False) -> None:
        self.forked, self.polars_lost = forked, polars_lost
        self.lock, self.callers, self.undo = Lock(), 0, ExitStack()


_process = _Process()
_polars_started = False


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def settings_kept() -> Iterator[None]:
    """Once the last thread has left, BLAS's limits and the warning filters are as they were.

    scikit-learn changes both for a moment and puts back what it found. Where threads overlap, what
    one of them found is another's change, which would stay for good.
    """
    process = _process
    with process.lock:
        if not process.callers:
            process.undo.enter_context(_blas().limit())
            process.undo.enter_context(warnings.catch_warnings())
        process.callers += 1
    try:
        with ExitStack() as stack:
            if process.forked:  # OpenMP would wait forever for the parent's threads.
                stack.enter_context(ThreadpoolController().limit(limits=1, user_api="openmp"))
            yield
    finally:
        with process.lock:
            process.callers -= 1
            if not process.callers:
                process.undo.close()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For many small products, where waking BLAS's threads costs more than it gains."""
    with settings_kept(), _blas().limit(limits=1):
        yield


def check_polars_works() -> None:
    if _process.polars_lost:
        raise InputError(
            "This process was forked from one that had used polars, so reading a data frame would "
            "hang. Start processes with multiprocessing.get_context('spawn')."
        )


def _before_fork() -> None:
    """Linux names a process's threads. Elsewhere, polars' are assumed to have started."""
    global _polars_started
    names = []
    for file in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):  # The thread has just ended.
            names.append(file.read_bytes())
    _polars_started = not names or any(n.startswith((b"polars-0", b"tokio")) for n in names)


def _after_fork() -> None:
    global _process
    _process = _Process(forked=True, polars_lost=_polars_started or _process.polars_lost)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
