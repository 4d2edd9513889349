"""The speed of the graph methods, EM and the transductive SVM, beside their peers."""

import warnings
from pathlib import Path

import graphlearning
import numpy as np
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.mixture import GaussianMixture
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC, LinearSVC

from benchmarks.common import (
    FASHION,
    book_set,
    book_splits,
    comparison,
    error,
    fashion_mnist,
    parser,
    publish_comparisons,
    seconds,
    timed,
)
from fewlabel import GaussianEMClassifier, GraphClassifier, TransductiveSVM
from fewlabel.model_selection import hide_labels


def graphs(folder):
    X, truth = fashion_mnist(folder)
    draws = [hide_labels(truth, n, random_state=seed) for n in (40, 150) for seed in range(3)]

    def measured(fit):
        runs = [timed(lambda y=y: fit(y)) for y in draws]
        errors = [error(labels, truth, y) for (_, labels), y in zip(runs, draws, strict=True)]
        return np.median([time for time, _ in runs]), np.mean(errors)

    def spreading(y):
        return (
            LabelSpreading("knn", n_neighbors=10, n_jobs=-1)
            .fit(X, np.nan_to_num(y, nan=-1))
            .transduction_
        )

    def graph_learning(method):
        def fit(y):
            model = method(graphlearning.weightmatrix.knn(X, 10))
            return model.fit_predict(np.flatnonzero(y >= 0), y[y >= 0].astype(int))

        return fit

    peers = {
        "spreading": ("`LabelSpreading`", spreading),
        "harmonic": ("GraphLearning Laplace", graph_learning(graphlearning.ssl.laplace)),
        "poisson": ("GraphLearning Poisson", graph_learning(graphlearning.ssl.poisson)),
    }
    for method, (name, peer) in peers.items():
        ours = measured(lambda y, method=method: GraphClassifier(method).fit_predict(X, y))
        times, errors = zip(ours, measured(peer), strict=True)
        yield comparison(f"Graph and {method}, Fashion-MNIST", name, *times, errors)


def em_iterations():
    X, truth = make_classification(100_000, 50, n_informative=30, n_classes=10, random_state=0)
    y = hide_labels(truth, 500, random_state=0)

    def per_iteration(model):
        short, long = (
            seconds(lambda n=n: model.set_params(max_iter=n).fit(X, y), 1) for n in (2, 12)
        )
        return (long - short) / 10

    for kind in ("tied", "spherical", "diagonal", "full"):
        peer = GaussianMixture(
            10,
            covariance_type=kind.removesuffix("onal"),
            tol=0,
            init_params="random",
            random_state=0,
        )
        times = per_iteration(GaussianEMClassifier(kind, tol=0)), per_iteration(peer)
        yield comparison(f"One EM iteration, {kind}, 100,000 × 50", "`GaussianMixture`", *times)


def one_pair_at_a_time(svm, X, y):
    """Joachims' loop around a scikit-learn SVM, with our steps."""
    free, signs = np.flatnonzero(np.isnan(y)), 2 * y - 1
    svm.fit(X[y >= 0], signs[y >= 0])
    scores = svm.decision_function(X[free])
    signs[free] = np.where(scores > np.quantile(scores, np.mean(y[y >= 0] == 0)), 1, -1)
    weights = np.ones(len(y))
    for stage in 2.0 ** np.arange(-10, 1):
        weights[free] = stage * (len(y) - len(free)) / len(free)
        while True:
            margins = signs[free] * svm.fit(X, signs, weights).decision_function(X[free])
            power = 1 if isinstance(svm, SVC) else 2  # The hinge, or its square.
            gains = np.maximum(1 - margins, 0) ** power - np.maximum(1 + margins, 0) ** power
            pair = [np.argmax(np.where(signs[free] == sign, gains, -np.inf)) for sign in (1, -1)]
            if gains[pair].sum() <= 1e-3:
                break
            signs[free[pair]] *= -1
    return svm.predict(X) > 0


def tsvm(name):
    (X, truth), y = book_set(name), book_splits(name, 100)[0]
    X = sparse.csr_array(X) if sparse.issparse(X) else X
    model = TransductiveSVM()
    ours = seconds(lambda: model.fit(X, y))
    for svm in (SVC(kernel="linear", C=model.C_), LinearSVC(C=model.C_, random_state=0)):
        theirs, labels = timed(lambda svm=svm: one_pair_at_a_time(svm, model.scaling_(X), y))
        errors = error(model.transduction_, truth, y), error(labels, truth, y)
        peer = f"One pair at a time around `{type(svm).__name__}`"
        yield comparison(f"Linear TSVM, {name}, 100 labels", peer, ours, theirs, errors)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--fashion", type=Path, default=FASHION, help="Fashion-MNIST's folder")
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    rows = [*graphs(arguments.fashion), *em_iterations(), *tsvm("g241c"), *tsvm("text")]
    publish_comparisons("speed-methods", rows, arguments.write)
