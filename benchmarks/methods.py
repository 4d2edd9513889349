"""Each method beside its supervised form, on citation graphs, and at scale."""

import resource
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import KNeighborsClassifier

import fewlabel
from benchmarks.common import book_set, book_splits, citation_graph, error, parser, publish, timed
from fewlabel.model_selection import hide_labels
from fewlabel.run.methods import METHODS, make_estimator

# A method, a set of the book on which its assumption holds, and its supervised form.
PAIRS = [
    ("gaussian-em", {"covariance_type": "spherical"}, "g241c", {"unlabeled_weight": 0}),
    ("multinomial-em", {"alpha": 0.1}, "text", {"unlabeled_weight": 0}),
    ("entropy", {}, "g241c", {"entropy_weight": 0}),
    ("tsvm", {}, "text", {"unlabeled_weight": 0}),
    ("cluster", {"clusterer": KMeans(2, n_init=10)}, "g241c", ExtraTreesClassifier(random_state=0)),
    ("manifold", {}, "digit1", {"smoothing": 0}),
    *(
        (name, {}, "digit1", KNeighborsClassifier(1))
        for name in ("harmonic", "spreading", "poisson")
    ),
]


def spelled(settings):
    return ", ".join(f"`{key}={value!r}`" for key, value in settings.items())


def gain(method, settings, name, supervised):
    X, truth = book_set(name)
    X = sparse.csr_array(X) if sparse.issparse(X) else X
    model = make_estimator(method, 0).set_params(**settings)

    def alone(y):
        if isinstance(supervised, dict):
            return clone(model).set_params(**supervised).fit_predict(X, y)
        return supervised.fit(X[y >= 0], y[y >= 0]).predict(X)

    splits = book_splits(name, 100)
    errors = [
        np.mean([error(fit(y), truth, y) for y in splits])
        for fit in (alone, lambda y: model.fit_predict(X, y))
    ]
    form = spelled(supervised) if isinstance(supervised, dict) else f"`{supervised}`"
    return [
        f"{method} {spelled(settings)}".strip(),
        name,
        form,
        *(f"{each:.1%}" for each in errors),
    ]


def citations(folder, name):
    _, links, truth, y, test = citation_graph(folder, name)
    fits = [
        fewlabel.GraphClassifier(m).fit(None, y, graph=links)
        for m in ("harmonic", "spreading", "poisson")
    ]
    return [name, *(f"{np.mean((fit.transduction_ == truth)[test]):.1%}" for fit in fits)]


def agreement(method, peer):
    """With GraphLearning on one graph, both as in the textbook."""
    X, y = book_set("digit1")[0], book_splits("digit1", 100)[0]
    W, labeled = fewlabel.graph.knn_graph(X), np.flatnonzero(y >= 0)
    ours = fewlabel.GraphClassifier(method, class_shares=None).fit_predict(None, y, graph=W)
    theirs = peer(sparse.csr_matrix(W)).fit_predict(labeled, y[labeled].astype(int))
    return [method, f"{np.mean((ours == theirs)[np.isnan(y)]):.1%}"]


def cost(method, n_rows, n_columns):
    """Seconds and peak memory of one fit, on ten overlapping Gaussian classes."""
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 10, n_rows)
    X = np.abs(rng.normal(size=(n_rows, n_columns)) + rng.normal(6, 1, (10, n_columns))[truth])
    y, model = hide_labels(truth, 200, random_state=0), make_estimator(method, 0)
    time = timed(lambda: model.fit(X, y))[0]
    return f"{time:.1f} s, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB"


def in_new_process(*arguments):
    # A child's peak starts from its parent's, and the fork server is small.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(cost, *arguments).result()


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--graphs", type=Path, required=True, help="Cora's and Citeseer's folder")
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    from graphlearning import ssl  # Late, so that the processes that measure memory do not load it.

    header = ["Method", "Set", "Supervised form", "Its error", "With unlabeled rows"]
    publish("gains", header, [gain(*pair) for pair in PAIRS], arguments.write)
    rows = [citations(arguments.graphs, name) for name in ("cora", "citeseer")]
    publish("citations", ["Graph", "Harmonic", "Spreading", "Poisson"], rows, arguments.write)
    rows = [agreement("harmonic", ssl.laplace), agreement("poisson", ssl.poisson)]
    publish("agreement", ["Method", "Same label as GraphLearning"], rows, arguments.write)
    rows = [[m, in_new_process(m, 100_000, 50), in_new_process(m, 700_000, 15)] for m in METHODS]
    publish("scale", ["Method", "100,000 × 50", "700,000 × 15"], rows, arguments.write)
