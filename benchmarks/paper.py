"""Table 1 and Figure 2 of Amini, Laviolette and Usunier (2008), beside the paper's figures."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import ranksums
from sklearn.datasets import load_breast_cancer

from benchmarks.common import DOCS, book_set, error, parser, publish, read_table
from fewlabel import SelfLearningClassifier, StumpBoostClassifier, TransductiveSVM
from fewlabel.bounds import gibbs_risk
from fewlabel.features import TableEncoder
from fewlabel.model_selection import hide_labels

SPLITS = 20
METHODS = "Vote alone", "SLA", "SLA*", "SLA*, boosted", "TSVM"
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


def errors_of_split(X, truth, y):
    """In the order of METHODS. SLA's threshold is halfway between the labels' extreme margins."""
    model = SelfLearningClassifier().fit(X, y)
    margins = model.rounds_[0].margins[~np.isnan(y)]
    others = (
        SelfLearningClassifier(threshold=(margins.min() + margins.max()) / 2),
        SelfLearningClassifier(StumpBoostClassifier()),
        TransductiveSVM(),
    )
    fixed, boosted, tsvm = (each.fit_predict(X, y) for each in others)
    predictions = model.rounds_[0].predictions, fixed, model.transduction_, boosted, tsvm
    return [error(each, truth, y) for each in predictions]


def load(name, tables):
    if name == "pima":
        frame, truth = read_table(tables / "pima.parquet")
        return frame.to_numpy().astype(float), truth
    return load_breast_cancer(return_X_y=True) if name == "wdbc" else book_set(name)


def table_1(tables):
    rows, means = [], []
    for (name, n_labels), published in PUBLISHED.items():
        X, truth = load(name, tables)
        splits = [hide_labels(truth, n_labels, random_state=seed) for seed in range(SPLITS)]
        errors = np.transpose([errors_of_split(X, truth, y) for y in splits])
        best = min(errors, key=np.mean)
        ours = [
            f"{own.mean():.3f} ± {own.std():.3f}" + " ↓" * int(ranksums(own, best).pvalue < 0.01)
            for own in errors
        ]
        rows.append([f"{name}, {n_labels}", *ours, *(f"{each:.3f}" for each in published)])
        means.append([*errors.mean(axis=1), *published])
    return [*rows, ["Mean", *(f"{each:.3f}" for each in np.mean(means, axis=0))]]


def random_labels(truth, rng):
    """Up to 2,000 rows, with 100 labels."""
    rows = rng.permutation(len(truth))[:2000]
    return rows, hide_labels(truth[rows], 100, random_state=int(rng.integers(2**31)))


def four_of_each(truth, rng):
    """The two largest classes at 95% and 5% of up to 1,000 rows, with four labels of each."""
    largest = np.argsort(-np.bincount(truth), kind="stable")[:2]
    common, rare = (rng.permutation(np.flatnonzero(truth == code))[:950] for code in largest)
    rows = np.concatenate([rare[: max(5, len(common) // 19)], common])
    y = truth[rows].astype(float)
    y[4:-4] = np.nan
    return rows, y


def learners_row(title, draw, tables):
    """Self-learning with each learner, over all the tables and three draws."""
    errors = []
    for path in sorted(tables.glob("*.parquet")):
        frame, truth = read_table(path)
        X = TableEncoder(text_model=None).fit_transform(frame)
        draws = [draw(truth, np.random.default_rng(seed)) for seed in range(3)]
        models = SelfLearningClassifier(), SelfLearningClassifier(StumpBoostClassifier())
        errors.append(
            [
                np.mean([error(model.fit_predict(X[rows], y), truth[rows], y) for rows, y in draws])
                for model in models
            ]
        )
        print(f"{title}, {path.stem}: {np.round(errors[-1], 3)}")
    vote, boosted = np.transpose(errors)
    counts = np.sum(vote < boosted - 0.01), np.sum(vote > boosted + 0.01)
    return [title, f"{vote.mean():.3f}", f"{boosted.mean():.3f}", *counts]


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
    options.add_argument(
        "--tables", type=Path, required=True, help="Parquet tables, pima among them"
    )
    arguments = options.parse_args()
    header = ["Set, labels", *METHODS, "Paper: SLA", "Paper: SLA*", "Paper: TSVM"]
    publish("table-1", header, table_1(arguments.tables), arguments.write)
    draws = {"100 random labels": random_labels, "95% and 5%, four labels of each": four_of_each}
    rows = [learners_row(*each, arguments.tables) for each in draws.items()]
    header = ["Labels", "Vote", "Boosted", "Tables where the vote is better", "Worse"]
    publish("learners", header, rows, arguments.write)
    figure_2().savefig((DOCS / "images" if arguments.write else Path()) / "figure-2.png", dpi=90)
