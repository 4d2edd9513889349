"""Results go to standard output; progress, notes and errors go to standard error."""

import json
import logging
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from io import TextIOWrapper
from typing import Any

from typer import Exit, echo

from fewlabel.errors import PARTITIONS, InputError


@contextmanager
def perform(
    describe: Callable[[Any], Iterable[str]], as_json: bool = False
) -> Iterator[Callable[[Any], None]]:
    """Show a step's progress, and then its notes and result. A user's mistake becomes a message."""
    for stream in (sys.stdout, sys.stderr):  # A code page may lack a character of a class's name.
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    results: list[Any] = []
    try:
        with _progress(), warnings.catch_warnings(record=True) as caught:
            yield results.append
    except (InputError, OSError, MemoryError) as error:
        echo(f"Error: {printable(_explain(error))}", err=True)
        raise Exit(1) from None
    (result,) = results
    notes = [*getattr(result, "notes", []), *(str(warning.message) for warning in caught)]
    for note in dict.fromkeys(notes):
        echo(f"Note: {printable(note)}", err=True)
    lines = map(printable, describe(result))
    echo(json.dumps(result, indent=2, default=asdict) if as_json else "\n".join(lines))


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot drive the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"The table does not fit in memory. {PARTITIONS}"
    if isinstance(error, OSError):
        place = f" ({error.filename})" if error.filename else ""
        return (
            f"{error.strerror or error}{place}. Check the path, its permissions and the free "
            "space, and close any program that has the file open."
        )
    return str(error)


class _Progress(logging.Handler):
    """A warning gets a line of its own, since a spinner's text is soon gone."""

    def __init__(self, show: Callable[[str], None]) -> None:
        super().__init__()
        self.show = show

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.WARNING:
            self.show(printable(record.getMessage()))
        else:
            print(f"Note: {printable(record.getMessage())}", file=sys.stderr)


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
