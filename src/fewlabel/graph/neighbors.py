"""Nearest neighbors: exact on small tables, approximate on large ones.

A large table is cut into cells around k-means centers, and a row is compared only with the rows
of its nearest cells, one matrix product a cell. Coordinates are rounded to whole numbers small
enough that those products are exact. Tied distances thus stay tied, and a row's neighbors never
depend on the rows searched with it. Where the rows lie far apart, as they do in many dimensions,
the numbers can be so small that single precision is exact too.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from fewlabel.numerics.kmeans import k_means
from fewlabel.numerics.matrix import Matrix, dense, sample_rows, squared_distances, squared_norms
from fewlabel.numerics.projection import Projection, learn_projection
from fewlabel.numerics.threads import batches, even_batches, in_threads, kernel

EXACT_ROWS = 10_000
_PROBED_CELLS = 8
MOST_COLUMNS = 128
_LONGEST_ROW = 2.0**24
_EXACT_IN_SINGLE = 2.0**24
"""Two rows have an exact product in single precision if their lengths multiply to less."""
_LEAST_STEPS_APART = 40
_BLOCK_CELLS = 250_000
_QUERY_ROWS = 100_000
_STRETCH = 64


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

    @property
    def blur(self) -> float:
        """Rows that are nearer than this differ by rounding alone."""
        return self.step * (3 if self.points.dtype == np.float32 else 100)

    def search(self, X: Matrix, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The nearest rows of the table and their squared distances, nearest first."""
        count = min(count, len(self.rows))

        def search_part(part: slice) -> tuple[np.ndarray, np.ndarray]:
            rows = self.projection(X[part]) if self.projection else X[part]
            queries = _on_grid(rows, self.origin, self.step)
            if self.points.dtype == np.float32 and _longest(queries) ** 2 <= 2 * _EXACT_IN_SINGLE:
                queries = queries.astype("f4")
            return self._search(queries, count)

        parts = in_threads(search_part, even_batches(X.shape[0], _QUERY_ROWS))
        rows, distances = zip(*parts, strict=True)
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
        return best.rows, np.maximum(best.scores + squared_norms(queries.astype(float))[:, None], 0)


def build_index(X: Matrix, *, exact: bool | None = None, rough: bool = False) -> NeighborIndex:
    """Index the rows of X. By default, the search is exact up to `EXACT_ROWS` rows.

    A `rough` index may have its distances off by a hundredth, as an approximate one may.
    """
    n_rows = X.shape[0]
    exact = n_rows <= EXACT_ROWS if exact is None else exact
    projection = None
    if not exact and (sparse.issparse(X) or X.shape[1] > MOST_COLUMNS):
        projection = learn_projection(X, MOST_COLUMNS)
        X = projection(X)
    coarse = _coarse_grid(X) if (rough or not exact) and not sparse.issparse(X) else None
    origin, step = coarse or _fine_grid(X)
    points = _on_grid(X, origin, step).astype("f4" if coarse else float, copy=False)
    centers = points[:1] if exact else _cell_centers(points)
    parts = in_threads(lambda part: _nearest(points[part], centers, 1), batches(n_rows, 20_000))
    used, cells = np.unique(np.vstack(parts)[:, 0], return_inverse=True)
    rows = np.argsort(cells, kind="stable")
    starts = np.concatenate([[0], np.cumsum(np.bincount(cells))])
    return NeighborIndex(projection, origin, step, centers[used], starts, points[rows], rows)


def _fine_grid(X: Matrix) -> tuple[np.ndarray | None, float]:
    origin = None if sparse.issparse(X) else X.min(axis=0).astype(float)
    extent = abs(X).max(axis=0).toarray() if origin is None else X.max(axis=0) - origin
    return origin, _step_for(np.linalg.norm(extent), _LONGEST_ROW)


def _coarse_grid(X: np.ndarray) -> tuple[np.ndarray, float] | None:
    """A grid for single precision, unless it would blur the distances between neighbors."""
    origin = X.mean(axis=0, dtype=float)
    radius = max(_longest(X[part] - origin) for part in batches(len(X), _QUERY_ROWS))
    # The other half of the exact range is left for new rows that lie farther out.
    step = _step_for(radius, 0.99 * np.sqrt(_EXACT_IN_SINGLE / 2))
    sample = sample_rows(X, EXACT_ROWS) - origin
    probes = sample_rows(sample, 100)
    distances = squared_distances(probes, sample)
    distances[np.arange(len(probes)), distances.argmin(axis=1)] = np.inf  # Each probe itself.
    nearest = distances.min(axis=1)
    is_sharp = len(sample) > 1 and np.quantile(nearest, 0.02) > (_LEAST_STEPS_APART * step) ** 2
    return (origin, step) if is_sharp else None


def _step_for(length: Any, most_steps: float) -> float:
    """A power of two, so that whole numbers and halves keep their exact distances."""
    return float(2.0 ** np.ceil(np.log2((length or 1) / most_steps)))


def _longest(rows: np.ndarray) -> float:
    return float(np.sqrt(squared_norms(rows).max()))


def _on_grid(X: Matrix, origin: np.ndarray | None, step: float) -> Matrix:
    if origin is None:
        return (sparse.csr_array(X, dtype=float) / step).rint()
    points = dense(X) - origin
    points /= step
    return np.rint(points, out=points)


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
        norms = squared_norms(points).astype(float, copy=False)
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
        for start in range(0, len(rows), _STRETCH):
            # Most stretches hold no nearer row, and a loop with no branch finds that out quickly.
            stretch, nearer = (
                range(np.uint64(start), np.uint64(min(start + _STRETCH, len(rows)))),
                0,
            )
            for j in stretch:
                nearer += products[i, j] + norms[j] < worst
            if not nearer:
                continue
            for j in stretch:
                score = products[i, j] + norms[j]
                if score < worst:
                    place = last
                    while place > 0 and best_scores[query, place - 1] > score:
                        best_scores[query, place] = best_scores[query, place - 1]
                        best_rows[query, place] = best_rows[query, place - 1]
                        place -= 1
                    best_scores[query, place], best_rows[query, place] = score, rows[j]
                    worst = best_scores[query, last]
