"""Rows that no label reaches: they get a guess at low confidence, and the user is told."""

import warnings

import numpy as np

_TRUST = 0.1


def doubted(guesses: np.ndarray) -> np.ndarray:
    """The same order of classes, with probabilities close to even."""
    return _TRUST * guesses + (1 - _TRUST) / guesses.shape[1]


def warn_unreached(unreached: np.ndarray, where: str) -> None:
    if unreached.any():
        warnings.warn(
            f"{unreached.sum():,} rows lie in {where} with no labeled row, so their labels are "
            "guesses with a low confidence. Label a few of them.",
            stacklevel=6,
        )
