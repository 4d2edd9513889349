"""Pictures: AutoClassifier beside logistic regression on the same vectors."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.common import auto_error, error, parser, publish
from benchmarks.labeling import Table
from fewlabel.features import TableEncoder
from fewlabel.model_selection import hide_labels


def logistic_error(table, n_labels):
    vectors, errors = TableEncoder().fit_transform(table.frame), []
    for y in (hide_labels(table.truth, n_labels, random_state=seed) for seed in range(5)):
        model = LogisticRegression(alpha=0.1, class_weight="balanced").fit(
            vectors[y >= 0], y[y >= 0]
        )
        errors.append(error(model.predict(vectors), table.truth, y))
    return np.mean(errors)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--images", type=Path, required=True, help="a folder of Parquet files")
    arguments = options.parse_args()
    tables = {path.stem: Table.read(path) for path in sorted(arguments.images.glob("*.parquet"))}
    rows = [
        [name, n, *(f"{find(table, n):.3f}" for find in (auto_error, logistic_error))]
        for name, table in tables.items()
        for n in table.budgets.values()
    ]
    header = ["Set", "Labels", "AutoClassifier", "Same encoder, logistic"]
    publish("pictures", header, rows, arguments.write)
