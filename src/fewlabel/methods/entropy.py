"""Entropy regularization: the boundary should not cross where the rows are dense."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import log_softmax, softmax

from fewlabel.defaults import IMAGE_MODEL, TEXT_MODEL
from fewlabel.errors import check_number, warn_unconverged
from fewlabel.methods.common.shares import class_shares
from fewlabel.methods.common.tabular import ScaledClassifier
from fewlabel.numerics.linear import cross_entropy, fit_linear, fit_logistic
from fewlabel.numerics.matrix import Matrix
from fewlabel.targets.labels import Labels

_STAGES = (0.03, 0.1, 0.3, 1.0)
_SHARE_WEIGHT = 10.0


class EntropyRegularizedClassifier(ScaledClassifier):
    """Logistic regression that also wants to be sure of the unlabeled rows.

    After Grandvalet and Bengio (2005). With l labels, it minimizes

        ‖W‖²/(2C) + Σ_labeled cross-entropy + entropy_weight · l · mean_unlabeled entropy

    The weight rises in steps from the supervised fit. A penalty on the distance between the mean
    prediction and the class shares keeps the rows from all falling into one class.

    Parameters
    ----------
    entropy_weight : float
        0 gives multinomial logistic regression.
    C : float
    class_shares, scale
        As for `GraphClassifier`.
    max_unlabeled : int
        The fit uses a random sample of this many unlabeled rows. All rows are labeled.
    max_iter : int
        The most solver iterations in one step.
    text_model, image_model, features
        How a data frame is read; see `fewlabel.features.TableEncoder`.
    unlabeled : object
        The marker of unlabeled rows; see `SemiSupervisedClassifier`.
    random_state : int or None

    Attributes
    ----------
    linear_ : Linear
        The scores, on the scaled columns.
    n_iter_ : int
    """

    def __init__(
        self,
        entropy_weight: float = 0.3,
        *,
        C: float = 1.0,
        class_shares: Any = "auto",
        scale: bool | str = "auto",
        max_unlabeled: int = 20_000,
        max_iter: int = 1000,
        text_model: str | None = TEXT_MODEL,
        image_model: str | None = IMAGE_MODEL,
        features: Sequence[str] | None = None,
        unlabeled: Any = "auto",
        random_state: int | None = None,
    ) -> None:
        self.entropy_weight = entropy_weight
        self.C = C
        self.class_shares = class_shares
        self.scale = scale
        self.max_unlabeled = max_unlabeled
        self.max_iter = max_iter
        self.text_model = text_model
        self.image_model = image_model
        self.features = features
        self.unlabeled = unlabeled
        self.random_state = random_state

    def _fit(self, X: Matrix, labels: Labels) -> np.ndarray:
        check_number("entropy_weight", self.entropy_weight)
        check_number("C", self.C, strict=True)
        check_number("max_unlabeled", self.max_unlabeled, 1, whole=True)
        check_number("max_iter", self.max_iter, 1, whole=True)
        shares = class_shares(X, labels, self.class_shares)
        rows = labels.sample(self.max_unlabeled, np.random.default_rng(self.random_state))
        sample, known = X[rows], labels.take(rows)
        self.linear_ = fit_logistic(sample, known, self.C)
        if len(known.unlabeled) and self.entropy_weight:
            target = shares.expected(self.linear_(sample[known.unlabeled]))
            for stage in _STAGES:
                weight = stage * self.entropy_weight
                loss = partial(entropy_loss, labels=known, weight=weight, shares=target)
                self.linear_ = fit_linear(
                    sample, loss, self.C, self.linear_, max_iter=self.max_iter
                )
        if shares.firmness == np.inf:  # The penalty only brings the shares near.
            shifts = shares.offsets(self.linear_(sample[known.unlabeled]))
            self.linear_ = replace(self.linear_, intercepts=self.linear_.intercepts + shifts)
        if not self.linear_.converged:
            warn_unconverged("Entropy regularization", self.max_iter)
        self.n_iter_ = self.linear_.iterations
        return self._predict_proba(X)

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        return softmax(self.linear_(X), axis=1)


def entropy_loss(
    scores: np.ndarray, labels: Labels, weight: float, shares: np.ndarray | None
) -> tuple[float, np.ndarray]:
    """The loss without the ridge penalty, and its gradient in the scores."""
    gradient = np.empty_like(scores)
    supervised, gradient[labels.labeled] = cross_entropy(scores[labels.labeled], labels.one_hot)
    logs = log_softmax(np.ascontiguousarray(scores[labels.unlabeled].T), axis=0)
    p = np.exp(logs)
    slopes = -logs
    unsupervised = np.vdot(p, slopes) / p.shape[1]
    if shares is not None:
        ratios = shares / (p.mean(axis=1) + 1e-12)
        unsupervised += _SHARE_WEIGHT * shares @ np.log(ratios)
        slopes -= _SHARE_WEIGHT * ratios[:, None]
    slopes *= p
    slopes -= p * slopes.sum(axis=0)
    weight *= len(labels.labeled)
    gradient[labels.unlabeled] = slopes.T * (weight / p.shape[1])
    return supervised + weight * unsupervised, gradient
