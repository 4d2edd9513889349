"""Results go to standard output; progress, notes and errors go to standard error."""

import json
import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from typing import Any

from typer import Exit, echo

from fewlabel.errors import InputError


@contextmanager
def working() -> Iterator[list[str]]:
    """Show a step's progress, then the notes put in the list; make a user's mistake a message."""
    notes: list[str] = []
    try:
        with _progress(), warnings.catch_warnings(record=True) as caught:
            yield notes
    except (InputError, OSError) as error:
        echo(f"Error: {printable(_explain(error))}", err=True)
        raise Exit(1) from None
    for note in dict.fromkeys([*notes, *(str(warning.message) for warning in caught)]):
        echo(f"Note: {printable(note)}", err=True)


def print_json(result: Any) -> None:
    echo(json.dumps(asdict(result), indent=2))


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot drive the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _explain(error: Exception) -> str:
    if isinstance(error, OSError):
        place = f" ({error.filename})" if error.filename else ""
        return (
            f"{error.strerror or error}{place}. Check the path, its permissions and the free "
            "space, and close any program that has the file open."
        )
    return str(error)


class _Progress(logging.Handler):
    def __init__(self, show: Callable[[str], None]) -> None:
        super().__init__()
        self.show = show

    def emit(self, record: logging.LogRecord) -> None:
        self.show(printable(record.getMessage()))


@contextmanager
def _progress() -> Iterator[None]:
    """The library's log, on a spinner in a terminal and line by line elsewhere."""
    from rich.console import Console
    from rich.text import Text

    console, logger = Console(stderr=True), logging.getLogger("fewlabel")
    with ExitStack() as stack:
        handler = _Progress(lambda line: echo(line, err=True))
        if console.is_terminal:
            status = stack.enter_context(console.status("Starting"))
            handler = _Progress(lambda line: status.update(Text(line)))
        stack.callback(logger.setLevel, logger.level)
        stack.callback(logger.removeHandler, handler)
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        yield
