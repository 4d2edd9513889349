"""Columns to numbers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewlabel.features.encoder import TableEncoder
    from fewlabel.features.parsing.pictures import pictures_in
    from fewlabel.features.strictness import lenient

__all__ = ["TableEncoder", "lenient", "pictures_in"]
_HOMES = {"TableEncoder": "encoder", "lenient": "strictness", "pictures_in": "parsing.pictures"}


def __getattr__(name: str) -> Any:
    """The encoder loads scikit-learn, which commands that only read cells can do without."""
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
