"""Columns to numbers."""

from fewlabel.features.encoder import TableEncoder

__all__ = ["TableEncoder"]
