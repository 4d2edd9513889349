"""Small classes: the F1 of a class that is cut to 3% of its table, as the labels grow."""

import warnings
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from benchmarks.cases import with_scarce
from benchmarks.common import parser, publish, read_table
from benchmarks.labeling import KEPT_ASIDE, Table
from fewlabel import AutoClassifier
from fewlabel.features import TableEncoder
from fewlabel.suggestion.choosing import choose

SHARE, COUNTS = 0.03, (40, 100, 200)


def uniform(model, table, seed):
    return [table.uniform(count, seed) for count in COUNTS]


def suggested(model, table, seed):
    """From one row of each class, 20 rows at a time."""
    y = table.quota(1, seed)
    for done in range(20, max(COUNTS) + 1, 20):
        rows = choose(model, table.frame, y, done - np.sum(y >= 0), None, ()).rows
        y[rows] = table.truth[rows]
        if done in COUNTS:
            yield y.copy()


def measure(path, labelings, seeds):
    """By seed and count: our F1, the peer's, whether we predict none, and our count's ratio."""
    whole = Table(*read_table(path)).sample(2400)
    smallest = np.bincount(whole.truth).argmin()
    table = with_scarce(whole, smallest, SHARE, merged=True)
    vectors = TableEncoder().fit(table.frame).parts(table.frame).vectors
    X = vectors if vectors.shape[1] else table.matrix()
    model, found = AutoClassifier(warm_start=True, random_state=0), []
    for y in (y for seed in range(seeds) for y in labelings(model, table, seed)):
        hidden, peer = np.isnan(y), LogisticRegression(alpha=0.1, class_weight="balanced")
        truth, ours = table.truth[hidden], model.fit(table.frame, y).transduction_[hidden]
        theirs = peer.fit(X[~hidden], y[~hidden]).predict(X[hidden])
        counted = model.label_distributions_[:, 1].sum() / table.truth.sum()
        found.append([f1_score(truth, ours), f1_score(truth, theirs), not ours.any(), counted])
    return np.reshape(found, (seeds, len(COUNTS), -1))


def row(name, found):
    ours, theirs, none, _ = found.mean(axis=0).T
    cells = [f"{a:.2f} / {b:.2f}" for a, b in zip(ours, theirs, strict=True)]
    return [name, *cells, f"{none.mean():.0%}", f"{np.median(found[..., 3]):.2f}"]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--tables", type=Path, required=True, help="a folder of Parquet files")
    options.add_argument("--text", type=Path, required=True, help="has sms_spam and ag_news")
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    sms, news = (arguments.text / f"{name}.parquet" for name in ("sms_spam", "ag_news"))
    aside = [measure(arguments.tables / f"{name}.parquet", uniform, 5) for name in KEPT_ASIDE]
    rows = [
        row("sms_spam, 20 seeds", measure(sms, uniform, 20)),
        row("sms_spam, labels from `suggest`, 3 seeds", measure(sms, suggested, 3)),
        row("ag_news, 5 seeds", measure(news, uniform, 5)),
        row("The eight tables kept aside, 5 seeds", np.concatenate(aside)),
    ]
    labels = (f"{count} labels" for count in COUNTS)
    header = ["F1: ours / logistic", *labels, "None predicted", "Counted / true"]
    publish("rare", header, rows, arguments.write)
