"""A bound on the error of a majority vote, from 200 labels and with nothing assumed.

1. The voters are stumps, chosen without labels, under a uniform prior P.
2. The labeled rows give the weights Q, and a PAC-Bayes bound on the Gibbs risk.
3. Theorem 1 turns that into bounds on the vote, which we set beside the true risk.

The Gibbs bound holds for every Q and Theorem 1 for every threshold, so all the lines that this
prints are true together with probability 95% over the draw of the labeled rows.
"""

import numpy as np
from scipy.special import rel_entr, softmax
from sklearn.datasets import load_breast_cancer

from fewlabel import bounds


def vote_and_gibbs_bound(X, labeled, given):
    """The vote of each row, from −1 to 1, and the Gibbs bound. `given` holds ±1."""
    cuts = np.quantile(X, np.arange(1, 10) / 10, axis=0)
    stumps = np.where(X[:, None, :] > cuts, 1, -1).reshape(len(X), -1)
    voters = np.hstack([stumps, -stumps])
    prior = np.full(voters.shape[1], 1 / voters.shape[1])

    risks = np.mean(voters[labeled] != given[:, None], axis=0)
    weights = softmax(-0.25 * len(labeled) * risks)
    kl = rel_entr(weights, prior).sum()
    return voters @ weights, bounds.gibbs_risk_bound(weights @ risks, len(labeled), len(X), kl)


def bounds_and_truths(seed=0, n_labels=200):
    X, y = load_breast_cancer(return_X_y=True)
    signs = 2 * y - 1
    labeled, hidden = np.split(np.random.default_rng(seed).permutation(len(X)), [n_labels])
    votes, gibbs = vote_and_gibbs_bound(X, labeled, signs[labeled])

    margins, wrong = np.abs(votes[hidden]), np.sign(votes[hidden]) != signs[hidden]
    threshold = bounds.best_threshold(margins, gibbs)
    sure = margins > threshold
    return {
        "Gibbs risk": (gibbs, bounds.gibbs_risk(margins, wrong)),
        "Error of the vote": (bounds.risk_bound(margins, gibbs), wrong.mean()),
        f"Error on the surest {sure.mean():.0%}": (
            bounds.conditional_risk_bound(margins, gibbs, threshold),
            wrong[sure].mean(),
        ),
    }


if __name__ == "__main__":
    print(f"{'':26}bound   truth")
    for name, (bound, truth) in bounds_and_truths().items():
        print(f"{name:26}{bound:.3f}   {truth:.3f}")
