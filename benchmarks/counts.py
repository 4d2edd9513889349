"""How often an audit's intervals for the classes hold, and how wide they are."""

import warnings
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from ppi_py import ppi_mean_ci

from benchmarks.common import parser, publish, read_table
from benchmarks.labeling import Table
from fewlabel import AutoClassifier
from fewlabel.audit.aiming import Aim, Checks
from fewlabel.audit.chances import Chances
from fewlabel.audit.counting import count_classes
from fewlabel.audit.procedure import Plan
from fewlabel.audit.sampling import Sample

ROWS, CHECKED, AUDITS, PEER_AUDITS = 5000, 300, 2000, 300


def tables(data):
    def read(name):
        return Table(*read_table(data / f"{name}.parquet")).sample(ROWS)

    sms = read("text/sms_spam")
    ham, spam = (np.flatnonzero(sms.truth == code) for code in (0, 1))
    yield "sms_spam, cut to 3% spam", sms.take(np.sort(np.r_[ham, spam[: len(ham) * 3 // 97]]))
    yield "ag_news", read("text/ag_news")
    for name in ("adult", "pendigits", "splice"):
        yield f"{name}, skewed", read(f"tables/{name}").skewed()


def predictions(table):
    y = table.uniform(table.budgets["more"], 0)
    model = AutoClassifier(random_state=0).fit(table.frame, y)
    return model.label_distributions_[np.isnan(y)], table.truth[np.isnan(y)]


def counted_width(seen, population):
    """That of the exact interval from counting alone."""
    sample = Sample(population, CHECKED)
    return sum(sample.most_wrong(int(n), 0.025) for n in (seen, CHECKED - seen)) - population


def simulate(chances, truth, draw):
    """How often the interval holds that holds least, and each class's mean width of the total."""
    n_classes, rarest = chances.n_classes, np.bincount(truth).argmin()
    totals, sizes, hits = (
        np.bincount(each, minlength=n_classes)
        for each in (truth, chances.predicted, truth[truth == chances.predicted])
    )
    holds, widths = [], []
    for _ in range(AUDITS):
        checks = draw()
        answers = truth[checks.rows]
        found = count_classes(chances, checks, answers, 0 * totals, 0.95)
        true = {"total": totals, "precision": hits / np.maximum(sizes, 1), "recall": hits / totals}
        inside = [
            (getattr(found, name).low <= value + 1e-9) & (value - 1e-9 <= getattr(found, name).high)
            for name, value in true.items()
        ]
        mended = np.sum((answers == rarest) & (chances.predicted[checks.rows] != rarest))
        holds.append(
            np.r_[*inside, found.found[rarest] <= (hits + mended)[rarest] / totals[rarest]]
        )
        widths.append(found.total.high - found.total.low)
    return np.mean(holds, axis=0).min(), np.mean(widths, axis=0)


def peer(probabilities, truth, rng):
    """The same two figures for ppi-python's totals. It takes the table to be endless."""
    one_hot, holds, widths = np.eye(probabilities.shape[1])[truth], [], []
    for _ in range(PEER_AUDITS):
        rows, others = np.split(rng.permutation(len(truth)), [CHECKED])
        with warnings.catch_warnings(action="ignore"):
            ends = [
                ppi_mean_ci(y[rows], p[rows], p[others], alpha=0.05)
                for y, p in zip(one_hot.T, probabilities.T, strict=True)
            ]
        low, high = len(truth) * np.reshape(ends, (-1, 2)).T
        holds.append((low <= one_hot.sum(axis=0)) & (one_hot.sum(axis=0) <= high))
        widths.append(high - low)
    return np.mean(holds, axis=0).min(), np.mean(widths, axis=0)


def measure(probabilities, truth):
    rng, chances, size = np.random.default_rng(0), Chances.of(probabilities), len(truth)
    rarest = np.bincount(truth).argmin()
    seen = rng.multivariate_hypergeometric(np.bincount(truth), CHECKED, 200)
    counting = np.vectorize(counted_width)(seen, size).mean(axis=0)
    aim = Aim.of(chances, rarest, CHECKED, Plan.of(size, CHECKED, 0.1).least_rows)
    even = simulate(chances, truth, lambda: Checks.even(rng.choice(size, CHECKED, False), size))
    aimed = simulate(chances, truth, lambda: aim.draw(rng))
    theirs = peer(probabilities, truth, rng)
    widths = np.mean(even[1] / counting), *((each[1] / counting)[rarest] for each in (even, aimed))
    return [even[0], aimed[0], *widths, theirs[0], np.mean(theirs[1] / counting)]


def line(name, figures):
    forms = [".1%", ".1%", ".2f", ".2f", ".2f", ".1%", ".2f"]
    return [name, *map(format, figures, forms, strict=True)]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--data", type=Path, required=True, help="with tables/ and text/ in it")
    arguments, parallel = options.parse_args(), Parallel(-1)
    cases = {name: predictions(table) for name, table in tables(arguments.data)}
    real = np.array(parallel(delayed(measure)(*case) for case in cases.values()))
    shuffle = np.random.default_rng(0).permutation
    useless = np.array(parallel(delayed(measure)(shuffle(p), truth) for p, truth in cases.values()))
    lowest = np.isin(np.arange(real.shape[1]), [0, 1, 5])
    rows = [line(name, figures) for name, figures in zip(cases, real, strict=True)]
    rows += [
        line(name, np.where(lowest, figures.min(axis=0), figures.mean(axis=0)))
        for name, figures in (("**All five**", real), ("All five, with a useless model", useless))
    ]
    header = ["Table", "Holds", "Holds with `--class`", "Width", "Width, rarest class"]
    header += ["The same with `--class`", "ppi-python holds", "ppi-python's width"]
    publish("counts", header, rows, arguments.write)
