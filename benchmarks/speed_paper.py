"""The speed of the bounds, the stumps and self-learning, beside their peers."""

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier
from sklearn.semi_supervised import SelfTrainingClassifier

from benchmarks.common import (
    book_set,
    comparison,
    error,
    parser,
    publish_comparisons,
    seconds,
    timed,
)
from fewlabel import SelfLearningClassifier, StumpBoostClassifier
from fewlabel.bounds import best_threshold
from fewlabel.model_selection import hide_labels
from fewlabel.numerics.threads import thread_count


def threshold():
    margins = np.random.default_rng(0).random(1_000_000)
    ours, sort = seconds(lambda: best_threshold(margins)), seconds(lambda: np.sort(margins))
    return comparison("Best threshold, 1,000,000 margins", "one `np.sort`", ours, sort)


def stumps(n_rows, n_columns):
    X, y = make_classification(n_rows + 20_000, n_columns, n_informative=20, random_state=0)
    peer = LGBMClassifier(max_depth=1, num_leaves=2, verbose=-1, n_jobs=thread_count())
    models = StumpBoostClassifier(), peer
    times = [seconds(lambda model=model: model.fit(X[:n_rows], y[:n_rows])) for model in models]
    errors = [1 - model.score(X[n_rows:], y[n_rows:]) for model in models]
    return comparison(f"100 stumps, {n_rows:,} × {n_columns}", "LightGBM, depth 1", *times, errors)


def self_learning(peer_threshold):
    X, truth = book_set("digit1")
    y = hide_labels(truth, 100, random_state=0)
    peer = SelfTrainingClassifier(AdaBoostClassifier(n_estimators=100), threshold=peer_threshold)
    model = SelfLearningClassifier(StumpBoostClassifier())
    ours = seconds(lambda: model.fit(X, y))
    theirs = timed(lambda: peer.fit(X, np.nan_to_num(y, nan=-1)))[0]
    errors = error(model.transduction_, truth, y), error(peer.predict(X), truth, y)
    name = f"`SelfTrainingClassifier` at {peer_threshold}, 100 AdaBoost stumps"
    return comparison("Boosted self-learning, digit1, 100 labels", name, ours, theirs, errors)


if __name__ == "__main__":
    write = parser(__doc__).parse_args().write
    rows = [threshold(), stumps(1500, 241), stumps(100_000, 50)]
    # AdaBoost's probabilities stay near a half, so at its default of 0.75 the peer adds few rows.
    rows += [self_learning(0.75), self_learning(0.6)]
    publish_comparisons("speed-paper", rows, write)
