"""Fit how far the single methods trust the shares found in unlabeled rows, and measure the gain."""

import warnings
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import minimize

from benchmarks.common import error, parser, publish
from benchmarks.labeling import KEPT_ASIDE, Table, under
from fewlabel.features import TableEncoder
from fewlabel.methods.common import shares
from fewlabel.representation.scaling import learn_scaling
from fewlabel.run.methods import make_estimator
from fewlabel.targets.labels import Labels

# Random labels weigh most, because their counts are already good and must not be spoiled.
WEIGHTS = {"random": 8, "equal": 1, "unequal": 0.5, "clouds": 5}


def encoded(table):
    return TableEncoder(text_model=None).fit_transform(table.frame)


def table_draws(table, rng):
    """Habit, X, truth and y, with many skews and counts."""
    X, n_classes = encoded(table), table.n_classes
    numbered = Table(pl.DataFrame({"row": np.arange(X.shape[0])}), table.truth)
    for seed in range(12):
        order = rng.permutation(n_classes) if seed % 2 else None
        part = numbered if seed < 4 else numbered.skewed(rng.choice([3, 10, 10, 30]), order)
        most = np.bincount(part.truth) * 2 // 3
        equal = rng.integers(2, 11 if n_classes > 3 else 31)
        draws = [("random", part.uniform(count, seed)) for count in part.budgets.values()]
        draws += [
            ("equal", part.quota(np.minimum(most, equal), seed)),
            ("unequal", part.quota(np.minimum(most, rng.integers(2, 11, n_classes)), seed)),
        ]
        rows = X[part.frame["row"].to_numpy()]
        rows = learn_scaling(rows)(rows)
        yield from ((habit, rows, part.truth, y) for habit, y in draws)


def cloud_draws(rng):
    """Two clear classes, which real tables seldom have."""
    for seed in range(100):
        truth = np.repeat([0, 1], [rng.integers(200, 1000), rng.integers(15, 100)])
        X = rng.normal(size=(len(truth), rng.integers(2, 30)))
        direction = rng.normal(size=X.shape[1]) ** 3
        X += np.outer(truth, rng.uniform(4, 9) * direction / np.linalg.norm(direction))
        y = Table(None, truth).quota(rng.integers(2, 12, 2), seed)
        yield "clouds", learn_scaling(X)(X), truth, y


def case(habit, X, truth, y):
    labels = Labels(np.unique(truth), np.nan_to_num(y, nan=-1).astype(int))
    sizes = np.bincount(truth[labels.unlabeled], minlength=len(labels.classes))
    return habit, shares.examine(X, labels), sizes / sizes.sum()


def hellinger(first, second):
    return np.linalg.norm(np.sqrt(first) - np.sqrt(second))


def fit_trust(tables):
    """The weights under which the shares have the least Hellinger distance to the truth."""
    rng = np.random.default_rng(0)
    cases = [case(*draw) for table in tables for draw in table_draws(table, rng)]
    cases += [case(*draw) for draw in cloud_draws(rng)]
    habits = np.array([habit for habit, _, _ in cases])

    def distances(trust):
        return np.array([hellinger(finding.shares(trust), true) for _, finding, true in cases])

    weights = [WEIGHTS[habit] for habit in habits]
    trust = minimize(lambda trust: distances(trust) @ weights, 0 * shares.TRUST, tol=0.01).x
    print("TRUST =", trust.round(2).tolist())
    counted, blended = distances(never_trusted()), distances(trust)
    for habit in WEIGHTS:
        print(habit, *(f"{each[habits == habit].mean():.4f}" for each in (counted, blended)))


def never_trusted():
    return -100 * np.eye(len(shares.TRUST))[0]


def mean_errors(method, draws):
    """With the shares from the labels' counts alone, and with those from the evidence."""
    model, fitted, errors = make_estimator(method, 0), shares.TRUST.copy(), []
    for shares.TRUST[:] in (never_trusted(), fitted):
        errors.append(np.mean([error(model.fit_predict(X, y), truth, y) for X, truth, y in draws]))
    return f"{errors[0]:.1%} → {errors[1]:.1%}"


def measure(tables, methods, seeds):
    draws = {"each": [], "few": [], "rare": []}
    for habit, own in draws.items():
        for table in tables:
            part, ys = under(habit, table, range(seeds))
            X = encoded(part)
            own += [(X, part.truth, y) for y in ys]
    return [[method, *(mean_errors(method, own) for own in draws.values())] for method in methods]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("tables", type=Path, nargs="+", help="Parquet tables")
    options.add_argument("--fit", action="store_true", help="print the weights for TRUST")
    methods = "gaussian-em entropy tsvm manifold harmonic spreading poisson self-learning"
    options.add_argument("--methods", nargs="+", default=methods.split())
    options.add_argument("--seeds", type=int, default=2)
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    tables = [Table.read(path) for path in arguments.tables if path.stem not in KEPT_ASIDE]
    if arguments.fit:
        fit_trust(tables)
    else:
        header = ["Method", "A few of each, skewed", "Random", "Random, skewed"]
        rows = measure(tables, arguments.methods, arguments.seeds)
        publish("shares", header, rows, arguments.write)
