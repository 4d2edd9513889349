"""A rare class is predicted and counted, and a stated share that cannot be right is doubted."""

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import train_test_split

from fewlabel import AutoClassifier
from fewlabel.auto.lifting import learn_lifts, lifted
from fewlabel.auto.vote import below_peak, softmax


def clouds(seed, sizes, distance):
    """The last class lies apart from the others, on the first of eight columns."""
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.repeat(range(len(sizes)), sizes))
    X = rng.normal(size=(len(truth), 8))
    X[:, 0] += distance * (truth == len(sizes) - 1)
    X[:, 1] += 4 * (truth == 0) * (len(sizes) > 2)
    return X, truth


@pytest.mark.parametrize("sizes", [(970, 30), (490, 490, 20)])
@pytest.mark.parametrize("seed", range(3))
def test_a_rare_class_that_overlaps_is_predicted_and_counted(seed, sizes):
    X, truth = clouds(seed, sizes, 2.3)
    y = truth.copy()
    y[train_test_split(range(len(y)), train_size=0.8, stratify=y, random_state=seed)[0]] = -1
    model = AutoClassifier(random_state=0).fit(X, y)
    X, truth = clouds(seed + 10, 4 * np.array(sizes), 2.3)
    chances, rare = model.predict_proba(X), truth == len(sizes) - 1
    assert np.array_equal(model.predict(X), chances.argmax(axis=1))
    assert roc_auc_score(rare, chances[:, -1]) > 0.75
    assert f1_score(rare, model.predict(X) == len(sizes) - 1) > 0.1
    assert 0.4 < chances[:, -1].sum() / rare.sum() < 2.5


@pytest.mark.parametrize("seed", range(5))
def test_a_lift_takes_only_the_likeliest_rows_and_keeps_their_order(seed):
    logits = below_peak(np.random.default_rng(seed).normal([0, -4], [0, 1], (2000, 2)))
    before = softmax(logits)[:, 1]
    after = softmax(lifted(logits, learn_lifts(logits, np.array([0.975, 0.025]))))[:, 1]
    assert np.array_equal(np.flatnonzero(after > 0.5), np.sort(np.argsort(-before)[:30]))
    assert np.array_equal(after[after < 0.5], before[after < 0.5])
    assert np.array_equal(np.argsort(after), np.argsort(before))
    assert after[before < 0.5].max() < 0.51


def test_a_class_that_no_row_resembles_gets_none():
    logits = np.tile([0.0, -8.0], (1000, 1))
    assert not lifted(logits, learn_lifts(logits, np.array([0.98, 0.02]))).argmax(axis=1).any()


@pytest.mark.parametrize(("sizes", "wrong"), [((540, 60), 0.5), ((300, 300), 0.05)])
@pytest.mark.parametrize("seed", range(3))
def test_a_stated_share_that_the_rows_speak_against_is_doubted(seed, sizes, wrong):
    X, truth = clouds(seed, sizes, 4)
    y = np.full(len(truth), np.nan)
    for code in (0, 1):
        y[np.flatnonzero(truth == code)[:6]] = code
    for share in (wrong, truth.mean()):
        summary = AutoClassifier(class_shares={1: share}, random_state=0).fit(X, y).summary_
        assert summary.shares_in_doubt == (share == wrong)
