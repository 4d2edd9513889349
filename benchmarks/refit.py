"""What a warm refit with ten more labels costs, beside a fit from scratch."""

from pathlib import Path

import numpy as np

from benchmarks.commands import as_frame, synthetic
from benchmarks.common import error, parser, publish, read_table, timed
from benchmarks.labeling import Table
from fewlabel import AutoClassifier


def row(name, table, count):
    """The texts' vectors are in their cache for both fits."""
    before, after, times = table.uniform(count, 0), table.uniform(count + 10, 0), []
    for _ in range(3):
        warm = AutoClassifier(warm_start=True, random_state=0).fit(table.frame, before)
        models = warm, AutoClassifier(random_state=0)
        times.append([timed(lambda m=model: m.fit(table.frame, after))[0] for model in models])
    ours, theirs = np.median(times, axis=0)
    errors = (f"{error(model.transduction_, table.truth, after):.3f}" for model in models)
    return [name, f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}", " / ".join(errors)]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--text", type=Path, required=True, help="a folder with the text sets")
    arguments, rows = options.parse_args(), []
    for n_classes in (2, 10):
        X, truth = synthetic(2000, n_classes=n_classes)
        table = Table(as_frame(X, truth, 0).drop("label"), truth)
        rows.append(row(f"2,000 × 50, 100 labels of {n_classes} classes", table, 100))
    for name in ("trec", "banking77"):
        table = Table(*read_table(arguments.text / f"{name}.parquet")).sample(5000)
        rows.append(row(f"5,000 texts of {name}, 400 labels", table, 400))
    publish(
        "refit", ["Table", "Warm", "Cold", "Ratio", "Error, warm / cold"], rows, arguments.write
    )
