"""Columns to numbers."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewlabel.features.encoder import TableEncoder

__all__ = ["TableEncoder"]


def __getattr__(name: str) -> Any:
    """The encoder loads scikit-learn, which commands that only read cells can do without."""
    if name == "TableEncoder":
        from fewlabel.features.encoder import TableEncoder

        return TableEncoder
    raise AttributeError(f"module 'fewlabel.features' has no attribute {name!r}")
