"""A forest of scikit-learn's trees as plain arrays, which can be stored and checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabel.numerics.matrix import Matrix, dense
from fewlabel.numerics.threads import batches, kernel


@dataclass(frozen=True)
class Forest:
    """Node i sends a row on to `lefts[i]` if `row[columns[i]] <= cuts[i]`, else to `rights[i]`.

    NaN goes left where `gaps_left[i]` is set. A forest without `gaps_left` is not to be given NaN.
    A leaf has −1 in `rights`. Its entry in `columns` is its class or, counted on from the number
    of classes, its row of class shares in `mixed`.
    """

    roots: np.ndarray
    columns: np.ndarray
    cuts: np.ndarray
    lefts: np.ndarray
    rights: np.ndarray
    mixed: np.ndarray
    n_columns: int
    gaps_left: np.ndarray | None = None

    def __post_init__(self) -> None:
        """The compiled walk checks no index, so a forest from a damaged file must fail here."""
        nodes, leaves = np.arange(len(self.cuts)), self.rights < 0
        limits = np.where(leaves, sum(self.mixed.shape), self.n_columns)
        sound = (
            self.columns.shape == self.rights.shape == self.cuts.shape == nodes.shape
            and self.lefts.shape == nodes.shape
            and (self.gaps_left is None or self.gaps_left.shape == nodes.shape)
            and np.all(leaves | ((self.lefts > nodes) & (self.lefts < len(nodes))))
            and self.mixed.ndim == 2
            and np.all((self.columns >= 0) & (self.columns < limits))
            and np.all(leaves | ((self.rights > nodes) & (self.rights < len(nodes))))
            and np.all((self.roots >= 0) & (self.roots < len(nodes)))
        )
        if not sound:
            raise ValueError("The forest's nodes do not form trees.")

    @classmethod
    def of(cls, fitted: Sequence[Any], n_classes: int) -> Forest:
        """From trees grown on the class codes 0 to `n_classes` − 1."""
        trees = [each.tree_ for each in fitted]
        roots = np.cumsum([0, *(tree.node_count for tree in trees)])[:-1]
        columns, lefts, rights, mixed = [], [], [], [np.empty((0, n_classes))]
        for root, tree in zip(roots, trees, strict=True):
            leaves, shares = tree.children_right < 0, tree.value[:, 0]
            own = np.where(leaves, shares.argmax(axis=1), tree.feature)
            impure = leaves & (shares.max(axis=1) < 1 - 1e-12)
            own[impure] = n_classes + sum(map(len, mixed)) + np.arange(impure.sum())
            columns.append(own)
            lefts.append(np.where(leaves, -1, root + tree.children_left))
            rights.append(np.where(leaves, -1, root + tree.children_right))
            mixed.append(shares[impure])
        return cls(
            roots,
            np.concatenate(columns),
            np.concatenate([tree.threshold for tree in trees]),
            np.concatenate(lefts),
            np.concatenate(rights),
            np.concatenate(mixed),
            fitted[0].n_features_in_,
            np.concatenate([tree.missing_go_to_left for tree in trees]).astype(bool),
        )

    def __call__(self, X: Matrix) -> np.ndarray:
        """The share of the trees that vote for each class."""
        if X.shape[1] != self.n_columns:
            raise ValueError(f"The forest takes {self.n_columns} columns, not {X.shape[1]}.")
        votes = np.zeros((X.shape[0], self.mixed.shape[1]))
        gaps_left = np.zeros(len(self.cuts), bool) if self.gaps_left is None else self.gaps_left
        nodes = self.roots, self.columns, self.cuts, self.lefts, self.rights, gaps_left, self.mixed
        for rows in batches(len(votes), 200_000 // self.n_columns):
            _walk(np.ascontiguousarray(dense(X[rows]), "f4"), *nodes, votes[rows])
        return votes / len(self.roots)


@kernel
def _walk(
    X: np.ndarray,
    roots: np.ndarray,
    columns: np.ndarray,
    cuts: np.ndarray,
    lefts: np.ndarray,
    rights: np.ndarray,
    gaps_left: np.ndarray,
    mixed: np.ndarray,
    votes: np.ndarray,
) -> None:
    for tree in range(len(roots)):
        for row in range(len(X)):
            node = roots[tree]
            while rights[node] >= 0:
                value = X[row, columns[node]]
                goes_left = gaps_left[node] if np.isnan(value) else value <= cuts[node]
                node = lefts[node] if goes_left else rights[node]
            if columns[node] < votes.shape[1]:
                votes[row, columns[node]] += 1
            else:
                for code in range(votes.shape[1]):
                    votes[row, code] += mixed[columns[node] - votes.shape[1], code]
