"""The default on one machine: its cost as tables grow, and the command line's overhead."""

import shutil
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier

from benchmarks.commands import as_frame, fewlabel, fill_in, python, synthetic
from benchmarks.common import FASHION, error, fashion_mnist, parser, publish, seconds, timed
from benchmarks.protocol import peers
from fewlabel import AutoClassifier
from fewlabel.model_selection import hide_labels
from fewlabel.tables import read_table

SEEDS = range(3)
START = """
import gc; gc.disable()
import numpy, fewlabel.cli, fewlabel.run.job, fewlabel.run.steps.label
from fewlabel.numerics.kmeans import nearest_centers
nearest_centers(numpy.eye(2), numpy.eye(2))
gc.freeze()
"""


def auto(X, y):
    return AutoClassifier(random_state=0).fit_predict(X, y)


def fashion_rows():
    X, truth = fashion_mnist(FASHION)

    def on_sample(y):
        rows = np.r_[np.flatnonzero(y >= 0), np.flatnonzero(np.isnan(y))][:2000]
        return AutoClassifier(random_state=0).fit(X[rows], y[rows]).predict(X)

    methods = {"**AutoClassifier**": lambda y: auto(X, y), "… fitted on 2,000 rows": on_sample}
    for name, method in (methods | peers(X)).items():
        times, errors = [], []
        for y in (hide_labels(truth, n, random_state=seed) for n in (40, 150) for seed in SEEDS):
            time, labels = timed(lambda y=y, method=method: method(y))
            times.append(time), errors.append(error(labels, truth, y))
        yield [
            name,
            f"{np.mean(times):.1f} s",
            *(f"{e:.3f}" for e in np.reshape(errors, (2, -1)).mean(axis=1)),
        ]


def ratio(job, ours, theirs):
    return [job, f"{ours:.3g} s", f"{theirs:.3g} s", f"{ours / theirs:.2g}×"]


def growth_rows():
    def fit(n_rows=20_000, n_columns=50, n_classes=10, n_labels=500):
        X, truth = synthetic(n_rows, n_columns, n_classes)
        return timed(lambda: auto(X, hide_labels(truth, n_labels, random_state=0)))[0]

    X, truth = synthetic(2000)
    y = hide_labels(truth, 100, random_state=0)
    forest = seconds(lambda: RandomForestClassifier().fit(X, truth), 3)
    yield ratio(
        "2,000 × 50 with 100 labels / a random forest on all labels",
        seconds(lambda: auto(X, y), 3),
        forest,
    )
    X, truth = synthetic(10_000, n_classes=80)
    y = hide_labels(truth, 2000, random_state=0)
    yield ratio(
        "10,000 × 50 with 2,000 labels of 80 classes / a random forest on all labels",
        min(timed(lambda: auto(X, y))[0] for _ in range(2)),
        min(timed(lambda: RandomForestClassifier().fit(X, truth))[0] for _ in range(2)),
    )
    base = fit()
    for name, larger in {"labels": 5000, "columns": 500, "classes": 100}.items():
        job = f"Ten times the {name} / 20,000 × 50 with 500 labels of 10 classes"
        yield ratio(job, fit(**{f"n_{name}": larger}), base)


def command_rows(folder):
    def table(n_rows, n_columns, suffix="csv"):
        frame, file = as_frame(*synthetic(n_rows, n_columns), 200), folder / f"{n_rows}.{suffix}"
        (frame.write_csv if suffix == "csv" else frame.write_excel)(file)
        return file

    def label(file, **environment):
        """Each run starts with no run folder, so that it takes nothing over."""
        shutil.rmtree(file.with_suffix(".fewlabel"), ignore_errors=True)
        return fewlabel("label", file, "--target", "label", **environment)

    def best(command, *words):
        return min(command(*words)[0] for _ in range(3))

    small, importing = table(2000, 20), best(python, "-c", "import sklearn.ensemble")
    usual = best(label, small)
    yield ratio("`--help` / importing `sklearn.ensemble`", best(fewlabel, "--help"), importing)
    yield ratio("`label` on 2,000 × 20 / importing `sklearn.ensemble`", usual, importing)
    yield ratio("… its imports and numba's start / the same", best(python, "-c", START), importing)
    yield ratio(
        "… its first run after the install, which compiles / a later one",
        label(small, NUMBA_CACHE_DIR=str(folder / "new"))[0],
        usual,
    )
    workbook, plain = (best(label, table(50_000, 20, suffix)) for suffix in ("xlsx", "csv"))
    yield ratio("`label` on a workbook of 50,000 × 20 / on the same CSV", workbook, plain)

    tenth, (time, peak, _) = label(table(100_000, 50))[0], label(file := table(1_000_000, 50))
    yield ratio(
        f"`label` on 1,000,000 × 50, which peaks at {peak:.1f} GB / on 100,000", time, tenth
    )
    run = file.with_suffix(".fewlabel")
    yield ratio(
        "`audit` on those rows / `label`", fewlabel("audit", run, "--format", "csv")[0], time
    )
    fill_in(run / "sheets/audit-1.csv")
    yield ratio("`certify` on those rows / `label`", fewlabel("certify", run)[0], time)
    results, out = pl.DataFrame({"fewlabel_label": np.zeros(1_000_000)}), folder / "out.csv"
    ours = seconds(lambda: read_table(file, "label").write(out, results), 3)
    yield ratio(
        "Reading and writing that CSV / polars alone",
        ours,
        seconds(lambda: pl.read_csv(file).write_csv(out), 3),
    )


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--only", choices=["costs", "fashion"])
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    if arguments.only != "fashion":
        with TemporaryDirectory() as folder:
            rows = [*growth_rows(), *command_rows(Path(folder))]
        publish("costs", ["This / beside that", "This", "That", "Ratio"], rows, arguments.write)
    if arguments.only != "costs":
        header = ["Method", "Time", "Error, 40 labels", "Error, 150 labels"]
        publish("fashion", header, list(fashion_rows()), arguments.write)
