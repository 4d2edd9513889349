"""The options that a run keeps from step to step. Importing this loads nothing heavy."""

import os
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from fewlabel.defaults import IMAGE_MODEL, TEXT_MODEL
from fewlabel.errors import InputError, check_number, listing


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
    image_model: str = IMAGE_MODEL
    share: Sequence[str] = ()
    classes: Path | Mapping[str, str] | None = None


DEFAULTS: dict[str, Any] = {field.name: field.default for field in fields(Source)[2:]}
FILES = "edges", "classes"
"""The options that may name a file, which a run keeps by its path from the folder."""
MODELS = "text_model", "image_model"


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options in plain types that can be stored. None stands for the default."""
    if isinstance((options := dict(options)).get("share"), Mapping):
        raise InputError("In Python, pass the shares as class_shares.")
    if "class_shares" in options:  # Python's name for it, as in the estimators.
        shares = options.pop("class_shares") or {}
        if not isinstance(shares, Mapping):
            raise InputError("class_shares must be a dict, such as {'fraud': 0.03}.")
        options["share"] = [f"{name}={share}" for name, share in shares.items()]
    if unknown := set(options) - set(DEFAULTS):
        names = ["class_shares" if name == "share" else name for name in DEFAULTS]
        raise InputError(
            f"There is no option {listing(unknown)}. The options are {listing(names, 20)}."
        )
    return {name: _checked(name, value) for name, value in options.items()}


def _checked(name: str, value: Any) -> Any:
    if name in MODELS:  # As for the estimators, None turns the model off.
        model = str(value or "none")
        is_folder = model not in ("none", TEXT_MODEL) and Path(model).is_dir()
        return str(Path(model).resolve()) if is_folder else model
    if value is None:
        return DEFAULTS[name]
    if name == "classes" and not isinstance(value, str | os.PathLike):
        from fewlabel.targets.listed import listed_classes

        return {_as_name(each): words for each, words in listed_classes(value).items()}
    if name == "seed":
        check_number("seed", value, 0, 2**31 - 1, whole=True)
        return int(value)
    if DEFAULTS[name] == ():  # One value may stand for a list.
        several = isinstance(value, Iterable) and not isinstance(value, str)
        return tuple(map(str, value if several else [value]))
    return bool(value) if DEFAULTS[name] is False else str(value)


def _as_name(name: Any) -> str:
    """As a column of booleans is read."""
    return str(name).lower() if isinstance(name, bool) else str(name)


def as_flags(
    options: Mapping[str, Any], quote: Callable[[Any], str] = lambda value: shlex.quote(str(value))
) -> str:
    """Options as a command line gives them."""
    words = []
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        values = value if isinstance(value, list | tuple) else [value]
        is_bare = value is True or isinstance(value, Mapping)
        words += [flag] if is_bare else [f"{flag} {quote(each)}" for each in values]
    return " ".join(words)


def as_share(text: str, option: str) -> float:
    with suppress(ValueError):
        share = round(float(text.removesuffix("%")) / (100 if text.endswith("%") else 1), 12)
        if 0 < share < 1:
            return share
    raise InputError(f"{option} is {text!r}. Write a share between 0 and 1, such as 0.05 or 5%.")


def default_folder(source: Path) -> Path:
    source = source if source.name not in ("", "..") else source.resolve()
    return source.with_name(f"{source.name if source.is_dir() else source.stem}.fewlabel")
