"""A picture of every method on small two-dimensional sets."""

import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_circles, make_moons

from benchmarks.common import DOCS, error, parser
from fewlabel import GaussianEMClassifier, TransductiveSVM
from fewlabel.run.methods import METHODS, make_estimator

ROWS = 400
COLORS = np.array(["#0072b2", "#e69f00"])


def sets():
    rng = np.random.default_rng(0)
    noise, side = rng.normal(size=(ROWS, 2)), np.arange(ROWS) % 2
    tilt = np.array([[1, 1], [-1, 1]])
    stripes = (noise * [2, 0.22] + np.outer(side, [0, 1.6])) @ tilt
    across = noise * [1, 0.3] + np.outer(side, [0, 3])
    return {
        "Overlapping blobs": (noise + np.outer(side, [2.2, -2.2]), side),
        "Stripes": (stripes, side),
        "Moons": make_moons(ROWS, noise=0.07, random_state=0),
        "Rings": make_circles(ROWS, factor=0.4, noise=0.05, random_state=0),
        "Classes cross the gap": (across, (across[:, 0] > 0).astype(int)),
    }


def gallery():
    models = {name: make_estimator(name, 0) for name in METHODS}
    models["gaussian-em, full"] = GaussianEMClassifier("full")
    models["tsvm, rbf"] = TransductiveSVM("rbf", random_state=0)
    figure, axes = plt.subplots(
        len(models), 5, figsize=(9, 1.35 * len(models)), layout="constrained"
    )
    for column, (title, (X, truth)) in zip(axes.T, sets().items(), strict=True):
        X, y = X - X.min(axis=0), np.full(ROWS, np.nan)
        for code in (0, 1):
            y[np.flatnonzero(truth == code)[:4]] = code
        column[0].set_title(title, fontsize=10)
        for axis, name in zip(column, sorted(models), strict=True):
            labels = models[name].fit_predict(X, y).astype(int)
            axis.scatter(*X.T, c=COLORS[labels], s=4, linewidths=0)
            axis.scatter(*X[y >= 0].T, c=COLORS[truth[y >= 0]], s=30, edgecolors="black")
            axis.text(
                0.98,
                0.03,
                f"{error(labels, truth, y):.0%}",
                transform=axis.transAxes,
                ha="right",
                weight="bold",
            )
            axis.set(xticks=[], yticks=[])
    for axis, name in zip(axes[:, 0], sorted(models), strict=True):
        axis.set_ylabel(name, fontsize=9)
    return figure


if __name__ == "__main__":
    folder = DOCS / "images" if parser(__doc__).parse_args().write else Path()
    warnings.simplefilter("ignore")
    gallery().savefig(folder / "methods.png", dpi=100)
