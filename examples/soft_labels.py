"""Soft labels from a model teach that model nothing. Hard labels do.

A model's own probabilities are already the best fit to themselves, so their gradient is zero and
refitting gives the same model. The same holds for a regression model's own predictions.
"""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

from fewlabel import SelfLearningClassifier
from fewlabel.model_selection import hide_labels


def errors():
    X, truth = load_digits(return_X_y=True)
    X, y = X / 16, hide_labels(truth, 100, random_state=0)
    hidden = np.isnan(y)
    learner = LogisticRegression(alpha=0.1, tol=1e-6, max_iter=1000)
    probabilities = learner.fit(X[~hidden], y[~hidden]).predict_proba(X)

    # A soft label is a copy of the row in each class, weighed by that class's probability.
    targets = np.where(hidden[:, None], probabilities, y[:, None] == np.arange(10))
    soft = learner.fit(X.repeat(10, axis=0), np.tile(range(10), len(X)), targets.ravel()).predict(X)
    hard = SelfLearningClassifier(learner).fit_predict(X, y)
    labelings = {
        "Labels alone": probabilities.argmax(axis=1),
        "Soft labels": soft,
        "Hard labels": hard,
    }
    return {name: np.mean((labels != truth)[hidden]) for name, labels in labelings.items()}


if __name__ == "__main__":
    for name, error in errors().items():
        print(f"{name:14}{error:.1%}")
