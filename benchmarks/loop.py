"""What `suggest` gains over random labels, and how often an audit's claims fail."""

from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import gmean

from benchmarks.common import error, parser, publish
from benchmarks.protocol import read_sample
from fewlabel import AutoClassifier
from fewlabel.audit import Audit
from fewlabel.model_selection import hide_labels
from fewlabel.suggestion.choosing import choose

SEEDS, AUDITS = range(3), 2000


def suggested(frame, truth, seed):
    """The rows that `suggest` gives, but with one warm model for all rounds, which is quicker."""
    y, model = np.full(len(truth), np.nan), AutoClassifier(warm_start=True, random_state=seed)
    for _ in range(5):
        rows = choose(model, frame, y, 20, None, ()).rows
        y[rows] = truth[rows]
    return y


def compare(path):
    """The errors after random and after suggested labels, and the miss of the latter's estimate."""
    (frame, truth), found = read_sample(path), []
    model = AutoClassifier(warm_start=True, random_state=0)
    for seed in SEEDS:
        labelings = hide_labels(truth, 100, random_state=seed), suggested(frame, truth, seed)
        errors = [error(model.fit_predict(frame, y), truth, y) for y in labelings]
        found.append([*errors, abs(model.summary_.estimated_error - errors[1])])
    return np.mean(found, axis=0)


def real_predictions(path):
    frame, truth = read_sample(path)
    y = hide_labels(truth, 100, random_state=0)
    model, hidden = AutoClassifier(random_state=0).fit(frame, y), np.isnan(y)
    return (model.transduction_ != truth)[hidden], model.label_distributions_.max(axis=1)[hidden]


def audit_row(name, wrong, confidences):
    found = []
    for seed in range(AUDITS):
        audit = Audit(np.zeros(len(wrong)), confidences, random_state=seed)
        result = audit.certify(wrong[audit.rows] * 1.0)
        afterwards = (audit.certify(wrong[audit.rows] * 1.0, share) for share in (0.05, 0.15, 0.2))
        fails = [
            wrong[c.accepted].sum() > c.max_error * c.accepted_rows for c in (result, *afterwards)
        ]
        found.append(
            [wrong.mean() > result.error_bound, fails[0], any(fails[1:]), result.accepted.mean()]
        )
    return [name, *(f"{share:.1%}" for share in (wrong.mean(), *np.mean(found, axis=0)))]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--tables", type=Path, required=True, help="a folder of Parquet files")
    arguments, parallel = options.parse_args(), Parallel(-1)
    paths = sorted(arguments.tables.glob("*.parquet"))
    random, chosen, missed = np.transpose(parallel(map(delayed(compare), paths)))
    rows = [
        [
            "Error after `suggest`, over the error after random labels",
            f"{gmean((chosen + 1e-3) / (random + 1e-3)):.2f}",
        ],
        [
            "The same, with 0.01 added to each error as in the score",
            f"{gmean((chosen + 0.01) / (random + 0.01)):.2f}",
        ],
        ["Tables on which `suggest` is better", f"{np.sum(chosen < random)} of {len(paths)}"],
        ["The estimate's mean miss after `suggest`", f"{100 * missed.mean():.1f} points"],
    ]
    publish("suggest", ["After 100 labels", ""], rows, arguments.write)

    barely = np.diff(np.ceil(np.arange(10_001) * 0.1001)) > 0
    cases = [(path.stem, *real_predictions(path)) for path in paths[::5]]
    cases.append(("Worst case: just over 10% wrong at every size", barely, -np.arange(10_000)))
    cases.append(("Worst case: the same, with all confidences tied", barely, np.ones(10_000)))
    header = ["Predictions", "True error", "Overall claim fails", "Accepted claim fails"]
    header += ["Any of three later tolerances fails", "Rows accepted"]
    publish(
        "audits", header, parallel(delayed(audit_row)(*case) for case in cases), arguments.write
    )
