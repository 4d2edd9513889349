import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import MultinomialNB
from support import error

from fewlabel import GaussianEMClassifier, MultinomialEMClassifier
from fewlabel.model_selection import hide_labels
from fewlabel.numerics.gaussians import COVARIANCE_TYPES


def documents(seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 3, 600)
    counts = rng.multinomial(40, rng.dirichlet(np.ones(400), 3)[truth])
    return sparse.csr_array(counts), truth, hide_labels(truth, 9, random_state=seed)


def slow_gaussian_em(X, y, kind, weight, steps):
    """The lecture's formulas, without shrinkage. Gives the posteriors and log-likelihoods."""
    free = np.isnan(y)
    R, likelihoods = (y[:, None] == np.arange(3)).astype(float), []
    for _ in range(steps + 1):
        means = R.T @ X / R.sum(axis=0)[:, None]
        covariances = [np.cov(X.T, aweights=r, ddof=0) for r in R.T]
        covariances = {
            "tied": [np.average(covariances, axis=0, weights=R.sum(axis=0))] * 3,
            "spherical": [np.diag(c).mean() for c in covariances],
            "diagonal": [np.diag(c) for c in covariances],
            "full": covariances,
        }[kind]
        logs = [
            multivariate_normal(*pair).logpdf(X) for pair in zip(means, covariances, strict=True)
        ]
        joint = np.transpose(logs) + np.log(R.sum(axis=0) / R.sum())
        likelihoods.append(
            np.sum((R * joint)[~free]) + weight * logsumexp(joint[free], axis=1).sum()
        )
        R[free] = weight * softmax(joint[free], axis=1)
    return softmax(joint, axis=1), likelihoods[:-1]


@pytest.mark.parametrize("kind", COVARIANCE_TYPES)
def test_gaussian_em_equals_the_formulas(kind):
    X, truth = load_wine(return_X_y=True)
    X, y = X[:, :4], hide_labels(truth, 40, random_state=0)
    model = GaussianEMClassifier(
        kind, shrinkage=0, unlabeled_weight=0.5, class_shares=None, scale=False, tol=0, max_iter=4
    )
    with pytest.warns(ConvergenceWarning):
        model.fit(X, y)
    expected, likelihoods = slow_gaussian_em(X, y, kind, 0.5, 4)
    assert_allclose(model.predict_proba(X), expected, atol=1e-5)
    assert_allclose(np.diff(model.log_likelihoods_), np.diff(likelihoods), atol=1e-4)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", [*COVARIANCE_TYPES, "multinomial"])
def test_penalized_likelihood_never_falls(kind, seed):
    X, truth = load_wine(return_X_y=True)
    model = MultinomialEMClassifier() if kind == "multinomial" else GaussianEMClassifier(kind)
    model.set_params(class_shares=None, tol=1e-9, unlabeled_weight=1 / (seed + 1))
    steps = np.diff(model.fit(X, hide_labels(truth, 6, random_state=seed)).log_likelihoods_)
    assert len(steps) > 2
    assert steps.min() > -1e-7


def test_with_all_labels_they_are_lda_and_naive_bayes():
    X, truth = load_wine(return_X_y=True)
    lda = LinearDiscriminantAnalysis(solver="lsqr").fit(X, truth)
    ours = GaussianEMClassifier(shrinkage=0).fit(X, truth)
    assert_allclose(ours.predict_proba(X), lda.predict_proba(X), atol=1e-6)
    X, truth, _ = documents()
    expected = MultinomialNB().fit(X, truth).predict_proba(X)
    assert_allclose(MultinomialEMClassifier().fit(X, truth).predict_proba(X), expected, atol=1e-10)


def test_unlabeled_rows_help():
    wine, grapes = load_wine(return_X_y=True)
    for model, (X, truth, y) in [
        (MultinomialEMClassifier(), documents()),
        (GaussianEMClassifier(), (wine, grapes, hide_labels(grapes, 3, random_state=0))),
    ]:
        with_them = error(model.fit(X, y), truth, y)
        assert with_them < error(model.set_params(unlabeled_weight=0).fit(X, y), truth, y) / 2


def test_restarts_keep_the_likeliest_fit():
    X, truth = load_wine(return_X_y=True)
    gains = []
    for seed in range(5):
        y = hide_labels(truth, 6, random_state=seed)
        one, many = (
            GaussianEMClassifier("full", shrinkage=1, n_init=n, random_state=0).fit(X, y)
            for n in (1, 8)
        )
        gains.append(many.log_likelihoods_[-1] - one.log_likelihoods_[-1])
    assert min(gains) >= 0
    assert max(gains) > 1


def test_negative_counts_are_refused():
    with pytest.raises(ValueError, match="Pass counts"):
        MultinomialEMClassifier().fit([[1, -1], [2, 3]], [0, 1])
