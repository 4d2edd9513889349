"""Each column sorted once into bins, so that a stump is found from sums over bins."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabel.numerics.matrix import Matrix, sample_rows
from fewlabel.numerics.threads import batches, in_threads, kernel, thread_count

_BIN_BITS = 8
MOST_BINS = 2**_BIN_BITS
LOWEST = np.finfo(np.float32).min
"""What NaN counts as when a column is sorted."""
_SAMPLE_ROWS = 20_000
# Below this many cells, handing a boosting round to a thread costs more than the round.
_CELLS_PER_THREAD = 250_000


@dataclass(frozen=True)
class Block:
    """The bins of some adjacent columns, row by row. One thread works on one block.

    Column j owns the bins `starts[j]:starts[j + 1]`. A bin holds the values up to its edge, and
    NaN falls in the first. As in a sparse matrix, cells in the bin of zero are not stored.
    """

    first_column: int
    starts: np.ndarray
    edges: np.ndarray
    zero_bins: np.ndarray
    row_starts: np.ndarray
    bins: np.ndarray


class BinnedTable:
    """A table cut into at most 256 bins a column, at quantiles of the rows with any weight."""

    def __init__(self, X: Matrix, weights: np.ndarray) -> None:
        self.X = sparse.csc_array(X) if sparse.issparse(X) else X
        rows = sampled(np.flatnonzero(weights))
        threads = min(thread_count(), X.size // _CELLS_PER_THREAD + 1)
        spans = batches(X.shape[1], -(-X.shape[1] // threads))
        self.blocks = in_threads(lambda span: _bin_columns(X[:, span], rows, span.start), spans)

    def column(self, index: int) -> np.ndarray:
        if not sparse.issparse(self.X):
            return self.X[:, index]
        stored = slice(*self.X.indptr[index : index + 2])
        values = np.zeros(self.X.shape[0])
        values[self.X.indices[stored]] = self.X.data[stored]
        return values


def sampled(rows: np.ndarray) -> np.ndarray:
    """Enough of these rows to place cuts by."""
    return sample_rows(rows, _SAMPLE_ROWS)


def _bin_columns(X: Matrix, sample: np.ndarray, first_column: int) -> Block:
    return assign_bins(X, *_edges(*sorted_columns(X[sample]), MOST_BINS), first_column)


def assign_bins(X: Matrix, starts: np.ndarray, edges: np.ndarray, first_column: int = 0) -> Block:
    zero_bins = starts[:-1] + np.add.reduceat(edges < 0, starts[:-1], dtype=np.int64)
    if sparse.issparse(X):
        cells = X.data, X.indices.astype(np.int32), X.indptr.astype(np.int64)
    else:
        columns = np.tile(np.arange(X.shape[1], dtype=np.int32), len(X))
        cells = X.ravel(), columns, np.arange(len(X) + 1) * X.shape[1]
    values = np.require(cells[0], float, "W")
    row_starts, bins = _assign(values, *cells[1:], starts, edges, zero_bins)
    return Block(first_column, starts, edges, zero_bins, row_starts, bins)


def sorted_columns(X: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """All values, column after column and ascending in each, and where each column starts."""
    n_rows, n_columns = X.shape
    if not sparse.issparse(X):
        values = np.fmax(X.T, LOWEST, order="C", dtype=float)
        values.sort()
        return values.ravel(), np.arange(n_columns + 1) * n_rows
    cells = X.tocoo()
    with_zeros = np.flatnonzero(np.bincount(cells.col, minlength=n_columns) < n_rows)
    values = np.concatenate([np.fmax(cells.data, LOWEST), np.zeros(len(with_zeros))])
    columns = np.concatenate([cells.col, with_zeros])
    order = np.lexsort((values, columns))
    return values[order], np.searchsorted(columns[order], np.arange(n_columns + 1))


@kernel
def _edges(values: np.ndarray, bounds: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    starts = np.zeros(len(bounds), np.int64)
    edges = np.empty(min(len(values), most * len(bounds)))
    count = 0
    for column in range(len(bounds) - 1):
        first, end = bounds[column], bounds[column + 1]
        distinct = 1
        for i in range(first + 1, end):
            distinct += values[i] != values[i - 1]
        step = 0.0 if distinct <= most else (end - first) / most
        due = first + step
        for i in range(first + 1, end):
            if i >= due and values[i] != values[i - 1]:
                middle = values[i - 1] / 2 + values[i] / 2
                edges[count] = middle if middle < values[i] else values[i - 1]
                count += 1
                due = i + step
        edges[count] = np.inf
        count += 1
        starts[column + 1] = count
    return starts, edges[:count]


@kernel
def _assign(
    values: np.ndarray,
    columns: np.ndarray,
    bounds: np.ndarray,
    starts: np.ndarray,
    edges: np.ndarray,
    zero_bins: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    row_starts = np.zeros(len(bounds), np.uint64)
    bins = np.empty(len(values), np.uint32)
    count = np.uint64(0)
    for row in range(len(bounds) - 1):
        first, end = np.uint64(bounds[row]), np.uint64(bounds[row + 1])
        for cell in range(first, end):
            bins[cell] = starts[np.uint64(columns[cell])]
        # A whole row's binary searches advance in step, which spares the processor any guessing.
        for level in range(_BIN_BITS - 1, -1, -1):
            for cell in range(first, end):
                last = starts[np.uint64(columns[cell] + 1)] - 1
                probe = np.uint64(min(bins[cell] + (1 << level) - 1, last))
                bins[cell] += (values[cell] > edges[probe]) << level
        for cell in range(first, end):
            bins[count] = bins[cell]
            count += np.uint64(bins[cell] != zero_bins[np.uint64(columns[cell])])
        row_starts[row + 1] = count
    return row_starts, bins[:count]
