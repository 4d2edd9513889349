"""What the generative classifiers share: their parameters' meaning, restarts and predictions."""

from abc import abstractmethod
from typing import Any

import numpy as np

from fewlabel.errors import check_number, warn_unconverged
from fewlabel.methods.common.shares import class_shares
from fewlabel.methods.common.tabular import ScaledInput, TabularClassifier
from fewlabel.numerics.em import Family, run_em
from fewlabel.numerics.matrix import Matrix
from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import LOOSE


class GenerativeClassifier(TabularClassifier):
    """One density for each class, fitted to all rows by EM.

    Parameters
    ----------
    unlabeled_weight : float
        What an unlabeled row counts for, beside a labeled one. 0 is the supervised model.
    class_shares : "auto", None, list or dict
        As for `GraphClassifier`. With None, EM estimates the class priors freely, and the
        penalized log-likelihood never falls.
    n_init : int
        The number of starts. The first is the supervised model; the others resample the labeled
        rows. The likeliest result is kept.
    tol, max_iter
        EM stops when the log-likelihood of a row changes by less than `tol`, or warns.

    Attributes
    ----------
    mixture_ : Mixture
    log_likelihoods_ : list of float
        The penalized log-likelihood at each iteration, up to a constant.
    n_iter_ : int
    """

    unlabeled_weight: float
    class_shares: Any
    n_init: int
    tol: float
    max_iter: int
    random_state: int | None

    @abstractmethod
    def _family(self, X: Matrix) -> Family: ...

    def _fit(self, X: Matrix, labels: Labels) -> np.ndarray:
        check_number("unlabeled_weight", self.unlabeled_weight)
        check_number("n_init", self.n_init, 1, whole=True)
        check_number("tol", self.tol)
        check_number("max_iter", self.max_iter, 1, whole=True)
        family, scaled = self._family(X), isinstance(self, ScaledInput)
        shares = class_shares(X, labels, self.class_shares, LOOSE, scaled=scaled)
        rows = X[labels.labeled], labels.one_hot, X[labels.unlabeled]
        rng, n_labeled = np.random.default_rng(self.random_state), len(labels.labeled)
        one_each = np.unique(labels.given, return_index=True)[1]
        starts = [np.arange(n_labeled)]
        starts += [
            np.append(one_each, rng.integers(n_labeled, size=n_labeled))
            for _ in range(self.n_init - 1)
        ]
        settings: dict[str, Any] = {
            "weight": self.unlabeled_weight,
            "tol": self.tol,
            "max_iter": self.max_iter,
        }
        fits = (run_em(family, *rows, shares=shares, start=start, **settings) for start in starts)
        self.mixture_ = max(fits, key=lambda fit: fit.objectives[-1:])
        self.log_likelihoods_ = self.mixture_.objectives
        self.n_iter_ = max(1, len(self.log_likelihoods_))
        if not self.mixture_.converged:
            warn_unconverged("EM", self.max_iter)
        return self._predict_proba(X)

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        return self.mixture_(X)
