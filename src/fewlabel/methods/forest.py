"""A forest of scikit-learn's trees as plain arrays, which can be stored and checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabel.compiled import kernel


@dataclass(frozen=True)
class Forest:
    """Node i sends a row on to node i + 1 if `row[columns[i]] <= cuts[i]`, else to `rights[i]`.

    A leaf has −1 in `rights`, and its class in `columns`.
    """

    roots: np.ndarray
    columns: np.ndarray
    cuts: np.ndarray
    rights: np.ndarray
    n_columns: int
    n_classes: int

    def __post_init__(self) -> None:
        """The compiled walk checks no index, so a forest from a damaged file must fail here."""
        nodes, leaves = np.arange(len(self.cuts)), self.rights < 0
        limits = np.where(leaves, self.n_classes, self.n_columns)
        sound = (
            self.columns.shape == self.rights.shape == self.cuts.shape == nodes.shape
            and np.all((self.columns >= 0) & (self.columns < limits))
            and np.all(leaves | ((self.rights > nodes) & (self.rights < len(nodes))))
            and np.all((self.roots >= 0) & (self.roots < len(nodes)))
        )
        if not sound:
            raise ValueError("The forest's nodes do not form trees.")

    @classmethod
    def of(cls, fitted: Sequence[Any], n_classes: int) -> "Forest":
        """From trees grown depth first on the class codes 0 to `n_classes` − 1."""
        trees = [each.tree_ for each in fitted]
        roots = np.cumsum([0, *(tree.node_count for tree in trees)])[:-1]
        columns, rights = [], []
        for root, tree in zip(roots, trees, strict=True):
            leaves = tree.children_right < 0
            columns.append(np.where(leaves, tree.value[:, 0].argmax(axis=1), tree.feature))
            rights.append(np.where(leaves, -1, root + tree.children_right))
        cuts = np.concatenate([tree.threshold for tree in trees])
        width = fitted[0].n_features_in_
        return cls(roots, np.concatenate(columns), cuts, np.concatenate(rights), width, n_classes)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """The share of the trees that vote for each class."""
        if X.shape[1] != self.n_columns:
            raise ValueError(f"The forest takes {self.n_columns} columns, not {X.shape[1]}.")
        votes = np.zeros((len(X), self.n_classes))
        _walk(
            np.ascontiguousarray(X, "f4"), self.roots, self.columns, self.cuts, self.rights, votes
        )
        return votes / len(self.roots)


@kernel
def _walk(
    X: np.ndarray,
    roots: np.ndarray,
    columns: np.ndarray,
    cuts: np.ndarray,
    rights: np.ndarray,
    votes: np.ndarray,
) -> None:
    for tree in range(len(roots)):
        for row in range(len(X)):
            node = roots[tree]
            while rights[node] >= 0:
                node = node + 1 if X[row, columns[node]] <= cuts[node] else rights[node]
            votes[row, columns[node]] += 1
