"""Rows that no label reaches: they get a guess at low confidence, and the user is told."""

import warnings

import numpy as np


def warn_unreached(unreached: np.ndarray, where: str) -> None:
    if unreached.any():
        warnings.warn(
            f"{unreached.sum():,} rows lie in {where} with no labeled row, so their labels are "
            "guesses with a low confidence. Label a few of them.",
            stacklevel=6,
        )
