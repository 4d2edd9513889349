"""Table 1 and Figure 2 of Amini, Laviolette and Usunier (2008), beside the paper's figures."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import ranksums
from sklearn.datasets import load_breast_cancer

from benchmarks.common import DOCS, book_set, error, parser, publish, read_table
from fewlabel import SelfLearningClassifier, StumpBoostClassifier, TransductiveSVM
from fewlabel.bounds import gibbs_risk
from fewlabel.model_selection import hide_labels

SPLITS = 20
PUBLISHED = {  # SLA, SLA*, TSVM
    ("coil2", 10): (0.302, 0.255, 0.286),
    ("digit1", 10): (0.201, 0.149, 0.156),
    ("g241c", 10): (0.314, 0.248, 0.252),
    ("usps", 10): (0.342, 0.278, 0.261),
    ("pima", 10): (0.379, 0.305, 0.318),
    ("wdbc", 10): (0.168, 0.124, 0.141),
    ("coil2", 100): (0.148, 0.134, 0.152),
    ("digit1", 100): (0.091, 0.071, 0.087),
    ("g241c", 100): (0.201, 0.191, 0.196),
    ("usps", 100): (0.114, 0.112, 0.103),
    ("pima", 50): (0.284, 0.266, 0.276),
    ("wdbc", 50): (0.112, 0.079, 0.108),
}


def fixed_threshold(X, y):
    """SLA, with the threshold halfway between the extreme margins of the labeled rows."""
    margins = StumpBoostClassifier().fit(X, y).margins(X[~np.isnan(y)])
    return SelfLearningClassifier(threshold=(margins.min() + margins.max()) / 2).fit(X, y)


METHODS = {
    "Stumps alone": lambda X, y: StumpBoostClassifier().fit(X, y),
    "SLA": fixed_threshold,
    "SLA*": lambda X, y: SelfLearningClassifier().fit(X, y),
    "TSVM": lambda X, y: TransductiveSVM().fit(X, y),
}


def load(name, tables):
    if name == "pima":
        frame, truth = read_table(tables / "pima.parquet")
        return frame.to_numpy().astype(float), truth
    return load_breast_cancer(return_X_y=True) if name == "wdbc" else book_set(name)


def table_row(name, n_labels, tables):
    X, truth = load(name, tables)
    splits = [hide_labels(truth, n_labels, random_state=seed) for seed in range(SPLITS)]
    errors = [
        [error(fit(X, y).transduction_, truth, y) for y in splits] for fit in METHODS.values()
    ]
    best = min(errors, key=np.mean)
    ours = [
        f"{np.mean(own):.3f} ± {np.std(own):.3f}" + " ↓" * int(ranksums(own, best).pvalue < 0.01)
        for own in errors
    ]
    return [f"{name}, {n_labels}", *ours, *(f"{e:.3f}" for e in PUBLISHED[name, n_labels])]


def figure_2():
    figure, axes = plt.subplots(1, 3, figsize=(11, 3.2), sharey=True, layout="constrained")
    for axis, name in zip(axes, ("coil2", "digit1", "usps"), strict=True):
        X, truth = book_set(name)
        y = hide_labels(truth, 10, random_state=0)
        hidden, rounds = np.isnan(y), SelfLearningClassifier().fit(X, y).rounds_
        wrong = [(each.predictions != truth)[hidden] for each in rounds]
        risks = [gibbs_risk(r.margins[hidden], w) for r, w in zip(rounds, wrong, strict=True)]
        axis.plot(np.mean(wrong, axis=1), "o-", label="Error, unlabeled rows")
        axis.plot(risks, "s--", label="Gibbs risk, unlabeled rows")
        axis.plot([r.labeled_gibbs_risk for r in rounds], "^:", label="Gibbs risk, labeled rows")
        axis.set(title=f"{name}, 10 labels", xlabel="Round", xticks=range(len(rounds)))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--tables", type=Path, required=True, help="a folder with pima.parquet")
    arguments = options.parse_args()
    header = ["Set, labels", *METHODS, "Paper: SLA", "Paper: SLA*", "Paper: TSVM"]
    rows = [table_row(*cell, arguments.tables) for cell in PUBLISHED]
    publish("table-1", header, rows, arguments.write)
    figure_2().savefig((DOCS / "images" if arguments.write else Path()) / "figure-2.png", dpi=90)
