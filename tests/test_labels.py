import numpy as np
import pandas as pd
import polars as pl
import pytest

from fewlabel.labels import as_vector, encode_labels, settle_marker


def read(y, unlabeled="auto"):
    y = as_vector(y)
    labels = encode_labels(y, settle_marker(y, unlabeled))
    return labels.classes.tolist(), labels.codes.tolist()


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        ([3, -1, 5], [3, 5]),
        ([3, None, 5], [3, 5]),
        (np.array([-1, np.nan, 1]), [-1, 1]),
        (["a", -1, "b"], ["a", "b"]),
        (["NA", float("nan"), "None"], ["NA", "None"]),
        ([False, None, True], [False, True]),
        (pd.Series([2**60, None, 2**60 + 1], dtype="Int64"), [2**60, 2**60 + 1]),
        (pd.Series(["a", None, "b"], dtype="category"), ["a", "b"]),
        (pd.Series(["a", None, "b"], dtype="string"), ["a", "b"]),
        (pl.Series([3, None, 5]), [3, 5]),
        (pl.Series(["a", None, "b"], dtype=pl.Categorical), ["a", "b"]),
        (np.ma.array([3, 4, 5], mask=[False, True, False]), [3, 5]),
    ],
)
def test_the_middle_row_is_unlabeled(y, classes):
    assert read(y) == (classes, [0, -1, 1])


def test_the_user_can_name_the_marker():
    assert read(["a", "?", None, "b"], "?") == (["a", "b"], [0, -1, -1, 1])
    assert read([-1, 1], None) == ([-1, 1], [0, 1])
    assert read([-2, -1, 0], -1) == ([-2, 0], [0, -1, 1])


@pytest.mark.parametrize(
    "y", [[-1, 1, 1], [-2, -1, 0, 1], np.array(["a", -1, "b"]), np.array(["a", np.nan, "b"])]
)
def test_a_doubtful_marker_is_an_error(y):
    with pytest.raises(ValueError, match="unlabeled="):
        read(y)
