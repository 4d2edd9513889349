"""Whether two samples of rows come from the same source, and in which columns they differ.

Every test looks at both samples as one, and then asks whether it can tell which row is from which.
Its chance of a false alarm is thus known, whatever the columns hold.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabel.drift.space import Kind, Space, Span, common_features
from fewlabel.graph.neighbors import build_index
from fewlabel.numerics.matrix import Matrix, dense

_RISK = 0.02
"""The chance of a false alarm among the tests of single columns, and among the joint ones."""
_CUTS = 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98
_NEIGHBORS = 10
_SHUFFLES = 500


@dataclass(frozen=True)
class Drift:
    """Rows can have drifted in no single column, but in how their columns go together."""

    drifted: bool
    columns: list[str]


def compare(reference: Matrix, new: Matrix, spans: list[Span]) -> Drift:
    """`new` is in random order, since no more of it is used than the reference has rows."""
    rng, new = np.random.default_rng(0), new[: reference.shape[0]]
    both = (
        sparse.vstack([sparse.csr_array(reference), sparse.csr_array(new)], format="csr")
        if sparse.issparse(reference)
        else np.vstack([reference, dense(new)])
    )
    order = rng.permutation(both.shape[0])  # Ties among neighbors go by position.
    both, is_new = both[order], order >= reference.shape[0]
    plain = [span for span in spans if span.kind is not Kind.VECTORS]
    groups = [[span] for span in spans if span.kind is Kind.VECTORS] + [spans] * (len(spans) > 1)
    alarms = [
        _joint_chance(Space.of(both, group)(both), is_new, len(groups), rng) <= _RISK
        for group in groups
    ]
    odd = {span.name for span in plain if len(plain) * _column_chance(both, span, is_new) <= _RISK}
    odd |= {g[0].name for g, alarm in zip(groups, alarms, strict=True) if alarm and len(g) == 1}
    return Drift(bool(odd) or any(alarms), [span.name for span in spans if span.name in odd])


def _column_chance(both: Matrix, span: Span, is_new: np.ndarray) -> float:
    """Fisher's exact test of each way to split the rows by this column, times their number."""
    values = dense(both[:, common_features(both, span)])
    if span.kind is Kind.MARKS:
        splits = np.column_stack([values != 0, ~values.any(axis=1)])
    else:
        cuts = [np.unique(np.quantile(each, _CUTS, method="lower")) for each in values.T]
        pairs = list(zip(values.T[:, :, None], cuts, strict=True))
        splits = np.hstack([*(v > cut for v, cut in pairs), *(v < cut[:1] for v, cut in pairs)])
    tails = smaller_tails(splits[is_new].sum(axis=0), splits.sum(axis=0), is_new.sum(), len(is_new))
    return float(2 * tails.min() * len(tails))


def smaller_tails(found: np.ndarray, marked: np.ndarray, drawn: int, total: int) -> np.ndarray:
    """The hypergeometric chance of at most `found` marked rows, or of at least so many if less.

    scipy.stats has this too, but importing it takes longer than comparing two files.
    """
    factorials = np.cumulative_sum(np.log(np.arange(1, total + 1)), include_initial=True)

    def log_ways(among: np.ndarray | int, chosen: np.ndarray | int) -> np.ndarray:
        ways = factorials[among] - factorials[chosen] - factorials[among - chosen]
        return np.where(chosen <= among, ways, -np.inf)

    counts, (sizes, size_of) = np.arange(drawn + 1), np.unique(marked, return_inverse=True)
    logs = log_ways(sizes[:, None], counts) + log_ways(total - sizes[:, None], drawn - counts)
    chances = np.exp(logs - log_ways(total, drawn))
    below, above = chances.cumsum(axis=1), chances[:, ::-1].cumsum(axis=1)[:, ::-1]
    return np.minimum(below, above)[size_of, found]


def _joint_chance(
    points: np.ndarray, is_new: np.ndarray, tests: int, rng: np.random.Generator
) -> float:
    """How often shuffled rows stand out as much as the new ones do, times `tests`.

    Rows of a new kind cling together if they are many, stand alone if they are few, and shift the
    mean if they are scattered among the others.
    """
    neighbors, distances = build_index(points, exact=True).search(points, _NEIGHBORS + 1)
    rows = np.repeat(np.arange(len(points)), neighbors.shape[1])
    links = sparse.csr_array((rows != neighbors.ravel(), (rows, neighbors.ravel())), dtype="f4")
    links.resize(len(points), len(points))
    shuffled = rng.permuted(np.tile(is_new, (_SHUFFLES * tests, 1)), axis=1)
    choices = np.vstack([is_new, shuffled]).T.astype("f4")
    choices -= is_new.mean()
    together = ((links @ choices) * choices).sum(axis=0)
    alone = _ranks(distances.sum(axis=1)) ** 2 @ choices
    shifted = np.linalg.norm(points.T.astype("f4") @ choices, axis=0)
    scores = np.max([(s - s.mean()) / (s.std() + 1e-9) for s in (together, alone, shifted)], axis=0)
    return float(tests * np.mean(scores >= scores[0] - 1e-9))


def _ranks(values: np.ndarray) -> np.ndarray:
    """From 1. Tied values share the mean of their ranks."""
    _, group_of, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (sizes.cumsum() - (sizes - 1) / 2)[group_of]
