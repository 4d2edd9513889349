"""The losses on unlabeled rows. Each takes logits or hidden vectors, and gives a mean over rows."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

_SURE = 0.9


def pseudo_labels(logits: Tensor) -> Tensor:
    """Cross-entropy against the network's own hard labels, where it is sure (Lee 2013)."""
    best = logits.log_softmax(dim=1).amax(dim=1)
    return -(best * (best.detach().exp() > _SURE)).mean()


def entropy(logits: Tensor) -> Tensor:
    """Boundaries should run where there are few rows (Grandvalet and Bengio 2005)."""
    logs = logits.log_softmax(dim=1)
    return -(logs.exp() * logs).sum() / len(logs)


def output_smoothness(logits: Tensor, linked: Tensor) -> Tensor:
    """The squared distance between the probabilities at a link's two ends."""
    return (logits.softmax(dim=1) - linked.softmax(dim=1)).square().sum() / len(logits)


def vector_smoothness(vectors: Tensor, linked: Tensor) -> Tensor:
    """Pull linked rows together, and push random pairs a margin apart (Weston et al. 2008)."""
    vectors, linked = normalize(vectors), normalize(linked)
    apart = (vectors - linked.roll(1, 0)).square().sum(dim=1).add(1e-8).sqrt()
    return (vectors - linked).square().sum() / len(vectors) + (1 - apart).relu().square().mean()


def shares_gap(logits: Tensor, shares: Tensor) -> Tensor:
    """KL from the classes' shares to the mean prediction, which keeps a class from vanishing."""
    return torch.dot(shares, shares.log() - logits.softmax(dim=1).mean(dim=0).add(1e-6).log())
