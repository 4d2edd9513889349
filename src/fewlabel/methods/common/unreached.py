"""Rows that no label reaches: they get a guess at low confidence, and the user is told."""

import warnings

import numpy as np

from fewlabel.errors import counted


def warn_unreached(unreached: np.ndarray, where: str) -> None:
    if unreached.any():
        warnings.warn(
            f"Some {where} have no labeled row. Their {counted(unreached.sum(), 'row')} can only "
            "be guessed at, with a low confidence. Label a few of them.",
            stacklevel=6,
        )
