"""The command line: arguments, progress and messages."""

import gc

from fewlabel.cli.commands import app


def main() -> None:
    # Imports make a million objects that all stay alive. Searching them for garbage, as they come
    # and again at the exit, would take a fifth of a short command's time.
    gc.set_threshold(200_000)
    try:
        app(prog_name="fewlabel")
    finally:
        gc.freeze()
