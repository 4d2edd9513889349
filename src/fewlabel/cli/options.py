"""The arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fewlabel.errors import check_choice
from fewlabel.run.methods import METHODS
from fewlabel.run.options import DEFAULTS


class Form(StrEnum):
    xlsx = "xlsx"
    csv = "csv"


def _text(explanation: str, name: str, *flags: str) -> Any:
    return Option(*flags, help=explanation, metavar=name)


Folder = Annotated[Path, Argument(help="The run folder that label wrote.", metavar="RUN")]
Out = Annotated[Path | None, _text("The run folder; by default, FILE.fewlabel.", "DIR")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Probabilities = Annotated[
    bool, Option("--probabilities", help="Add a column with each class's probability.")
]
Format = Annotated[Form, Option("--format", help="The sheet's format.")]
Scheduler = Annotated[
    str | None, _text("Share a folder's files out on this Dask cluster, or 'local'.", "ADDRESS")
]
Encoding = Annotated[str | None, _text("If not UTF-8, UTF-16 or Windows-1252.", "NAME")]
Sheet = Annotated[str | None, _text("The sheet of a workbook.", "NAME")]
_FILE = "A CSV, TSV, Excel, Parquet or JSON Lines file, or a folder of partitions or of pictures."


def _repeated(explanation: str, name: str) -> Any:
    return Annotated[list[str] | None, _text(f"{explanation} Repeatable.", name)]


def _switch(explanation: str) -> Any:
    return Annotated[bool | None, Option(help=explanation, show_default=False)]


_PLACE: dict[str, Any] = {
    "path": Annotated[Path, Argument(help=_FILE, metavar="FILE")],
    "target": Annotated[str, _text("The column with the labels.", "COLUMN")],
}
_OPTIONS: dict[str, Any] = {
    "method": Annotated[str | None, _text(f"One of {', '.join(METHODS)}.", "NAME")],
    "seed": Annotated[
        int | None, Option(help="The same seed gives the same result.", min=0, max=2**31 - 1)
    ],
    "encoding": Encoding,
    "sheet": Sheet,
    "unlabeled": _repeated("A label that means no label.", "VALUE"),
    "keep_case": _switch("Count Spam and SPAM as two classes."),
    "numeric_classes": _switch("The target's numbers are codes, not measurements."),
    "id": Annotated[str | None, _text("The column that identifies a row.", "COLUMN", "--id")],
    "edges": Annotated[Path | None, _text("Links between rows: two identifiers a line.", "FILE")],
    "ignore": _repeated("A column not to learn from.", "COLUMN"),
    "features": _repeated("Learn from these columns only.", "COLUMN"),
    "text_model": Annotated[
        str | None, _text("auto, a Hugging Face model, a folder, or none.", "NAME")
    ],
    "image_model": Annotated[str | None, _text("A Hugging Face model, a folder, or none.", "NAME")],
    "classes": Annotated[
        Path | None,
        _text("The classes: a name a line, or a table of name and description.", "FILE"),
    ],
    "share": _repeated("A class's known share of the rows, such as fraud=3%.", "CLASS=SHARE"),
    "forget": _repeated("Drop an option that the run has kept, such as ignore, or all.", "OPTION"),
}


@dataclass(frozen=True)
class Request:
    """A source, with the options that were given or forgotten."""

    path: Path
    target: str
    given: dict[str, Any]
    forget: list[str]

    @property
    def options(self) -> dict[str, Any]:
        names = [name.lstrip("-").replace("-", "_") for name in self.forget]
        for name in names:
            check_choice("--forget", name, [*DEFAULTS, "all"])
        return {k: v for k, v in DEFAULTS.items() if k in names or "all" in names} | self.given


def reads_source(*without: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command a source's arguments and options, in place of its first parameter."""
    named, options = inspect.Parameter.KEYWORD_ONLY, [n for n in _OPTIONS if n not in without]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(path: Path, target: str, **values: Any) -> None:
            given = {name: v for name in options if (v := values.pop(name)) not in (None, [])}
            command(Request(path, target, given, given.pop("forget", [])), **values)

        own = list(inspect.signature(command).parameters.values())[1:]
        parameters = [
            *(inspect.Parameter(name, named, annotation=kind) for name, kind in _PLACE.items()),
            *(each.replace(kind=named) for each in own),
            *(inspect.Parameter(n, named, default=None, annotation=_OPTIONS[n]) for n in options),
        ]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate
