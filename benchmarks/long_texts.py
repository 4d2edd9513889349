"""Long texts with a rare class: how well it is ranked from the first window, and from all."""

from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.common import parser, publish
from benchmarks.labeling import Table
from fewlabel import AutoClassifier
from fewlabel.defaults import ENGLISH_MODEL
from fewlabel.features.encoders.sentences import SentenceEncoder
from fewlabel.model_selection import hide_labels


def precision(table, n_labels, encoder):
    """The average precision of the rarest class among the unlabeled rows."""
    model, found = AutoClassifier(random_state=0, warm_start=True), []
    rare = np.bincount(table.truth).argmin()
    for y in (hide_labels(table.truth, n_labels, random_state=seed) for seed in range(5)):
        with patch.object(SentenceEncoder, "find", return_value=encoder):
            scores = model.fit(table.frame, y).label_distributions_[np.isnan(y), rare]
        found.append(average_precision_score(table.truth[np.isnan(y)] == rare, scores))
    return np.mean(found)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--texts", type=Path, required=True, help="a folder of Parquet files")
    arguments = options.parse_args()
    tables = {path.stem: Table.read(path) for path in sorted(arguments.texts.glob("*.parquet"))}
    whole = SentenceEncoder.find(ENGLISH_MODEL)
    rows = [
        [name, n, *(f"{precision(table, n, e):.3f}" for e in (replace(whole, windows=1), whole))]
        for name, table in tables.items()
        for n in table.budgets.values()
    ]
    publish("long-texts", ["Set", "Labels", "First 256 tokens", "All"], rows, arguments.write)
