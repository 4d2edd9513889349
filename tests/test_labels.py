import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import blobs

from fewlabel import GraphClassifier, StumpBoostClassifier, suggest
from fewlabel.errors import InputError
from fewlabel.model_selection import LabeledKFold, labeled_scorer
from fewlabel.targets.labels import as_vector, encode_labels, settle_marker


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
        ([["a"], [], ["b"]], ["a", "b"]),
        ([[3], [None], [5]], [3, 5]),
        (pd.Series([np.array([3]), None, {5}]), [3, 5]),
        (pl.Series([["a"], [], ["b"]]), ["a", "b"]),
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


@pytest.mark.parametrize("y", [[["a", "b"], ["b", "a"]], pl.Series([["a"], [], ["a", "b"]])])
def test_a_row_takes_one_label(y):
    with pytest.raises(InputError, match="a row takes one label"):
        read(y)


ROWS, _, CODES = blobs()
X, Y = pd.DataFrame(ROWS), pd.Series(CODES).map({0: "ant", 1: "bee", 2: "cat"})
USES = {
    "fit": lambda X, y: GraphClassifier().fit_predict(X, y),
    "score": lambda X, y: GraphClassifier().fit(ROWS, Y).score(X, y),
    "scorer": lambda X, y: labeled_scorer()(GraphClassifier().fit(X, Y.to_numpy()), X, y),
    "suggest": lambda X, y: suggest(X, y, 3, random_state=0),
    "folds": lambda X, y: next(LabeledKFold().split(X, y))[1],
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("blank", ["", " \t"])
def test_blank_text_is_no_class(use, blank):
    with pytest.raises(InputError, match=r"blank text.*unlabeled="):
        USES[use](X, Y.fillna(blank))


def test_blank_text_can_be_named_as_the_marker():
    assert read(np.array(["a", "", "b"]), "") == (["a", "b"], [0, -1, 1])


@pytest.mark.parametrize("use", USES)
def test_an_index_in_another_order_is_refused_and_an_unrelated_one_is_not(use):
    with pytest.raises(InputError, match=r"y\.loc\[X\.index\]"):
        USES[use](X, Y.sort_values())
    filtered = X.set_axis(np.random.default_rng(0).permutation(2 * len(X))[: len(X)])
    assert np.array_equal(USES[use](filtered, Y), USES[use](X, Y))


def test_weights_in_another_order_are_refused():
    with pytest.raises(InputError, match=r"sample_weight\.loc"):
        StumpBoostClassifier().fit(X, Y, sample_weight=X[0].sort_values())
