"""Text: AutoClassifier beside two baselines."""

import warnings
from pathlib import Path

import numpy as np
from scipy.stats import gmean
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.semi_supervised import SelfTrainingClassifier

from benchmarks.common import error, parser, publish
from benchmarks.protocol import SEEDS, budgets, read_sample
from fewlabel import AutoClassifier
from fewlabel.defaults import ENGLISH_MODEL
from fewlabel.features.encoders.sentences import SentenceEncoder
from fewlabel.model_selection import hide_labels


def errors(frame, truth, n_labels):
    """Ours, logistic regression on the same vectors, and self-training on TF-IDF."""
    texts = frame.to_series().to_list()
    vectors, words = (
        SentenceEncoder.find(ENGLISH_MODEL)(texts),
        TfidfVectorizer().fit_transform(texts),
    )
    found = []
    for y in (hide_labels(truth, n_labels, random_state=seed) for seed in SEEDS):
        logistic = LogisticRegression(alpha=0.1, class_weight="balanced")
        self_training = SelfTrainingClassifier(LogisticRegression())
        labelings = (
            AutoClassifier(random_state=0).fit_predict(frame, y),
            logistic.fit(vectors[y >= 0], y[y >= 0]).predict(vectors),
            self_training.fit(words, np.nan_to_num(y, nan=-1)).predict(words),
        )
        found.append([error(labels, truth, y) for labels in labelings])
    return np.mean(found, axis=0)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--text", type=Path, required=True, help="a folder of Parquet files")
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    sets = {path.stem: read_sample(path) for path in sorted(arguments.text.glob("*.parquet"))}
    cells = {
        (name, n): errors(*sets[name], n) for name in sets for n in budgets(sets[name][1]).values()
    }
    rows = [[name, n, *(f"{e:.1%}" for e in found)] for (name, n), found in cells.items()]
    ratios = gmean([found[0] / found for found in cells.values()])
    rows.append(["Our error over theirs", "", "", *(f"{ratio:.2f}" for ratio in ratios[1:])])
    header = ["Set", "Labels", "AutoClassifier", "Same encoder, logistic", "TF-IDF, self-training"]
    publish("text", header, rows, arguments.write)
