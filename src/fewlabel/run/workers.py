"""Where the work on a data set's pieces is done: here, or on a Dask cluster."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

from fewlabel.errors import InputError, MissingExtra

logger = logging.getLogger(__name__)

type Map = Callable[[Callable[..., Any], Sequence[tuple]], list[Any]]
"""Calls a function with each tuple of arguments, and gives the results in their order."""

WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "POLARS_MAX_THREADS": "1",
    # Dask's own setting has glibc hand back every freed array, at a page fault for each next one.
    "MALLOC_TRIM_THRESHOLD_": "200000000",
    "MALLOC_MMAP_THRESHOLD_": "30000000",
}
_SET_BY_DASK = "PYTHONHASHSEED", "__DASK_PARENT_PID"
_CONNECT_SECONDS, _WORKER_SECONDS = 5, 30


def here(work: Callable[..., Any], calls: Sequence[tuple]) -> list[Any]:
    results = []
    for done, arguments in enumerate(calls):
        _report(done, len(calls))
        results.append(work(*arguments))
    return results


@contextmanager
def workers(scheduler: str | None) -> Iterator[Map]:
    """`scheduler` is an address, "local" to start a cluster, or None to work in this process."""
    if scheduler is None:
        yield here
        return
    try:
        import distributed
    except ImportError as error:
        raise MissingExtra("--scheduler needs Dask", "dask") from error
    with ExitStack() as stack:
        client = _connect(distributed, scheduler, stack)

        def on_cluster(work: Callable[..., Any], calls: Sequence[tuple]) -> list[Any]:
            # A task whose worker dies is run again, so each must be safe to repeat.
            futures = [client.submit(work, *arguments, pure=False) for arguments in calls]
            places, results = {f.key: i for i, f in enumerate(futures)}, [None] * len(calls)
            try:
                for done, future in enumerate(distributed.as_completed(futures), 1):
                    results[places[future.key]] = future.result()
                    _report(done, len(calls))
            except distributed.KilledWorker as error:
                raise InputError(
                    "One partition killed several workers in turn. Give the workers more memory, "
                    "or use smaller partitions."
                ) from error
            except distributed.CancelledError as error:
                raise InputError(f"The scheduler at {scheduler} was lost. Run again.") from error
            finally:
                client.cancel(futures)
            return results

        yield on_cluster


def _connect(distributed: Any, scheduler: str, stack: ExitStack) -> Any:
    address = scheduler
    if scheduler == "local":
        from fewlabel.numerics.threads import thread_count

        settings = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
        # Dask sets these variables in this process whenever it starts or restarts a worker.
        before = {name: os.environ.get(name) for name in (*WORKER_ENVIRONMENT, *_SET_BY_DASK)}
        stack.callback(_set_environment, before)
        with import_module("dask").config.set(
            {"distributed.nanny.pre-spawn-environ": WORKER_ENVIRONMENT}
        ):
            cluster = distributed.LocalCluster(
                n_workers=thread_count(), silence_logs=logging.ERROR, **settings
            )
        address = stack.enter_context(cluster)
        _set_environment(before)
    try:
        client = stack.enter_context(distributed.Client(address, timeout=_CONNECT_SECONDS))
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Start one with `dask scheduler` and pass "
            "its address, such as tcp://127.0.0.1:8786, or pass --scheduler local."
        ) from error
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError as error:
        raise InputError(f"The scheduler has no workers. Run: dask worker {scheduler}") from error
    return client


def _set_environment(values: dict[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _report(done: int, count: int) -> None:
    if count > 1 and done % max(1, count // 10) == 0:
        logger.info("%d of %d partitions done", done, count)
