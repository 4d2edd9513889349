"""The class shares that a method is held to: the user's, or what the labels and the rows suggest.

People label a few rows of each class, so the labels' counts may say little about the table. A quick
kernel model gives a second estimate from the unlabeled rows, and the two are blended.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import entr, expit, rel_entr
from sklearn.impute import SimpleImputer

from fewlabel.graph.filters import LANES, Filter, series_of
from fewlabel.numerics.em import posteriors
from fewlabel.numerics.matrix import Matrix, dense, sample_rows, squared_distances, unit_rows
from fewlabel.representation.scaling import is_wide_sparse, learn_scaling
from fewlabel.targets.labels import Labels
from fewlabel.targets.shares import Shares, estimate_shares, stated_shares, with_stated

_LABELED, _UNLABELED = 300, 1000
_RIDGE = 0.1
_EM_STEPS = 15
_DIFFUSION_TIME = 20
# Weights of `Finding.signs` in the log odds of trust, as benchmarks/shares.py fits them.
TRUST = np.array([2.54, 5.1, -1.32, 0.1, 0.54, 0.83])


@dataclass(frozen=True)
class Finding:
    """The shares by the labels' counts and by the unlabeled rows, and signs of which to trust."""

    counted: np.ndarray
    found: np.ndarray
    signs: np.ndarray

    def shares(self, weights: np.ndarray = TRUST) -> np.ndarray:
        trust = expit(self.signs @ weights)
        blend = ((1 - trust) * np.sqrt(self.counted) + trust * np.sqrt(self.found)) ** 2
        return blend / blend.sum()


@dataclass(frozen=True)
class _Step:
    shares: np.ndarray
    separation: float
    """The squared gap between the classes' scores, over their noise."""


def class_shares(
    X: Matrix, labels: Labels, given: Any, firmness: float = 5.0, *, scaled: bool = True
) -> Shares:
    """Shares from the evidence ("auto"), from the user (held exactly), or not held (None)."""
    stated, values = stated_shares(labels, given), estimate_shares(labels.counts)
    seen = labels.counts > 0
    if given is not None and np.isnan(stated[seen]).sum() > 1 and len(labels.unlabeled):
        values[seen] = values[seen].sum() * examine(X, labels, scaled).shares()
    if np.isnan(stated).all():
        return Shares(values, 0 if given is None else firmness)
    return Shares(with_stated(values, stated), np.inf)


def node_positions(W: Matrix) -> np.ndarray:
    """Columns for a graph: noise that has spread along the links, so that near nodes are alike."""
    noise = np.random.default_rng(0).standard_normal((W.shape[0], LANES), np.float32)
    heat = series_of(lambda roughness: np.exp(-_DIFFUSION_TIME * roughness), 1e-3)
    return unit_rows(Filter(W)(heat, noise).astype(float))


def examine(X: Matrix, labels: Labels, scaled: bool = True) -> Finding:
    """What a sample of the rows says about the classes that have a label."""
    known = np.sort(labels.sample_labeled(_LABELED, np.random.default_rng(0)))
    X = X[np.append(known, sample_rows(labels.unlabeled, _UNLABELED))]
    if not scaled:
        if is_wide_sparse(X):
            X.data = np.nan_to_num(X.data)
        else:
            X = SimpleImputer(add_indicator=True, keep_empty_features=True).fit_transform(dense(X))
        X = learn_scaling(X)(X)
    counts = labels.counts[labels.counts > 0]
    one_hot = np.eye(len(labels.classes))[labels.codes[known]][:, labels.counts > 0]
    counted, seen, n_classes = estimate_shares(counts), counts / counts.sum(), len(counts)
    first, *_, last = _unmix(_scores(X, one_hot), one_hot, counted)
    # Chance leaves this about 1 for a random sample of equal classes. A quota makes it 0.
    inequality = 2 * counts.sum() * rel_entr(seen, 1 / n_classes).sum() / (n_classes - 1)
    skew = (entr(seen).sum() - entr(last.shares).sum()) / np.log(n_classes)
    # EM drifts where the scores say little. Real evidence shows in its first step already.
    moved = rel_entr(first.shares, counted).sum()
    logs = np.log([n_classes, inequality + 0.1, moved + 0.001, first.separation + 0.01])
    return Finding(counted, last.shares, np.array([1, skew, *logs]))


def _scores(X: Matrix, one_hot: np.ndarray) -> np.ndarray:
    """Kernel ridge scores, classes by rows. The labeled rows come first, and each is held out."""
    n_labeled, counts = len(one_hot), one_hot.sum(axis=0)
    distances = squared_distances(X, X[:n_labeled])
    kernel = np.exp(-distances / (2 * np.median(distances[n_labeled::5]) or 1))
    ridges = _RIDGE * one_hot @ counts / counts.mean()  # Every class counts the same.
    inverse = np.linalg.inv(kernel[:n_labeled] + np.diag(ridges))
    targets = one_hot - 1 / len(counts)
    weights = targets.T @ inverse
    return np.hstack([targets.T - weights / np.diag(inverse), weights @ kernel[n_labeled:].T])


def _unmix(scores: np.ndarray, one_hot: np.ndarray, shares: np.ndarray) -> Iterator[_Step]:
    """The steps of EM toward the shares among the unlabeled rows.

    A row's scores are taken to be a base, plus a gap in its own class, plus Gaussian noise. EM fits
    these and the shares. The unlabeled rows together weigh as much as the labeled ones.
    """
    n_labeled, n_classes = one_hot.shape
    scores = scores / np.sqrt(scores[:, n_labeled:].var(axis=1).sum() + 0.001)
    members = np.zeros_like(scores)
    members[:, :n_labeled] = one_hot.T
    for _ in range(_EM_STEPS):
        weights, total = members.sum(axis=0), members.sum()
        sizes = members.sum(axis=1) / total
        centered = scores - (scores @ weights / total)[:, None]
        together, spread = np.vdot(members, centered), total * (1 - sizes @ sizes)
        # A made-up row steadies the gap and the noise where the labels are few.
        gap = max(0.08, (together + 1) / (spread + 1))
        left = (centered**2).sum(axis=0) @ weights - 2 * gap * together + gap**2 * spread
        noise = (left + 0.3) / (total * (n_classes - 1))
        logits = gap / noise * (centered[:, n_labeled:] + gap * sizes[:, None])
        guesses = posteriors(logits, np.log(shares))[0]
        shares = (guesses.sum(axis=1) + 1 / n_classes) / (guesses.shape[1] + 1)
        members[:, n_labeled:] = guesses * n_labeled / guesses.shape[1]
        yield _Step(shares, gap**2 / noise)
