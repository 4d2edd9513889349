"""AutoClassifier on labels as people give them, under the protocol of docs/benchmarks.md."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cleanlab.filter import find_label_issues
from joblib import Memory, Parallel, delayed
from scipy.stats import gmean
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks.common import error, parser, publish, read_table
from benchmarks.labeling import HABITS, KEPT_ASIDE, Table, under
from benchmarks.protocol import peers
from fewlabel import AutoClassifier
from fewlabel.suggestion.choosing import choose

SEEDS = range(3)


@dataclass(frozen=True)
class Run:
    losses: tuple[float, float]
    miss: float
    covered: bool
    flagged: np.ndarray
    slipped: np.ndarray


def losses(predicted, truth, y):
    """The error, and one minus the macro F1."""
    hidden = np.isnan(y)
    return error(predicted, truth, y), 1 - f1_score(
        truth[hidden], predicted[hidden], average="macro"
    )


def run(model, table, y):
    summary, labeled = model.fit(table.frame, y).summary_, np.flatnonzero(y >= 0)
    found, (low, high) = (
        losses(model.transduction_, table.truth, y),
        summary.estimated_error_interval,
    )
    flagged = np.isin(labeled, [each.row for each in summary.suspect_labels])
    slipped = y[labeled] != table.truth[labeled]
    return Run(found, summary.estimated_error - found[0], low <= found[0] <= high, flagged, slipped)


def suggested(model, table, counts):
    """y at each of these numbers of labels, which `suggest` asks for 20 at a time."""
    y = np.full(len(table.truth), np.nan)
    for done in range(20, max(counts) + 1, 20):
        rows = choose(model, table.frame, y, 20, None, ()).rows
        y[rows] = table.truth[rows]
        if done in counts:
            yield y.copy()


def peer_losses(path, habit):
    """Each peer's mean losses and, for each seed, the labels that cleanlab flags."""
    table, labelings = under(habit, Table.read(path), SEEDS)
    X, flagged = table.matrix(), []
    for y in labelings if habit == "slips" else []:
        given, folds = y[y >= 0].astype(int), KFold(5, shuffle=True, random_state=0)
        chances = cross_val_predict(
            LogisticRegression(), X[y >= 0], given, cv=folds, method="predict_proba"
        )
        flagged.append(find_label_issues(given, chances, n_jobs=1))
    each = {
        name: [losses(fit(y), table.truth, y) for y in labelings] for name, fit in peers(X).items()
    }
    return {name: np.mean(found, axis=0) for name, found in each.items()}, flagged


def measure(path, cached):
    warnings.simplefilter("ignore")
    whole, model, cells = Table.read(path), AutoClassifier(warm_start=True, random_state=0), {}
    for habit in HABITS:
        table, labelings = under(habit, whole, SEEDS)
        cells[path.stem, habit] = [run(model, table, y) for y in labelings], *cached(path, habit)
    clean = {"random": under("more", whole, [0])[1], "suggested": suggested(model, whole, [100])}
    return cells | {
        (path.stem, name): ([run(model, whole, y) for y in each],) for name, each in clean.items()
    }


def habit_row(cells, habit):
    own = {name: cell for (name, kind), cell in cells.items() if kind == habit}
    ours = {name: np.mean([each.losses for each in cell[0]], axis=0) for name, cell in own.items()}

    def scores(names):
        ratios = [
            (ours[n] + 0.01) / (np.min(list(own[n][1].values()), axis=0) + 0.01) for n in names
        ]
        return " / ".join(f"{each:.2f}" for each in gmean(ratios))

    supervised = {
        n: min(c[1][p][0] for p in ("Logistic regression", "Random forest")) for n, c in own.items()
    }
    runs = [each for cell in own.values() for each in cell[0]]
    return [
        habit,
        scores(own),
        scores(set(own) & KEPT_ASIDE),
        f"{sum(ours[name][0] > supervised[name] + 0.02 for name in own)} of {len(own)}",
        f"{100 * np.mean([each.miss for each in runs]):+.1f}",
        f"{np.mean([each.covered for each in runs]):.0%}",
    ]


def suspect_rows(cells):
    def runs(kind):
        return [each for (_, habit), cell in cells.items() if habit == kind for each in cell[0]]

    theirs = [each for (_, habit), cell in cells.items() if habit == "slips" for each in cell[2]]
    for name, flags in {
        "ours": [each.flagged for each in runs("slips")],
        "cleanlab's": theirs,
    }.items():
        found = [
            f1_score(each.slipped, own) for each, own in zip(runs("slips"), flags, strict=True)
        ]
        yield [f"F1 on the slips, {name}", f"{np.mean(found):.2f}"]
    for kind in ("random", "suggested"):
        yield [
            f"Correct {kind} labels that are flagged",
            f"{np.mean([e.flagged.mean() for e in runs(kind)]):.1%}",
        ]


def many_classes_row(path, counts):
    table = Table(*read_table(path)).sample(3000)
    model = AutoClassifier(warm_start=True, random_state=0)
    runs = [run(model, table, y) for y in suggested(model, table, counts)]
    return [
        path.stem,
        *(f"{each.losses[0] + each.miss:.0%} / {each.losses[0]:.0%}" for each in runs),
    ]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--tables", type=Path, required=True, help="a folder of Parquet files")
    options.add_argument("--text", type=Path, required=True, help="has banking77 and clinc150")
    options.add_argument("--cache", help="a folder in which to keep the peers' losses")
    arguments, parallel = options.parse_args(), Parallel(-1)
    cached = Memory(arguments.cache, verbose=0).cache(peer_losses)
    parts = parallel(
        delayed(measure)(path, cached) for path in sorted(arguments.tables.glob("*.parquet"))
    )
    cells = {key: cell for part in parts for key, cell in part.items()}
    header = [
        "Habit",
        "Score on error / macro F1",
        "Kept aside",
        "Harmed",
        "Estimate's bias",
        "Interval holds",
    ]
    publish("habits", header, [habit_row(cells, habit) for habit in HABITS], arguments.write)
    publish("suspects", ["Suspect labels", ""], list(suspect_rows(cells)), arguments.write)
    counts, paths = (
        (40, 100, 200),
        [arguments.text / f"{n}.parquet" for n in ("banking77", "clinc150")],
    )
    rows = parallel(delayed(many_classes_row)(path, counts) for path in paths)
    publish(
        "unseen",
        ["Estimated / true error", *(f"{n} labels" for n in counts)],
        rows,
        arguments.write,
    )
