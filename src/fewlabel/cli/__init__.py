"""The command line: arguments, progress and messages."""

from fewlabel.cli.commands import app


def main() -> None:
    app(prog_name="fewlabel")
