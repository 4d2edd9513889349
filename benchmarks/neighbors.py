"""The neighbor index beside faiss: time, recall, and whether a row's neighbors follow its batch."""

import subprocess
import sys
import time

import faiss
import numpy as np
from sklearn.datasets import make_classification
from sklearn.neighbors import NearestNeighbors

from benchmarks.common import parser, publish
from fewlabel.graph.neighbors import EXACT_ROWS, build_index

NEIGHBORS, COLUMNS, CHECKED_ROWS = 10, 50, 300


def ours(X):
    index = build_index(X)
    return lambda queries: index.search(queries, NEIGHBORS)[0]


def theirs(X):
    """A flat index where ours is exact. Otherwise the same cells, sample, rounds and probes."""
    X, index = X.astype("f4"), faiss.IndexFlatL2(X.shape[1])
    if len(X) > EXACT_ROWS:
        index = faiss.IndexIVFFlat(index, X.shape[1], int(np.sqrt(len(X)) * 1.5))
        index.cp.niter, index.cp.max_points_per_centroid, index.nprobe = 4, 30, 8
        index.train(X)
    index.add(X)
    return lambda queries: index.search(queries.astype("f4"), NEIGHBORS)[1]


def cpu_seconds(work, repeats):
    """The least processor time of some runs, and the last result."""
    times = []
    for _ in range(repeats):
        start, result = time.process_time(), work()
        times.append(time.process_time() - start)
    return min(times), result


def batch_dependence(build, n_rows):
    """The share of rows whose set of neighbors differs when searched alone, on a table of ties."""
    X = np.random.default_rng(0).integers(0, 3, (n_rows, COLUMNS)) / 3
    search = build(X)
    together = np.sort(search(X[:10_000])[:CHECKED_ROWS])
    alone = np.sort([search(X[[row]])[0] for row in range(CHECKED_ROWS)])
    return np.mean((together != alone).any(axis=1))


def measure(build, n_rows):
    X = make_classification(n_rows, COLUMNS, n_informative=15, n_redundant=30, random_state=0)[0]
    build(X[:100])(X[:100])
    seconds, found = cpu_seconds(lambda: build(X)(X), 2 if n_rows > EXACT_ROWS else 5)
    truth = NearestNeighbors().fit(X).kneighbors(X[:CHECKED_ROWS], NEIGHBORS)[1]
    recall = np.mean([np.isin(row, found[i]) for i, row in enumerate(truth)])
    return f"{seconds:.3g} s", f"{recall:.3f}", f"{batch_dependence(build, n_rows):.0%}"


def first_search_seconds(code):
    """What a new process spends on imports and a tiny search, once scikit-learn is loaded."""
    script = (
        "import time, numpy, sklearn.base; X = numpy.eye(9, dtype='f4'); t = time.process_time(); "
        f"{code}; print(time.process_time() - t)"
    )
    runs = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(3))
    return f"{min(map(float, runs)):.2f} s"


if __name__ == "__main__":
    write, rows = parser(__doc__).parse_args().write, []
    for n_rows in (2000, 10_000, 100_000):
        pairs = zip(measure(ours, n_rows), measure(theirs, n_rows), strict=True)
        kind = "exact" if n_rows <= EXACT_ROWS else "approximate"
        rows.append([f"{n_rows:,} × {COLUMNS}, {kind}", *map(" / ".join, pairs)])
    starts = (
        "from fewlabel.graph.neighbors import build_index; build_index(X).search(X, 2)",
        "import faiss; faiss.knn(X, X, 2)",
    )
    rows.append(["Import and first search", " / ".join(map(first_search_seconds, starts)), "", ""])
    header = ["Ours / faiss", "Time", "Recall", "Rows whose neighbors depend on the batch"]
    publish("neighbors", header, rows, write)
