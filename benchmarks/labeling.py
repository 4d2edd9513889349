"""The ways in which people choose the rows that they label, as docs/benchmarks.md defines them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

from benchmarks.common import read_table
from fewlabel.model_selection import hide_labels

ROWS = 2000
HABITS = "each", "rare", "slips", "one-sided"
KEPT_ASIDE = {
    "bank_marketing",
    "coil",
    "covertype",
    "optdigits",
    "phoneme",
    "segment",
    "splice",
    "wdbc",
}


@dataclass(frozen=True)
class Table:
    frame: pl.DataFrame
    truth: np.ndarray

    @classmethod
    def read(cls, path):
        return cls(*read_table(path)).sample()

    def take(self, rows):
        return Table(self.frame[rows], np.unique(self.truth[rows], return_inverse=True)[1])

    def sample(self, most=ROWS):
        """At most so many rows, without the classes that have fewer than 10 of them."""
        rows = np.arange(len(self.truth))
        if len(rows) > most:
            rows = np.random.default_rng(0).choice(len(rows), most, replace=False)
        return self.take(rows[np.bincount(self.truth[rows])[self.truth[rows]] >= 10])

    def skewed(self, factor=10, order=None):
        """Each class in `order`, by default the largest first, is cut to a smaller size."""
        sizes = np.bincount(self.truth)
        order = np.argsort(-sizes, kind="stable") if order is None else order
        kept = np.maximum(15, sizes[order[0]] * factor ** -np.linspace(0, 1, len(sizes)) + 1e-9)
        rows = [np.flatnonzero(self.truth == c)[: int(n)] for c, n in zip(order, kept, strict=True)]
        return self.take(np.sort(np.concatenate(rows)))

    @property
    def n_classes(self):
        return int(self.truth.max()) + 1

    @property
    def budgets(self):
        wanted = {"few": max(20, 4 * self.n_classes), "more": max(100, 15 * self.n_classes)}
        return {name: min(count, len(self.truth) // 2) for name, count in wanted.items()}

    def matrix(self):
        """Standardized, median-filled, one-hot columns."""
        numbers = self.frame.to_dummies(pl.selectors.string()).cast(pl.Float64).to_numpy()
        return StandardScaler().fit_transform(
            SimpleImputer(strategy="median").fit_transform(numbers)
        )

    def keeping(self, rows):
        y = np.full(len(self.truth), np.nan)
        y[rows] = self.truth[rows]
        return y

    def uniform(self, count, seed):
        return hide_labels(self.truth, count, random_state=seed)

    def quota(self, counts, seed):
        """The first few rows of each class, in the seed's order."""
        order, counts = self._order(seed), np.broadcast_to(counts, self.n_classes)
        return self.keeping(
            np.concatenate([order[self.truth[order] == c][:n] for c, n in enumerate(counts)])
        )

    def with_slips(self, count, seed, share=0.1):
        """A share of the labels, never a class's first, get another class at random."""
        y, rng = self.uniform(count, seed), np.random.default_rng([seed, 1])
        open_to_slip = np.flatnonzero((y >= 0) & np.isnan(self.quota(1, seed)))
        rows = rng.choice(open_to_slip, round(share * count), replace=False)
        y[rows] = (y[rows] + rng.integers(1, self.n_classes, len(rows))) % self.n_classes
        return y

    def one_sided(self, count, seed, position, share=0.5):
        """One row of each class, and the others from the share of rows that lies lowest."""
        order, y = self._order(seed), self.quota(1, seed)
        low = order[(position[order] <= np.quantile(position, share)) & np.isnan(y[order])]
        return self.keeping(np.r_[np.flatnonzero(y >= 0), low[: count - self.n_classes]])

    def _order(self, seed):
        return np.random.default_rng(seed).permutation(len(self.truth))


def under(habit, table, seeds):
    """The table as a habit of the protocol has it, and y for each seed."""
    table = table.skewed() if habit in ("each", "rare") else table
    count = table.budgets["few" if habit == "few" else "more"]
    if habit == "each":
        return table, [table.quota(10 if table.n_classes == 2 else 5, seed) for seed in seeds]
    if habit == "slips":
        return table, [table.with_slips(count, seed) for seed in seeds]
    if habit == "one-sided":
        axis = PCA(1, random_state=0).fit_transform(table.matrix())[:, 0]
        return table, [table.one_sided(min(count, len(axis) // 4), seed, axis) for seed in seeds]
    return table, [table.uniform(count, seed) for seed in seeds]
