"""The arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fewlabel.errors import InputError
from fewlabel.run.options import Source


class Form(StrEnum):
    xlsx = "xlsx"
    csv = "csv"


def _text(explanation: str, name: str, *flags: str) -> Any:
    return Option(*flags, help=explanation, metavar=name)


Run = Annotated[Path, Argument(help="The run folder that label wrote.", metavar="RUN")]
Out = Annotated[Path | None, _text("The run folder; by default, FILE.fewlabel.", "DIR")]
Seed = Annotated[int, Option(help="The same seed gives the same result.", min=0, max=2**31 - 1)]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Format = Annotated[Form, Option("--format", help="The sheet's format.")]
Scheduler = Annotated[
    str | None, _text("Share a folder's files out on this Dask cluster, or 'local'.", "ADDRESS")
]
Encoding = Annotated[str | None, _text("If not UTF-8, UTF-16 or Windows-1252.", "NAME")]
Sheet = Annotated[str | None, _text("The sheet of a workbook.", "NAME")]
_FILE = "A CSV, TSV, Excel, Parquet or JSON Lines file, or a folder of partitions."

_SOURCE: dict[str, Any] = {
    "path": Annotated[Path, Argument(help=_FILE, metavar="FILE")],
    "target": Annotated[str, _text("The column with the labels.", "COLUMN")],
    "encoding": Encoding,
    "sheet": Sheet,
    "unlabeled": Annotated[list[str], _text("A label that means no label. Repeatable.", "VALUE")],
    "keep_case": Annotated[bool, Option("--keep-case", help="Count Spam and SPAM as two classes.")],
    "numeric_classes": Annotated[
        bool, Option("--numeric-classes", help="The target's numbers are codes, not measurements.")
    ],
    "id": Annotated[str | None, _text("The column that identifies a row.", "COLUMN", "--id")],
    "edges": Annotated[Path | None, _text("Links between rows: two identifiers a line.", "FILE")],
    "ignore": Annotated[list[str], _text("A column not to learn from. Repeatable.", "COLUMN")],
    "features": Annotated[list[str], _text("Learn from these columns only. Repeatable.", "COLUMN")],
    "text_model": Annotated[str, _text("A Hugging Face model, a folder, or none.", "NAME")],
}


def reads_source(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each field of `Source`, in place of its first parameter."""
    named, empty = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.empty
    shared = [
        inspect.Parameter(
            field.name,
            named,
            default=getattr(Source, field.name, empty),
            annotation=_SOURCE[field.name],
        )
        for field in fields(Source)
    ]
    own = [each.replace(kind=named) for each in inspect.signature(command).parameters.values()][1:]

    @wraps(command)
    def run(**values: Any) -> None:
        command(Source(**{name: values.pop(name) for name in _SOURCE}), **values)

    parameters = [*shared[:2], *own, *shared[2:]]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def as_share(text: str) -> float:
    with suppress(ValueError):
        share = round(float(text.removesuffix("%")) / (100 if text.endswith("%") else 1), 12)
        if 0 < share < 1:
            return share
    raise InputError(f"--max-error is {text!r}. Write a share between 0 and 1, such as 0.05 or 5%.")
