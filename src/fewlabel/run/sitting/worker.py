"""One thread for all of a sitting's slow work, since a `Run` does one step at a time."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Thread
from typing import Any


class Worker(logging.Handler):
    """`activity` is what the work at hand last logged, or None if there is none.

    The thread ends with the process, whatever it is doing: a run folder survives that.
    """

    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self.activity: str | None = None
        self._tasks = SimpleQueue[tuple[Callable[[], Any], Future] | None]()
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    def submit[Result](self, task: Callable[[], Result]) -> Future[Result]:
        self._tasks.put((task, future := Future[Result]()))
        return future

    def stop(self) -> None:
        self._tasks.put(None)

    def emit(self, record: logging.LogRecord) -> None:
        self.activity = self.activity and record.getMessage()

    def _work(self) -> None:
        logger = logging.getLogger("fewlabel")
        logger.setLevel(min(logger.getEffectiveLevel(), logging.INFO))
        logger.addHandler(self)
        for task, future in iter(self._tasks.get, None):
            self.activity = "Working"
            try:
                future.set_result(task())
            except BaseException as error:  # polars panics with one that is no Exception.
                future.set_exception(error)
            self.activity = None
        logger.removeHandler(self)
