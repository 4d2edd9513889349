"""AutoClassifier beside its peers, under the quality protocol of docs/benchmarks.md."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Memory, Parallel, delayed
from scipy.stats import gmean
from sklearn.model_selection import KFold

from benchmarks.common import BOOK, error, parser, publish
from benchmarks.labeling import KEPT_ASIDE
from benchmarks.protocol import SEEDS, budgets, peer_errors, read_sample
from fewlabel import AutoClassifier
from fewlabel.model_selection import hide_labels

BUDGETS = "few", "more"


@dataclass
class Run:
    error: float
    estimate: float
    covered: bool
    calibration: float
    cross_validated: float


def calibration_error(confidences, right):
    """The mean gap between confidence and accuracy, over ten equal ranges of confidence."""
    bins = np.minimum(10 * confidences, 9).astype(int)
    return np.abs(np.bincount(bins, confidences - right)).sum() / len(right)


def cross_validated(model, frame, y):
    """Plain five-fold cross-validation of the whole fit."""
    labeled, wrong = np.flatnonzero(y >= 0), 0
    for _, fold in KFold(5, shuffle=True, random_state=0).split(labeled):
        hidden = y.copy()
        hidden[labeled[fold]] = np.nan
        if len(np.unique(hidden[hidden >= 0])) > 1:
            hidden = model.fit_predict(frame, hidden)
        wrong += np.sum(hidden[labeled[fold]] != y[labeled[fold]])
    return wrong / len(labeled)


def run(model, frame, truth, y, with_folds):
    model, hidden = model.fit(frame, y), np.isnan(y)
    wrong, (low, high) = (
        error(model.transduction_, truth, y),
        model.summary_.estimated_error_interval,
    )
    confidences, right = model.label_distributions_.max(axis=1), model.transduction_ == truth
    return Run(
        wrong,
        model.summary_.estimated_error,
        low <= wrong <= high,
        calibration_error(confidences[hidden], right[hidden]),
        cross_validated(model, frame, y) if with_folds else np.nan,
    )


def measure(path, peers, fold_seeds):
    """For each budget: our runs, the peers' errors, and the peers' with twice the labels."""
    warnings.simplefilter("ignore")
    (frame, truth), model = read_sample(path), AutoClassifier(warm_start=True, random_state=0)
    return {
        (path.stem, name): (
            [
                run(model, frame, truth, hide_labels(truth, n, random_state=s), s < fold_seeds)
                for s in SEEDS
            ],
            peers(path, n),
            peers(path, min(2 * n, len(truth) - 1)),
        )
        for name, n in budgets(truth).items()
    }


def ours(cell):
    return np.mean([each.error for each in cell[0]])


def score_row(title, cells, names, errors, against=1):
    def score(budget):
        chosen = [cells[name, budget] for name in names]
        return gmean([(errors(c) + 0.01) / (min(c[against].values()) + 0.01) for c in chosen])

    harmed = sum(
        errors(cell) > min(cell[1]["Logistic regression"], cell[1]["Random forest"]) + 0.02
        for (name, _), cell in cells.items()
        if name in names
    )
    shown = f"{harmed} of {2 * len(names)}" if against == 1 else ""
    return [title, *(f"{score(budget):.3f}" for budget in BUDGETS), shown]


def estimate_row(cells, budget):
    runs = [each for (_, b), cell in cells.items() if b == budget for each in cell[0]]
    folded = [each for each in runs if each.cross_validated >= 0]
    return [
        budget,
        f"{100 * np.mean([each.estimate - each.error for each in runs]):+.1f}",
        f"{100 * np.mean([abs(each.estimate - each.error) for each in folded]):.1f}",
        f"{100 * np.mean([abs(each.cross_validated - each.error) for each in folded]):.1f}",
        f"{np.mean([each.covered for each in runs]):.0%}",
        f"{np.mean([each.calibration for each in runs]):.3f}",
    ]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--tables", type=Path, required=True, help="a folder of Parquet files")
    options.add_argument("--cache", help="a folder in which to keep the peers' errors")
    options.add_argument("--fold-seeds", type=int, default=1, help="how many to cross-validate")
    arguments = options.parse_args()
    paths = sorted(arguments.tables.glob("*.parquet"))
    peers = Memory(arguments.cache, verbose=0).cache(peer_errors)
    parts = Parallel(-1)(delayed(measure)(path, peers, arguments.fold_seeds) for path in paths)
    cells, names = {k: v for part in parts for k, v in part.items()}, [p.stem for p in paths]

    rows = [
        score_row("**AutoClassifier**", cells, names, ours),
        score_row("… on the tables not from the book", cells, set(names) - set(BOOK), ours),
        score_row("… on the tables kept aside", cells, set(names) & KEPT_ASIDE, ours),
        score_row("… against the best peer with twice the labels", cells, names, ours, 2),
    ]
    for peer in cells[names[0], "few"][1]:
        rows.append(score_row(peer, cells, names, lambda cell, peer=peer: cell[1][peer]))
    publish("scores", ["", "Few labels", "More labels", "Harmed cells"], rows, arguments.write)

    header = [
        "Labels",
        "Bias",
        "Mean miss",
        "Cross-validation's miss",
        "Interval holds",
        "Calibration",
    ]
    publish("estimates", header, [estimate_row(cells, b) for b in BUDGETS], arguments.write)

    def shown(cell):
        return f"{ours(cell):.1%}", *(f"{min(peer.values()):.1%}" for peer in cell[1:])

    header = ["Table", *(f"{b}: {who}" for b in BUDGETS for who in ("ours", "peer", "peer, 2×"))]
    rows = [[name, *(text for b in BUDGETS for text in shown(cells[name, b]))] for name in names]
    publish("cells", header, rows, arguments.write)
