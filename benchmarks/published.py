"""AutoClassifier on the splits and graphs for which others have published figures."""

from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from benchmarks.common import BOOK, book_set, book_splits, citation_graph, error, parser, publish
from benchmarks.paper import PUBLISHED, SPLITS, load
from fewlabel import AutoClassifier
from fewlabel.model_selection import hide_labels

CONVOLUTIONAL = {"cora": 0.815, "citeseer": 0.703}


def mean_error(X, truth, splits):
    return np.mean(
        [error(AutoClassifier(random_state=0).fit_predict(X, y), truth, y) for y in splits]
    )


def table_1_row(name, n_labels, tables):
    X, truth = load(name, tables)
    splits = [hide_labels(truth, n_labels, random_state=seed) for seed in range(SPLITS)]
    ours, theirs = mean_error(X, truth, splits), min(PUBLISHED[name, n_labels])
    return [
        f"{name}, {n_labels}",
        f"{ours:.3f}",
        f"{theirs:.3f}",
        "ours" if ours < theirs else "the paper's",
    ]


def book_row(name):
    return [name, *(f"{mean_error(*book_set(name), book_splits(name, n)):.1%}" for n in (10, 100))]


def citation_row(folder, name):
    words, links, truth, y, test = citation_graph(folder, name)
    fits = (
        AutoClassifier(random_state=seed).fit_predict(words, y, graph=links) for seed in range(5)
    )
    ours = np.mean([(labels == truth)[test] for labels in fits])
    return [name, f"{ours:.1%}", f"{CONVOLUTIONAL[name]:.1%}"]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--tables", type=Path, required=True, help="a folder with pima.parquet")
    options.add_argument("--graphs", type=Path, required=True, help="Cora's and Citeseer's folder")
    arguments, parallel = options.parse_args(), Parallel(-1)
    rows = parallel(delayed(table_1_row)(*cell, arguments.tables) for cell in PUBLISHED)
    header = ["Set, labels", "AutoClassifier", "The paper's best", "Lower error"]
    publish("auto-table-1", header, rows, arguments.write)
    rows = parallel(map(delayed(book_row), BOOK))
    publish("book", ["Set", "10 labels", "100 labels"], rows, arguments.write)
    rows = [citation_row(arguments.graphs, name) for name in CONVOLUTIONAL]
    header = ["Graph", "AutoClassifier", "Graph convolutional network"]
    publish("auto-citations", header, rows, arguments.write)
