"""What the vote is settled on: the members' scores, and where in the table the labels lie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fewlabel.auto.task import Ballot, Task
from fewlabel.numerics.matrix import sample_rows, squared_distances
from fewlabel.representation.views import AXES, RELATED

PLACEMENT = (
    *(f"shift on {axes} axes" for axes in (1, 4, 20)),
    *(f"crowding on {axes} axes" for axes in (1, 4, "all")),
    "distance",
)
_OPEN_ROWS = 2000
_LEAST_OPEN_ROWS = 30
_PLACED_ROWS = 1000
_PER_MEMBER = "judged", "open", "centers", "spreads", "shares", "cuts"


@dataclass(frozen=True)
class Evidence:
    """Scores are members by rows by classes, less each member's center and over its spread.

    Attributes
    ----------
    judged, truth, one_hot
        Held-out scores of labeled rows, and those rows' classes.
    open
        The scores of `open_rows`, a uniform sample of the rows to be labeled. If those are too few,
        labeled rows follow them.
    shares
        Each member's own idea of the classes' shares, or zeros.
    cuts
        The weight of the links between each member's classes, over what chance would give.
    counts, expected
        The labels of each class, and the shares that they would suggest if they were a sample.
    placement
        See `placement`.
    """

    members: list[str]
    judged: np.ndarray
    truth: np.ndarray
    one_hot: np.ndarray
    open: np.ndarray
    open_rows: np.ndarray
    centers: np.ndarray
    spreads: np.ndarray
    shares: np.ndarray
    cuts: np.ndarray
    counts: np.ndarray
    expected: np.ndarray
    placement: np.ndarray

    def of(self, members: Sequence[int] | np.ndarray) -> Evidence:
        chosen = {name: getattr(self, name)[members] for name in _PER_MEMBER}
        return replace(self, members=[self.members[each] for each in members], **chosen)


def gather(
    task: Task, ballots: dict[str, Ballot], scores: np.ndarray, familiar: np.ndarray
) -> Evidence:
    """`scores` are the members' on all rows. Only `familiar` ones speak for the classes' shares."""
    labels = task.labels
    judged = np.array([each.held_out[task.judges] for each in ballots.values()], "f4")
    rows = sample_rows(labels.unlabeled[familiar[labels.unlabeled]], _OPEN_ROWS)
    rest = scores[:, rows]
    if len(rows) < _LEAST_OPEN_ROWS:  # Held-out rows then stand for the rows to come.
        rest = np.concatenate([rest, judged if task.judges.any() else scores[:, task.anchors]], 1)
        rows = np.r_[rows, task.anchors[task.judges] if task.judges.any() else task.anchors]
    centers = rest.mean(axis=1, keepdims=True)
    rest -= centers
    spreads = np.sqrt(np.einsum("mrc,mrc->m", rest, rest) / rest.shape[1])[:, None, None]
    spreads[spreads < 1e-6] = np.inf
    own = [np.zeros(task.n_classes) if b.shares is None else b.shares for b in ballots.values()]
    return Evidence(
        members=list(ballots),
        judged=(judged - centers) / spreads,
        truth=(truth := labels.codes[task.anchors[task.judges]]),
        one_hot=np.eye(task.n_classes, dtype="f4")[truth],
        open=rest / spreads,
        open_rows=rows,
        centers=centers[:, 0],
        spreads=spreads[:, 0, 0],
        shares=np.array(own, "f4"),
        cuts=_links_cut(task, scores, centers, spreads),
        counts=labels.counts.astype("f4"),
        expected=task.shares.astype("f4"),
        placement=placement(task).astype("f4"),
    )


def _links_cut(
    task: Task, scores: np.ndarray, centers: np.ndarray, spreads: np.ndarray
) -> np.ndarray:
    """A boundary that runs through empty space is seldom there by chance."""
    graph = task.table.graph(RELATED.neighbors(5))
    links, cuts = graph.weights.tocoo(), []
    upper = links.row < links.col
    ends, weights = (links.row[upper], links.col[upper]), links.data[upper]
    for own, center, spread in zip(scores, centers, spreads, strict=True):
        classes = np.argmax((own[graph.rows] - center) / spread + np.log(task.shares) / 3.5, axis=1)
        cut = weights @ (classes[ends[0]] != classes[ends[1]]) / (weights.sum() or 1)
        chance = 1 - np.sum((np.bincount(classes) / len(classes)) ** 2)
        cuts.append((cut + 1e-5) / (chance + 1e-5))
    return np.array(cuts, "f4")


def placement(task: Task) -> np.ndarray:
    """Signs that the labeled rows are no sample of the table. Each is about 0 for a sample.

    On the first few principal axes and on all, they are how far the labels' mean lies from the
    table's, and how much farther other rows are from a label than labels are from each other.
    """
    X, labeled = task.table[AXES], sample_rows(task.anchors, _PLACED_ROWS)
    others = sample_rows(task.labels.unlabeled, _PLACED_ROWS)
    if len(others) < _LEAST_OPEN_ROWS:
        return np.zeros(len(PLACEMENT))
    shifts = len(labeled) * X[labeled].mean(axis=0) ** 2 / (X.var(axis=0) + 1e-9)
    signs = [np.log((1 + shifts[:width].mean()) / 2) for width in (1, 4, 20)]
    for width in (1, 4, X.shape[1]):
        points = X[np.r_[labeled, others], :width]
        distances = squared_distances(points, points[: len(labeled)])
        np.fill_diagonal(distances, np.inf)
        nearest = distances.min(axis=1).round(9)
        own, ordered = nearest[: len(labeled)], np.sort(nearest)
        places = np.searchsorted(ordered, own) + np.searchsorted(ordered, own, "right")
        signs.append(4 * (0.5 - places.mean() / 2 / len(points)))
    ratio = (nearest[len(labeled) :].mean() + 1e-3) / (nearest[: len(labeled)].mean() + 1e-3)
    return np.array([*signs, np.log(ratio)])
