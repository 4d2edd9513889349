import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading
from support import blobs

from fewlabel import SelfLearningClassifier
from fewlabel.model_selection import LabeledKFold, hide_labels, labeled_scorer


@pytest.mark.parametrize("shuffle", [False, True])
def test_folds_test_each_label_once_and_train_on_the_rest(shuffle):
    X, _, y = blobs(labels=(9, 6, 1))
    folds = list(LabeledKFold(3, shuffle=shuffle, random_state=0).split(X, y))
    assert sorted(np.concatenate([test for _, test in folds])) == np.flatnonzero(y < 2).tolist()
    for train, test in folds:
        assert sorted([*train, *test]) == list(range(len(y)))
        assert np.bincount(y[test].astype(int)).tolist() == [3, 2]


def test_more_folds_than_labels_is_an_error():
    with pytest.raises(ValueError, match="Lower n_splits"):
        next(LabeledKFold(5).split(np.eye(5), [0, 0, 1, 1, None]))


def test_grid_search_on_text_labels_through_a_pipeline():
    X, truth, _ = blobs()
    names = np.array(["a", "b", "c"])[truth]
    search = GridSearchCV(
        make_pipeline(StandardScaler(), SelfLearningClassifier()),
        {"selflearningclassifier__threshold": ["bound", 0.9]},
        cv=LabeledKFold(3),
        scoring=labeled_scorer("f1_macro"),
        error_score="raise",
    ).fit(X, hide_labels(names, 24, random_state=0))
    assert search.best_score_ > 0.9
    assert np.mean(search.predict(X) == names) > 0.95


@pytest.mark.parametrize("model", [SelfLearningClassifier(), LabelSpreading()])
def test_the_scorer_skips_unlabeled_rows(model):
    X, _, y = blobs()
    y = np.nan_to_num(y, nan=-1).astype(int)
    model.fit(X, y)
    y[np.flatnonzero(y == 0)[0]] = 1
    expected = balanced_accuracy_score(y[y >= 0], model.predict(X)[y >= 0])
    assert labeled_scorer("balanced_accuracy")(model, X, y) == expected < 1


@pytest.mark.parametrize("seed", range(5))
def test_hide_labels_keeps_the_first_of_each_class_and_then_the_order(seed):
    truth = np.repeat([-1, 0, 7], [90, 8, 2])
    order = np.random.default_rng(seed).permutation(100).tolist()
    kept = [next(row for row in order if truth[row] == value) for value in (-1, 0, 7)]
    kept += [row for row in order if row not in kept][:7]
    y = hide_labels(truth, 10, random_state=seed)
    assert np.flatnonzero(~np.isnan(y)).tolist() == sorted(kept)
    assert (y[kept] == truth[kept]).all()


@pytest.mark.parametrize("count", [1, 5])
def test_hide_labels_needs_a_possible_count(count):
    with pytest.raises(ValueError, match="at least 2 and at most 4"):
        hide_labels([0, 0, 1, 1], count)
