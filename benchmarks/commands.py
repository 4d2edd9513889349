"""Files to run the command line on, and the time and memory that a command takes."""

import os
import subprocess
import sys
import time

import numpy as np
import polars as pl


def synthetic(n_rows, n_columns=50, n_classes=10, seed=0):
    """Overlapping classes of two clouds each, on a curved surface. Each seed gives other rows."""
    shape, rng = np.random.default_rng(0), np.random.default_rng(seed + 1)
    centers, mixing = (
        shape.normal(size=(2 * n_classes, 12)) * 1.3,
        shape.normal(size=(12, n_columns)),
    )
    clouds = rng.integers(0, 2 * n_classes, n_rows)
    X = np.tanh((centers[clouds] + rng.normal(size=(n_rows, 12))) @ mixing / 6)
    return X + 0.2 * rng.normal(size=X.shape), clouds % n_classes


def as_frame(X, truth, n_labels):
    """Four decimals a number, and the first rows labeled."""
    labels = pl.Series([f"class {code}" for code in truth[:n_labels]], dtype=pl.String)
    return pl.DataFrame(X.round(4)).with_columns(
        label=labels.extend_constant(None, len(X) - n_labels)
    )


def python(*words, **environment):
    """Seconds, peak gigabytes and standard output of a new Python process."""
    # A child's peak starts from its parent's size, so a small process stands between them.
    between = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True);"
    between += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    command, start = (
        [sys.executable, "-S", "-c", between, sys.executable, *map(str, words)],
        time.perf_counter(),
    )
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if result.returncode:
        raise RuntimeError(result.stderr)
    output, _, peak = result.stdout.rstrip().rpartition("\n")
    return time.perf_counter() - start, int(peak) * 1024 / 1e9, output


def fewlabel(*words, **environment):
    return python("-m", "fewlabel", *words, **environment)


def fill_in(sheet):
    rows = pl.read_csv(sheet, infer_schema=False)
    rows.with_columns(label=pl.lit("class 0")).write_csv(sheet)
