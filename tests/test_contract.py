"""What every estimator promises, on the inputs that other tools get wrong."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import blobs, error, estimator

import fewlabel
from fewlabel import StumpBoostClassifier
from fewlabel.model_selection import LabeledKFold
from fewlabel.run.methods import METHODS


@pytest.fixture(params=METHODS)
def model(request):
    return estimator(request.param)


def expected_failures(model):
    return {"check_classifiers_classes": "-1 is a class there"} if model.unlabeled else {}


@parametrize_with_checks(
    [StumpBoostClassifier(), *map(estimator, METHODS)], expected_failed_checks=expected_failures
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_labels_every_row_and_keeps_given_labels(model):
    X, truth, y = blobs()
    wrong = np.flatnonzero(np.isnan(y))[0]
    y[wrong] = (truth[wrong] + 1) % 3
    labeled = ~np.isnan(y)
    assert_array_equal(model.fit_predict(X, y), model.transduction_)
    assert_array_equal(model.transduction_[labeled], y[labeled])
    assert_allclose(model.label_distributions_.sum(axis=1), 1)
    assert error(model, truth, y) < 0.25


def test_new_rows_are_predicted_each_by_itself(model):
    X, _, y = blobs()
    new, truth, _ = blobs(seed=1)
    together = model.fit(X, y).predict_proba(new)
    assert np.mean(model.predict(new) == truth) > 0.95
    for rows in (np.flatnonzero(truth == 0), [7]):
        assert_allclose(model.predict_proba(new[rows]), together[rows], atol=1e-5)


def test_same_seed_and_pickled_copy_give_the_same_result(model):
    X, _, y = blobs()
    copy = pickle.loads(pickle.dumps(model.fit(X, y)))
    assert_array_equal(copy.predict_proba(X + 1), model.predict_proba(X + 1))
    assert_array_equal(model.fit(X, y).label_distributions_, copy.label_distributions_)


@pytest.mark.parametrize("as_frame", [False, True])
def test_a_saved_model_predicts_exactly_as_the_fitted_one(model, as_frame, tmp_path):
    (X, _, y), new = blobs(), blobs(seed=1)[0]
    if as_frame:
        X, new = (pl.DataFrame(each).with_columns(kind=each[:, 0] > 8) for each in (X, new))
    fewlabel.save(model.fit(X, y), tmp_path / "model")
    copy = fewlabel.load(tmp_path / "model")
    assert_array_equal(copy.predict_proba(new), model.predict_proba(new))
    assert_array_equal(copy.transduction_, model.transduction_)
    assert copy.get_params() == model.get_params()


def test_inputs_are_left_as_they_were(model):
    X, _, y = blobs()
    model.fit(X, y).predict(X)
    assert_array_equal(X, blobs()[0])
    assert_array_equal(y, blobs()[2])


@pytest.mark.parametrize("distance", [1e6, 1e30])
def test_a_far_row_gets_finite_probabilities(model, distance):
    X, _, y = blobs()
    probabilities = model.fit(X, y).predict_proba(np.full((1, 4), distance))
    assert probabilities.min() >= 0
    assert probabilities.sum() == pytest.approx(1)


def test_a_huge_column_does_not_drown_small_ones(model):
    X, truth, y = blobs(labels=8)
    if get_tags(model).input_tags.positive_only:
        pytest.skip("counts share one unit")
    noise = np.random.default_rng(1).uniform(1000, 9000, len(X))
    assert error(model.fit(np.column_stack([X / 20, noise]), y), truth, y) < 0.1


def test_a_rare_class_is_found_and_not_inflated(model):
    X, truth, y = blobs(sizes=(950, 50), labels=(38, 2))
    model.fit(X, y)
    assert np.mean(model.transduction_[truth == 1] == 1) > 0.7
    assert np.mean(model.transduction_ == 1) < 0.12


def test_wide_sparse_input_is_never_made_dense(model):
    rng = np.random.default_rng(0)
    truth = np.arange(2000) % 2
    words = np.hstack(
        [rng.integers(0, 12, (2000, 8)) + 12 * truth[:, None], rng.integers(0, 100_000, (2000, 8))]
    )
    X = sparse.csr_array(
        (np.ones(words.size), words.ravel(), np.arange(0, words.size + 1, 16)),
        shape=(2000, 100_000),
    )
    y = np.where(np.arange(2000) < 40, truth, np.nan)
    tracemalloc.start()
    model.fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 100_000 * 4 / 2
    assert error(model, truth, y) < 0.1


def test_many_rows_need_no_square_matrix(model):
    X, truth, y = blobs(sizes=(20_000, 20_000), labels=10)
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) ** 2 / 2
    assert error(model, truth, y) < 0.05


@pytest.mark.parametrize("blank", [None, np.nan, pd.NA])
def test_text_labels_come_back_as_text_in_the_order_of_classes(model, blank):
    X, truth, y = blobs()
    names = np.array(["pear", "apple", "fig"])
    model.fit(X, [blank if np.isnan(code) else str(names[int(code)]) for code in y])
    assert model.classes_.tolist() == ["apple", "fig", "pear"]
    assert np.mean(model.transduction_ == names[truth]) > 0.95
    assert np.mean(model.classes_[model.predict_proba(X).argmax(axis=1)] == names[truth]) > 0.95


def test_minus_one_is_a_class_only_beside_missing_values(model):
    X, truth, y = blobs(sizes=(50, 50))
    assert model.fit(X, 2 * y - 1).classes_.tolist() == [-1, 1]
    flipped = np.where(truth == 0, -1, np.nan)
    assert model.score(X, flipped) == np.mean(model.predict(X)[truth == 0] == -1)
    with pytest.raises(ValueError, match="unlabeled="):
        model.fit(X, 2 * truth - 1)
    assert model.fit(X, np.nan_to_num(y, nan=-1)).classes_.tolist() == [0, 1]


def test_score_and_cross_validation_use_labeled_rows_only(model):
    X, _, y = blobs(labels=6)
    assert cross_val_score(model, X, y, cv=LabeledKFold(3), error_score="raise").mean() > 0.9
    assert model.fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_with_categories_and_gaps_need_no_glue(model, library):
    _, truth, y = blobs()
    size = np.random.default_rng(0).uniform(1, 2, len(y)).tolist()
    columns = {
        "color": np.array(["red", "green", "blue"])[truth].tolist(),
        "size": [None, *size[1:]],
    }
    model.fit(library.DataFrame(columns), y)
    assert error(model, truth, y) < 0.05
    new = library.DataFrame({"size": [1.5, 1.5], "color": ["blue", "mauve"]})
    assert model.predict(new)[0] == 2


def test_a_clone_reads_a_frame_as_it_was_told_to(model):
    X, truth, y = blobs()
    notes = [f"a note on {chr(97 + row % 26)}{chr(97 + row // 26)} here" for row in range(len(y))]
    frame = pl.DataFrame({"size": X[:, 0], "leak": truth, "note": notes})
    settings = {"features": ["size", "note"], "text_model": None}
    model.set_params(**{name: settings[name] for name in settings if name in model.get_params()})
    uses = {name: c.use for name, c in clone(model).fit(frame, y).encoder_.columns_.items()}
    assert uses == {"size": "number", "note": "text (words)"}


def test_one_label_a_class(model):
    X, truth, y = blobs(sizes=(80, 80), labels=1)
    assert error(model.fit(X, y), truth, y) < 0.15


def test_every_row_labeled(model):
    X, truth, _ = blobs()
    assert_array_equal(model.fit(X, truth).transduction_, truth)
    assert model.score(X, truth) > 0.95


def test_identical_rows_and_constant_columns(model):
    truth = np.arange(300) % 3
    X = np.column_stack([np.eye(3)[truth] * 5, np.full(300, 7)])
    y = np.where(np.arange(300) < 6, truth, np.nan)
    assert error(model.fit(X, y), truth, y) == 0


def test_fewer_rows_than_neighbors(model):
    model.fit([[9, 1], [1, 9], [8, 1], [1, 8]], ["a", "b", None, None])
    assert model.transduction_.tolist() == ["a", "b", "a", "b"]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([None] * 4, "No row is labeled"),
        (["a", "a", None, None], "only one class"),
        ([0.5, 1.7, None, 2.2], "continuous"),
        (["a", 1, None, None], "mixes numbers and text"),
        (["a", "b", None], "inconsistent numbers"),
    ],
)
def test_unusable_labels_are_refused(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(np.eye(4), y)
