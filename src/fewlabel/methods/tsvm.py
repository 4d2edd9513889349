"""The transductive SVM: the labeling of the unlabeled rows that has the widest margin."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from fewlabel.defaults import IMAGE_MODEL, TEXT_MODEL
from fewlabel.errors import check_choice, check_number, warn_unconverged
from fewlabel.methods.common.shares import class_shares
from fewlabel.methods.common.tabular import ScaledClassifier
from fewlabel.numerics.linear import Linear, fit_linear
from fewlabel.numerics.matrix import Matrix, squared_norms
from fewlabel.numerics.switching import assign, switch_pairs
from fewlabel.process import one_blas_thread
from fewlabel.representation.kernel import learn_kernel_features
from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import LOOSE, Shares

_STAGES = 2.0 ** np.arange(-10, 1)
_ROUGH = 1e-4
_FEW_SWAPS = 0.0005
# A row on the margin gets odds of e⁴.
_SHARPNESS = 2.0
# Against shares from a few labels, the supervised scores count for more: a clear gap should win.
_TRUST = 5.0


class TransductiveSVM(ScaledClassifier):
    """The TSVM of Joachims (1999), switching many pairs at once (Sindhwani and Keerthi 2006).

    With l labeled and u unlabeled rows, it seeks the weights and the missing labels that minimize

        ½‖w‖² + C · (Σ_labeled loss + unlabeled_weight · (l/u) · Σ_unlabeled loss)

    where the loss is the squared hinge. It starts from the supervised SVM and doubles the weight
    of the unlabeled rows in steps. At each, it swaps the labels of pairs of rows while that lowers
    the objective, which holds the class shares. Several classes are each set against the rest,
    under one labeling. The probabilities rank the rows, but are not calibrated.

    Parameters
    ----------
    kernel : {"linear", "rbf"}
    C : float or None
        None is 10 over the mean squared length of the rows.
    unlabeled_weight : float
        0 gives the supervised SVM.
    gamma, n_landmarks
        For the RBF kernel, as for `ManifoldClassifier`.
    class_shares, scale
        As for `GraphClassifier`. With None, the supervised SVM's shares are held.
    max_unlabeled : int
        The fit uses a random sample of this many unlabeled rows. All rows are labeled.
    max_iter : int
        The most solver iterations in one fit, and the most rounds of swaps in one step.
    text_model, image_model, features
        How a data frame is read; see `fewlabel.features.TableEncoder`.
    unlabeled : object
        The marker of unlabeled rows; see `SemiSupervisedClassifier`.
    random_state : int or None

    Attributes
    ----------
    linear_ : Linear
        The scores, on the scaled columns or the kernel's features.
    objective_ : float
    n_iter_ : int
        The number of SVMs fitted.
    """

    def __init__(
        self,
        kernel: str = "linear",
        *,
        C: float | None = None,
        unlabeled_weight: float = 1.0,
        gamma: float | None = None,
        n_landmarks: int = 1000,
        class_shares: Any = "auto",
        scale: bool | str = "auto",
        max_unlabeled: int = 10_000,
        max_iter: int = 1000,
        text_model: str | None = TEXT_MODEL,
        image_model: str | None = IMAGE_MODEL,
        features: Sequence[str] | None = None,
        unlabeled: Any = "auto",
        random_state: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.unlabeled_weight = unlabeled_weight
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.class_shares = class_shares
        self.scale = scale
        self.max_unlabeled = max_unlabeled
        self.max_iter = max_iter
        self.text_model = text_model
        self.image_model = image_model
        self.features = features
        self.unlabeled = unlabeled
        self.random_state = random_state

    def decision_function(self, X: Any) -> np.ndarray:
        """Scores that are ±1 on the margin: one a row for two classes, otherwise one a class."""
        check_is_fitted(self)
        scores = self._scores(self._read(X))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    linear_: Linear

    def _fit(self, X: Matrix, labels: Labels) -> np.ndarray:
        check_choice("kernel", self.kernel, ("linear", "rbf"))
        check_number("C", 1 if self.C is None else self.C, strict=True)
        check_number("unlabeled_weight", self.unlabeled_weight)
        check_number("max_unlabeled", self.max_unlabeled, 1, whole=True)
        check_number("max_iter", self.max_iter, 1, whole=True)
        rng = np.random.default_rng(self.random_state)
        rows = labels.sample(self.max_unlabeled, rng)
        sample, self.features_ = X[rows], None
        if self.kernel == "rbf":
            self.features_ = learn_kernel_features(sample, self.gamma, self.n_landmarks, rng)
            sample = self.features_(sample)
        self.C_ = self.C or 10 / (squared_norms(sample).mean() or 1)
        shares, known = class_shares(X, labels, self.class_shares, LOOSE), labels.take(rows)
        with one_blas_thread():
            self._anneal(sample, known, shares)
        if shares.firmness == np.inf:  # The plane need not agree with all of its own labels.
            shifts = shares.offsets(_TRUST * _per_class(self.linear_(sample)[known.unlabeled]))
            intercepts = self.linear_.intercepts
            self.linear_ = replace(
                self.linear_, intercepts=intercepts + shifts[-len(intercepts) :] / _TRUST
            )
        return self._predict_proba(X)

    def _anneal(self, X: Matrix, labels: Labels, shares: Shares) -> None:
        n_classes, free = len(labels.classes), labels.unlabeled
        self.linear_, self.n_iter_ = Linear.zeros(X.shape[1], 1 if n_classes == 2 else n_classes), 0
        self._refit(X[labels.labeled], labels.given, np.ones(len(labels.labeled)), 1e-10)
        settled = True
        if len(free) and self.unlabeled_weight:
            scores = _per_class(self.linear_(X)[free])
            target = shares.expected(_TRUST * scores)
            if target is None:
                target = np.bincount(scores.argmax(axis=1), minlength=n_classes) / len(free)
            codes, weights = labels.codes.copy(), np.ones(len(labels.codes))
            codes[free] = assign(_costs(scores), target)
            for stage, tol in [*((each, _ROUGH) for each in _STAGES), (1, 1e-8)]:
                weights[free] = stage * self.unlabeled_weight * len(labels.labeled) / len(free)
                settled = self._settle(X, codes, weights, free, tol)
        if not (settled and self.linear_.converged):
            warn_unconverged("The transductive SVM", self.max_iter)

    def _settle(
        self, X: Matrix, codes: np.ndarray, weights: np.ndarray, free: np.ndarray, tol: float
    ) -> bool:
        """Refit and swap in turn. Gives whether the swaps came to an end in time."""
        for _ in range(self.max_iter):
            guesses = codes[free]
            scores = _per_class(self._refit(X, codes, weights, tol)[free])
            swaps = switch_pairs(_costs(scores), guesses)
            codes[free] = guesses
            # The last few swaps of a rough stage are left to the next one.
            if swaps <= (_FEW_SWAPS * len(free) if tol == _ROUGH else 0):
                return True
        return False

    def _refit(self, X: Matrix, codes: np.ndarray, weights: np.ndarray, tol: float) -> np.ndarray:
        width = len(self.linear_.intercepts)
        columns = codes - (len(self.classes_) - width)  # The first of two classes has no score.
        rows = np.flatnonzero(columns >= 0)
        loss = partial(squared_hinge, own=(rows, columns[rows]), weights=weights[:, None])
        self.linear_ = fit_linear(
            X, loss, self.C_, self.linear_, tol, self.max_iter, rough=tol == _ROUGH
        )
        self.n_iter_ += 1
        scores = self.linear_(X)
        self.objective_ = (
            np.sum(self.linear_.coefficients**2) / 2 + self.C_ * loss(scores.copy())[0]
        )
        return scores

    def _scores(self, X: Matrix) -> np.ndarray:
        if self.features_ is None:
            return self.linear_(X)
        return self.features_.scores(X, self.linear_.coefficients) + self.linear_.intercepts

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        return softmax(_SHARPNESS * _per_class(self._scores(X)), axis=1)


def squared_hinge(
    scores: np.ndarray, own: tuple[np.ndarray, np.ndarray], weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The scores at `own` should be at least 1, and all others at most −1."""
    scores[own] *= -1
    scores += 1
    shortfalls = scores.clip(0, np.inf, out=scores)
    slopes = (2 * weights).astype(scores.dtype) * shortfalls
    loss = float(np.vdot(slopes, shortfalls)) / 2
    slopes[own] *= -1
    return loss, slopes


def _per_class(scores: np.ndarray) -> np.ndarray:
    return np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores


def _costs(scores: np.ndarray) -> np.ndarray:
    """The loss that a row adds by being in each class, instead of outside it."""
    return (1 - scores).clip(0, np.inf) ** 2 - (1 + scores).clip(0, np.inf) ** 2
