"""The losses on unlabeled rows. Each gives a mean over rows.

Those on the output take probabilities or their logarithms as classes by rows, since PyTorch sums
over a short last axis slowly.
"""

import torch
from torch import Tensor
from torch.nn.functional import mse_loss, normalize

_SURE = 0.9


def pseudo_labels(logs: Tensor, chances: Tensor) -> Tensor:
    """Cross-entropy against the network's own hard labels, where it is sure (Lee 2013)."""
    return (logs * (chances > _SURE)).sum() / -logs.shape[1]


def entropy(logs: Tensor, chances: Tensor) -> Tensor:
    """Boundaries should run where there are few rows (Grandvalet and Bengio 2005)."""
    return (logs * chances).sum() / -logs.shape[1]


def output_smoothness(chances: Tensor, linked: Tensor) -> Tensor:
    """The squared distance between the probabilities at a link's two ends."""
    return mse_loss(chances, linked, reduction="sum") / chances.shape[1]


def vector_smoothness(vectors: Tensor, linked: Tensor) -> Tensor:
    """Pull linked rows together, and push random pairs a margin apart (Weston et al. 2008)."""
    vectors, linked = normalize(vectors), normalize(linked)
    apart = (vectors - linked.roll(1, 0)).square().sum(dim=1).add(1e-8).sqrt()
    return (vectors - linked).square().sum() / len(vectors) + (1 - apart).relu().square().mean()


def shares_gap(chances: Tensor, shares: Tensor) -> Tensor:
    """KL from the classes' shares to the mean prediction, which keeps a class from vanishing."""
    return torch.dot(shares, (shares / (chances.mean(dim=1) + 1e-6)).log())
