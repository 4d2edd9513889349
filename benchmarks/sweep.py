"""Every public estimator, function and command on five kinds of input, beside a baseline."""

import pickle
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import kneighbors_graph, radius_neighbors_graph

import fewlabel as library
from benchmarks.commands import as_frame, fewlabel, fill_in, python, synthetic
from benchmarks.common import comparison, parser, publish, timed
from fewlabel import audit, bounds, graph
from fewlabel.features import TableEncoder
from fewlabel.model_selection import LabeledKFold, hide_labels
from fewlabel.run.methods import METHODS, make_estimator


def inputs():
    """All are counts or positive numbers, so that every method can take them."""
    rng = np.random.default_rng(0)
    X, truth = synthetic(20_000, 20, 4)
    words = (
        rng.zipf(1.3, (20_000, 30)) % 5000
        + 5000 * (rng.random((20_000, 30)) < 0.3) * truth[:, None]
    )
    counts = sparse.csr_array((np.ones(words.size), (np.arange(words.size) // 30, words.ravel())))
    kinds = {f"kind {i}": np.char.mod("k%d", (X[:, i] * 10).astype(int)) for i in range(5)}
    letters = str.maketrans("0123456789", "abcdefghij")
    texts = [" ".join(map(str, row)).translate(letters) for row in words[:5000]]
    many, small, large = synthetic(10_000, 30, 100), synthetic(500, 10, 3), synthetic(200_000, 30)
    return {
        "500 × 10": (small[0] + 3, small[1], 30),
        "200,000 × 30": (large[0] + 3, large[1], 200),
        "Sparse, 20,000 × 20,000": (counts, truth, 200),
        "Mixed, 20,000 × 20": (pl.DataFrame(X[:, 5:] + 3).with_columns(**kinds), truth, 200),
        "Text as words, 5,000": (pl.DataFrame({"text": texts}), truth[:5000], 200),
        "100 classes, 10,000 × 30": (many[0] + 3, many[1], 500),
    }


def estimator_rows(tables):
    def forest(X, y):
        X = TableEncoder(text_model=None).fit_transform(X) if isinstance(X, pl.DataFrame) else X
        if sparse.issparse(X):
            X = sparse.csr_matrix((X.data, X.indices.astype("i4"), X.indptr.astype("i4")), X.shape)
        RandomForestClassifier(n_jobs=-1).fit(X[y >= 0], y[y >= 0]).predict(X)

    jobs = {name: make_estimator(name, 0, "none").fit for name in METHODS}
    stumps = library.StumpBoostClassifier()
    stumps.text_model, jobs["`StumpBoostClassifier`"] = None, stumps.fit
    jobs["`suggest`"] = lambda X, y: library.suggest(X, y, text_model=None)
    jobs["Baseline: a random forest on the labels alone"] = forest
    cases = [(X, hide_labels(truth, n, random_state=0)) for X, truth, n in tables.values()]
    for name, job in jobs.items():
        job(*cases[0])
        yield [name, *(f"{timed(lambda job=job, case=case: job(*case))[0]:.2f}" for case in cases)]


def function_rows(folder):
    (X, truth), margins = synthetic(50_000, 20), np.random.default_rng(0).random(1_000_000)
    W, y, flat = graph.knn_graph(X), hide_labels(truth, 200, random_state=0), X[:, :3]
    model, file = library.AutoClassifier().fit(X, y), folder / "model"

    def certify():
        drawn = audit.Audit(margins > 0.5, margins)
        drawn.certify(margins[drawn.rows] > 0.52)

    sort = "one `np.argsort`", lambda: np.argsort(margins)
    jobs = {
        "`knn_graph`, 50,000 × 20": (
            lambda: graph.knn_graph(X),
            "`kneighbors_graph`",
            lambda: kneighbors_graph(X, 10),
        ),
        "`epsilon_graph`, 50,000 × 3": (
            lambda: graph.epsilon_graph(flat, 0.05),
            "`radius_neighbors_graph`",
            lambda: radius_neighbors_graph(flat, 0.05),
        ),
        "`smoothness` of that graph": (
            lambda: graph.smoothness(W, truth),
            "SciPy's Laplacian",
            lambda: truth @ sparse.csgraph.laplacian(W) @ truth,
        ),
        "`spectrum` of that graph": (
            lambda: graph.spectrum(W),
            "SciPy's `eigsh`",
            lambda: sparse.linalg.eigsh(graph.laplacian(W, normalized=True), 10, which="SA"),
        ),
        "`risk_bound`, 1,000,000 margins": (lambda: bounds.risk_bound(margins, 0.3), *sort),
        "`Audit` and `certify`, 1,000,000 rows": (certify, *sort),
        "`hide_labels` and `LabeledKFold`, 1,000,000 rows": (
            lambda: list(LabeledKFold().split(margins, hide_labels(margins.round(), 100))),
            *sort,
        ),
        "`save` and `load` the default": (
            lambda: (library.save(model, file), library.load(file)),
            "pickle",
            lambda: (file.write_bytes(pickle.dumps(model)), pickle.loads(file.read_bytes())),
        ),
        "`predict`, 50,000 × 20": (
            lambda: model.predict(X),
            "its fit",
            lambda: library.AutoClassifier().fit(X, y),
        ),
    }
    for name, (ours, peer, theirs) in jobs.items():
        yield comparison(name, peer, timed(ours)[0], timed(theirs)[0])[:-1]


def command_rows(folder):
    def times(n_rows, suffix):
        file, run = folder / f"{n_rows}.{suffix}", folder / f"{n_rows}-{suffix}"
        frame = as_frame(*synthetic(n_rows, 20), 200)
        {
            "csv": frame.write_csv,
            "xlsx": frame.write_excel,
            "jsonl": frame.write_ndjson,
            "parquet": frame.write_parquet,
        }[suffix](file)
        source = file, "--target", "label", "--out", run
        found = [
            fewlabel("label", *source),
            fewlabel("suggest", *source),
            fewlabel("audit", run, "--format", "csv"),
        ]
        fill_in(run / "sheets/audit-1.csv")
        found += [fewlabel("certify", run), fewlabel("predict", run, file)]
        return [f"{n_rows:,} × 20, {suffix}", *(f"{each[0]:.1f}" for each in found)]

    yield times(2000, "csv")
    yield from (times(50_000, suffix) for suffix in ("csv", "parquet", "jsonl", "xlsx"))
    yield [
        "Baseline: importing `sklearn.ensemble`",
        f"{python('-c', 'import sklearn.ensemble')[0]:.1f}",
        *[""] * 4,
    ]


if __name__ == "__main__":
    arguments, tables = parser(__doc__).parse_args(), inputs()
    warnings.simplefilter("ignore")
    publish(
        "sweep-estimators",
        ["Seconds to fit", *tables],
        list(estimator_rows(tables)),
        arguments.write,
    )
    with TemporaryDirectory() as folder:
        header = ["Job", "Baseline", "Ours", "Theirs", "Speed-up"]
        publish("sweep-functions", header, list(function_rows(Path(folder))), arguments.write)
        header = ["Seconds", "label", "suggest", "audit", "certify", "predict"]
        publish("sweep-commands", header, list(command_rows(Path(folder))), arguments.write)
