"""Results go to standard output; progress, notes and errors go to standard error."""

import json
import logging
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import cache
from io import TextIOWrapper
from typing import Any

from typer import Exit, echo

from fewlabel.errors import InputError, explain


@contextmanager
def perform(
    describe: Callable[[Any], Iterable[str]], as_json: bool = False
) -> Iterator[Callable[[Any], None]]:
    """Show a step's progress, and then its notes and result."""
    for stream in (sys.stdout, sys.stderr):  # A code page may lack a character of a class's name.
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    results: list[Any] = []
    with explained(), _progress(), warnings.catch_warnings(record=True) as caught:
        yield results.append
    (result,) = results
    notes = [*getattr(result, "notes", []), *(str(warning.message) for warning in caught)]
    for note in dict.fromkeys(notes):
        echo(f"Note: {printable(note)}", err=True)
    lines = map(printable, describe(result))
    echo(json.dumps(result, indent=2, default=asdict) if as_json else "\n".join(lines))


@contextmanager
def explained() -> Iterator[None]:
    """A user's mistake becomes a message."""
    try:
        yield
    except (InputError, OSError, MemoryError) as error:
        echo(f"Error: {printable(explain(error))}", err=True)
        raise Exit(1) from None


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot drive the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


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
            if record.exc_info:
                traceback.print_exception(*record.exc_info)


def show_warnings() -> None:
    """For a command that runs until it is stopped, and shows its progress elsewhere."""
    logger = logging.getLogger("fewlabel")
    logger.addHandler(_Progress(lambda _: None))
    say_once = cache(logger.warning)  # Each refit would warn of the same things again.
    warnings.showwarning = lambda message, *_, **__: say_once(str(message))


@contextmanager
def _spinner() -> Iterator[Callable[[str], None]]:
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Starting") as status:
        yield lambda line: status.update(Text(line))


@contextmanager
def _progress() -> Iterator[None]:
    """The library's log, on a spinner in a terminal and line by line elsewhere."""
    logger = logging.getLogger("fewlabel")
    with ExitStack() as stack:
        handler = _Progress(lambda line: echo(line, err=True))
        if sys.stderr.isatty():
            handler = _Progress(stack.enter_context(_spinner()))
        stack.callback(logger.setLevel, logger.level)
        stack.callback(logger.removeHandler, handler)
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        yield
