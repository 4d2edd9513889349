"""The options that a run keeps from step to step. Importing this loads nothing heavy."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from fewlabel.defaults import TEXT_MODEL
from fewlabel.errors import InputError, listing


@dataclass(frozen=True)
class Source:
    """A file or a folder of partitions, its target column, and the user's options for them."""

    path: Path
    target: str
    method: str = "auto"
    seed: int = 0
    encoding: str | None = None
    sheet: str | None = None
    unlabeled: Sequence[str] = ()
    keep_case: bool = False
    numeric_classes: bool = False
    id: str | None = None
    edges: Path | None = None
    ignore: Sequence[str] = ()
    features: Sequence[str] = ()
    text_model: str = TEXT_MODEL


DEFAULTS: dict[str, Any] = {field.name: field.default for field in fields(Source)[2:]}


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options in the types of `Source`. One name may stand for a list, and None for the default."""
    if unknown := set(options) - set(DEFAULTS):
        raise InputError(
            f"There is no option {listing(unknown)}. The options are {listing(DEFAULTS, 20)}."
        )
    checked = {name: DEFAULTS[name] if value is None else value for name, value in options.items()}
    for name, value in checked.items():
        if DEFAULTS[name] == ():
            checked[name] = tuple(map(str, [value] if isinstance(value, str | int) else value))
    if "text_model" in options:  # As for the estimators, None turns the text model off.
        model = str(options["text_model"] or "none")
        checked["text_model"] = str(Path(model).resolve()) if Path(model).is_dir() else model
    return checked


def as_flags(options: Mapping[str, Any]) -> str:
    """Options as a command line gives them."""
    words = []
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        values = value if isinstance(value, list | tuple) else [value]
        words += [flag] if value is True else [word for v in values for word in (flag, str(v))]
    return shlex.join(words)


def default_folder(source: Path) -> Path:
    source = source if source.name not in ("", "..") else source.resolve()
    return source.with_name(f"{source.name if source.is_dir() else source.stem}.fewlabel")
