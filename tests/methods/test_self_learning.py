import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.svm import SVC
from support import blobs, error, example

from fewlabel import SelfLearningClassifier, StumpBoostClassifier, bounds
from fewlabel.model_selection import hide_labels


class Recorder(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        self.seen_ = X, y, sample_weight
        return super().fit(X, y, sample_weight)


@pytest.fixture
def table():
    X, truth = make_classification(300, 8, n_informative=5, random_state=1)
    return X, truth, hide_labels(truth, 30, random_state=0)


def test_equals_figure_1_written_out(table):
    X, _, y = table
    current, weights, thresholds = y.copy(), np.where(np.isnan(y), 0.0, 1.0), []
    while True:
        known = ~np.isnan(current)
        twin = LogisticRegression().fit(X[known], current[known], weights[known])
        if known.all():
            break
        margins = np.abs(2 * twin.predict_proba(X)[:, 1] - 1)
        thresholds.append(bounds.best_threshold(margins[~known], 0.5))
        added = ~known & (margins >= thresholds[-1])
        current[added] = twin.predict(X[added])
        pseudo = np.isnan(y) & ~np.isnan(current)
        weights[pseudo] = 30 / pseudo.sum()
    model = SelfLearningClassifier(LogisticRegression()).fit(X, y)
    assert_allclose([r.threshold for r in model.rounds_[:-1]], thresholds)
    assert_allclose(model.predict_proba(X), twin.predict_proba(X))


def test_a_fixed_threshold_equals_scikit_learn(table):
    X, _, y = table
    ours = SelfLearningClassifier(LogisticRegression(), 0.8, weighting="uniform").fit(X, y)
    peer = SelfTrainingClassifier(LogisticRegression(), threshold=0.9, max_iter=None)
    peer.fit(X, np.nan_to_num(y, nan=-1))
    assert_array_equal(ours.labeled_round_, peer.labeled_iter_)
    assert_allclose(ours.predict_proba(X), peer.predict_proba(X))


def test_rounds_record_the_rows_that_the_bound_was_for(table):
    X, _, y = table
    model = SelfLearningClassifier(StumpBoostClassifier()).fit(X, y)
    labeled = ~np.isnan(y)
    assert sum(r.added for r in model.rounds_) == 270
    for number, record in enumerate(model.rounds_[:-1], 1):
        margins = record.margins[model.labeled_round_ >= number]
        assert record.added == np.sum(margins > record.threshold)
        expected = bounds.conditional_risk_bound(margins, 0.5, record.threshold)
        assert record.bound == pytest.approx(expected)
    stumps = model.estimator_.stumps_[0]
    votes = (X[labeled][:, stumps.columns] > stumps.thresholds) == (stumps.weights > 0)
    risk = np.average(np.mean(votes != y[labeled, None], axis=0), weights=np.abs(stumps.weights))
    assert model.rounds_[-1].labeled_gibbs_risk == pytest.approx(risk)
    assert_allclose(model.margins(X), model.estimator_.margins(X), atol=1e-12)


def test_each_class_gets_the_threshold_that_a_solver_finds():
    X, truth = make_classification(90, 6, n_informative=4, n_classes=3, random_state=0)
    y = hide_labels(truth, 15, random_state=0)
    first = SelfLearningClassifier(LogisticRegression()).fit(X, y).rounds_[0]
    for code in range(3):
        votes = np.sort(first.margins[np.isnan(y) & (first.predictions == code)])
        budget = votes @ (1 - votes)
        risks = [
            -linprog(-np.ones(len(top)), [top], [budget], bounds=(0, 1)).fun / len(top)
            for top in (votes[start:] for start in range(len(votes)))
        ]
        assert np.sum(votes < first.threshold[code]) == np.argmin(risks)


@pytest.mark.parametrize("weighting", ["paper", "confidence", "uniform"])
def test_sample_weights_follow_their_rows(table, weighting):
    X, _, y = table
    given = np.linspace(0, 2, len(X))
    model = SelfLearningClassifier(make_pipeline(Recorder()), weighting=weighting)
    seen, _, weights = model.fit(X, y, sample_weight=given).estimator_[-1].seen_
    rounds = model.labeled_round_[1:]
    assert_array_equal(seen, X[1:])
    factors = weights / given[1:]
    assert_allclose(factors[rounds == 0], 1)
    if weighting == "paper":
        assert weights[rounds > 0].sum() == pytest.approx(weights[rounds == 0].sum())
    expected = {
        "paper": factors[rounds > 0][0],
        "confidence": model.rounds_[0].margins[1:][rounds == 1],
    }
    assert_allclose(factors[rounds == 1], expected.get(weighting, 1))


def test_a_frame_with_text_reaches_the_pipeline():
    frame = pd.DataFrame(
        {"text": ["cheap pills", "team meeting", "pills now", "meeting notes"] * 5}
    )
    frame.index += 100
    words = ColumnTransformer([("words", TfidfVectorizer(), "text")])
    model = SelfLearningClassifier(make_pipeline(words, LogisticRegression()))
    assert model.fit_predict(frame, ["spam", "ham"] + [None] * 18).tolist() == ["spam", "ham"] * 10


def test_models_without_probabilities_or_weights():
    X, truth, y = blobs()
    assert error(SelfLearningClassifier(SVC()).fit(X, y), truth, y) < 0.03
    neighbors = SelfLearningClassifier(KNeighborsClassifier(3))
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        assert error(neighbors.fit(X, y), truth, y) < 0.03
    with pytest.raises(ValueError, match="takes no sample_weight"):
        neighbors.fit(X, y, sample_weight=np.arange(len(X)) + 1)


def test_the_seed_reaches_the_wrapped_model(table):
    X, _, y = table
    model = SelfLearningClassifier(make_pipeline(ExtraTreesClassifier(5)), random_state=3)
    assert_array_equal(model.fit(X, y).label_distributions_, model.fit(X, y).label_distributions_)
    assert model.estimator[-1].random_state is None


def test_stopping_early_is_said(table):
    X, _, y = table
    with pytest.warns(ConvergenceWarning, match="max_rounds"):
        model = SelfLearningClassifier(max_rounds=1).fit(X, y)
    assert model.labeled_round_.max() == 1


def test_boosted_stumps_gain_from_self_learning_on_digits():
    X, truth = load_digits(return_X_y=True)
    draws = [hide_labels(truth, 100, random_state=seed) for seed in range(3)]
    supervised, ours = (
        np.mean([error(model.fit(X, y), truth, y) for y in draws])
        for model in (StumpBoostClassifier(), SelfLearningClassifier(StumpBoostClassifier()))
    )
    assert ours < 0.95 * supervised


def many_weak_columns(seed, sizes=(300, 300), distance=3.0, width=100):
    rng, truth = np.random.default_rng(seed), np.repeat([0, 1], sizes)
    return rng.normal(size=(len(truth), width)) + truth[:, None] * distance / width**0.5, truth


def test_the_default_beats_its_first_vote_and_the_boosted_stumps():
    errors = []
    for seed in range(4):
        X, truth = many_weak_columns(seed)
        y = hide_labels(truth, 20, random_state=seed)
        ours = SelfLearningClassifier().fit(X, y)
        boosted = SelfLearningClassifier(StumpBoostClassifier()).fit(X, y)
        alone = np.mean((ours.rounds_[0].predictions != truth)[np.isnan(y)])
        errors.append([error(ours, truth, y), alone, error(boosted, truth, y)])
    ours, alone, boosted = np.mean(errors, axis=0)
    assert ours < 0.9 * alone < 0.9 * boosted


@pytest.mark.parametrize(("seed", "each"), [(0, 3), (1, 4), (2, 4), (3, 6), (4, 10)])
def test_a_few_labels_of_each_class_do_not_inflate_a_rare_one(seed, each):
    X, truth = many_weak_columns(seed, (380, 20), distance=7, width=10)
    y = truth.astype(float)
    y[each:-each] = np.nan
    assert 15 <= SelfLearningClassifier().fit_predict(X, y).sum() <= 30


def test_given_shares_are_held_by_the_default_and_refused_for_others():
    X, truth = many_weak_columns(0)
    y = hide_labels(truth, 60, random_state=0)
    model = SelfLearningClassifier(class_shares={0: 0.8, 1: 0.2}).fit(X, y)
    assert model.transduction_[np.isnan(y)].mean() == pytest.approx(0.2, abs=0.03)
    with pytest.raises(ValueError, match="class_shares"):
        model.set_params(estimator=LogisticRegression()).fit(X, y)


def test_rows_and_classes_with_no_weight_are_as_if_absent():
    X, truth, y = blobs(labels=5)
    kept = truth != 1
    weighted = SelfLearningClassifier().fit(X, y, sample_weight=kept)
    assert_array_equal(
        weighted.predict(X), SelfLearningClassifier().fit(X[kept], y[kept]).predict(X)
    )
    assert not weighted.predict_proba(X)[:, 1].any()


def test_the_default_learns_from_gaps_and_predicts_its_rows_as_it_labeled_them():
    X, truth = many_weak_columns(0, distance=0, width=3)
    X[truth == 1, 0] = np.nan
    y = hide_labels(truth, 20, random_state=0)
    model, hidden = SelfLearningClassifier().fit(X, y), np.isnan(y)
    assert error(model, truth, y) < 0.01
    assert_allclose(model.predict_proba(X[hidden]), model.label_distributions_[hidden])


def test_soft_labels_teach_nothing_and_hard_ones_do():
    alone, soft, hard = example("soft_labels")["errors"]().values()
    assert soft == pytest.approx(alone, abs=0.002)
    assert hard < alone - 0.01
