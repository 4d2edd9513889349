"""Nearest neighbors: exact on small tables, approximate on large ones.

A large table is cut into cells around k-means centers, and a row is compared only with the rows
of its nearest cells, one matrix product a cell. Coordinates are rounded to whole numbers small
enough that those products are exact. Tied distances thus stay tied, and a row's neighbors never
depend on the rows searched with it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabel.numerics.kmeans import k_means
from fewlabel.numerics.matrix import Matrix, dense, sample_rows, squared_norms
from fewlabel.numerics.projection import Projection, learn_projection
from fewlabel.numerics.threads import batches, in_threads, kernel, thread_count

EXACT_ROWS = 10_000
_PROBED_CELLS = 8
_MOST_COLUMNS = 128
_LONGEST_ROW = 2.0**24
_BLOCK_CELLS = 250_000
_QUERY_ROWS = 100_000


@dataclass(frozen=True)
class NeighborIndex:
    """Cell c holds `points[starts[c]:starts[c + 1]]`; `rows` gives their rows in the table."""

    projection: Projection | None
    origin: np.ndarray | None
    step: float
    centers: Matrix
    starts: np.ndarray
    points: Matrix
    rows: np.ndarray

    def __post_init__(self) -> None:
        """The compiled search checks no index, so an index from a damaged file must fail here."""
        if not np.array_equal(np.sort(self.rows), np.arange(self.points.shape[0])):
            raise ValueError("The neighbor index does not match its points.")

    def search(self, X: Matrix, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The nearest rows of the table and their squared distances, nearest first."""
        count = min(count, len(self.rows))

        def search_part(part: slice) -> tuple[np.ndarray, np.ndarray]:
            rows = self.projection(X[part]) if self.projection else X[part]
            return self._search(_on_grid(rows, self.origin, self.step), count)

        size = min(_QUERY_ROWS, max(500, -(-X.shape[0] // thread_count())))
        rows, distances = zip(*in_threads(search_part, batches(X.shape[0], size)), strict=True)
        return np.vstack(rows), np.vstack(distances) * self.step**2

    def _search(self, queries: Matrix, count: int) -> tuple[np.ndarray, np.ndarray]:
        n_cells = len(self.starts) - 1
        # Enough cells that even the smallest ones hold `count` rows between them.
        needed = int(np.searchsorted(np.cumsum(np.sort(np.diff(self.starts))), count)) + 1
        cells = _nearest(queries, self.centers, min(n_cells, max(_PROBED_CELLS, needed)))
        best = _Best(queries, count)
        # Its own cell first: after that, few other rows come close enough to need a second look.
        for probed in (cells[:, :1], cells[:, 1:]):
            order = np.argsort(probed.ravel().astype(np.min_scalar_type(n_cells)), kind="stable")
            ends = np.cumsum(np.bincount(probed.ravel(), minlength=n_cells))
            for cell, askers in enumerate(np.split(order // max(1, probed.shape[1]), ends[:-1])):
                if len(askers):
                    members = slice(self.starts[cell], self.starts[cell + 1])
                    best.offer(askers, self.points[members], self.rows[members])
        return best.rows, np.maximum(best.scores + squared_norms(queries)[:, None], 0)


def build_index(X: Matrix, *, exact: bool | None = None) -> NeighborIndex:
    """Index the rows of X. By default, the search is exact up to `EXACT_ROWS` rows."""
    n_rows = X.shape[0]
    exact = n_rows <= EXACT_ROWS if exact is None else exact
    projection = None
    if not exact and (sparse.issparse(X) or X.shape[1] > _MOST_COLUMNS):
        projection = learn_projection(X, _MOST_COLUMNS)
        X = projection(X)
    origin = None if sparse.issparse(X) else X.min(axis=0).astype(float)
    extent = abs(X).max(axis=0).toarray() if origin is None else X.max(axis=0) - origin
    # A power of two, so that whole numbers and halves keep their exact distances.
    step = 2.0 ** np.ceil(np.log2((np.linalg.norm(extent) or 1) / _LONGEST_ROW))
    points = _on_grid(X, origin, step)
    centers = points[:1] if exact else _cell_centers(points)
    parts = in_threads(lambda part: _nearest(points[part], centers, 1), batches(n_rows, 20_000))
    used, cells = np.unique(np.vstack(parts)[:, 0], return_inverse=True)
    rows = np.argsort(cells, kind="stable")
    starts = np.concatenate([[0], np.cumsum(np.bincount(cells))])
    return NeighborIndex(projection, origin, step, centers[used], starts, points[rows], rows)


def _on_grid(X: Matrix, origin: np.ndarray | None, step: float) -> Matrix:
    if origin is None:
        return (sparse.csr_array(X, dtype=float) / step).rint()
    return np.rint((dense(X) - origin) / step)


def _cell_centers(points: np.ndarray) -> np.ndarray:
    """A few rounds of k-means on a sample. The cells need to be compact, not optimal."""
    n_cells = int(np.sqrt(len(points)) * 1.5)
    sample = sample_rows(points, 30 * n_cells)
    return np.rint(k_means(sample, sample_rows(sample, n_cells), 4).centers)


def _nearest(queries: Matrix, points: Matrix, count: int) -> np.ndarray:
    best = _Best(queries, count)
    best.offer(np.arange(queries.shape[0]), points, np.arange(points.shape[0]))
    return best.rows


class _Best:
    """The nearest points so far for each query, by |point|² − 2 query · point."""

    def __init__(self, queries: Matrix, count: int) -> None:
        self.queries = queries
        self.scores = np.full((queries.shape[0], count), np.inf)
        self.rows = np.zeros(self.scores.shape, np.int64)

    def offer(self, askers: np.ndarray, points: Matrix, rows: np.ndarray) -> None:
        norms = squared_norms(points)
        columns = (-2 * points).T.tocsr() if sparse.issparse(points) else (-2 * points).T
        for part in batches(len(askers), max(64, _BLOCK_CELLS // len(rows))):
            products = np.ascontiguousarray(dense(self.queries[askers[part]] @ columns))
            _keep_nearest(products, norms, askers[part], rows, self.scores, self.rows)


@kernel
def _keep_nearest(
    products: np.ndarray,
    norms: np.ndarray,
    askers: np.ndarray,
    rows: np.ndarray,
    best_scores: np.ndarray,
    best_rows: np.ndarray,
) -> None:
    last = best_scores.shape[1] - 1
    for i in range(len(askers)):
        query = askers[i]
        worst = best_scores[query, last]
        for j in range(len(rows)):
            score = products[i, j] + norms[j]
            if score < worst:
                place = last
                while place > 0 and best_scores[query, place - 1] > score:
                    best_scores[query, place] = best_scores[query, place - 1]
                    best_rows[query, place] = best_rows[query, place - 1]
                    place -= 1
                best_scores[query, place], best_rows[query, place] = score, rows[j]
                worst = best_scores[query, last]
