"""AutoClassifier beside SetFit, which fine-tunes the same encoder on the few labels.

It needs `pip install setfit`. Sets with many classes are left out: SetFit's defaults train on all
pairs of labeled rows, which takes hours on a CPU.
"""

import os
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from datasets import Dataset
from scipy.stats import gmean
from setfit import SetFitModel, Trainer, TrainingArguments

from benchmarks.common import error, parser, publish
from benchmarks.names import NamedTable
from fewlabel import AutoClassifier
from fewlabel.defaults import ENGLISH_MODEL

SETS = "text/sms_spam", "text/trec", "text/emotion", "languages/english"
SEEDS = range(2)


def fine_tuned(named, y, folder):
    texts, labeled = named.table.frame["text"], y >= 0
    given = {"text": texts.filter(labeled).to_list(), "label": named.table.truth[labeled]}
    model = SetFitModel.from_pretrained(ENGLISH_MODEL)
    settings = TrainingArguments(output_dir=folder, report_to="none", show_progress_bar=False)
    Trainer(model=model, args=settings, train_dataset=Dataset.from_dict(given)).train()
    return error(np.asarray(model.predict(texts.to_list())), named.table.truth, y)


def ours(named, y, folder):
    os.environ["FEWLABEL_CACHE"] = folder  # The texts are encoded afresh, as the peer's are.
    return named.fit(AutoClassifier(random_state=0), y)[0]


def measure(method, named, seed):
    """The error, and the seconds of CPU time."""
    with TemporaryDirectory() as folder:
        y, start = named.table.uniform(named.table.budgets["few"], seed), time.process_time()
        return method(named, y, folder), time.process_time() - start


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--data", type=Path, required=True, help="has text and languages")
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    found = {}
    for path in (arguments.data / f"{name}.parquet" for name in SETS):
        named = NamedTable.read(path)
        each = [[measure(method, named, seed) for seed in SEEDS] for method in (ours, fine_tuned)]
        found[path.stem] = np.mean(each, axis=1)
        print(path.stem, found[path.stem].tolist(), flush=True)
    rows = [
        [name, f"{a[0]:.1%} / {b[0]:.1%}", f"{a[1]:.0f} s / {b[1]:.0f} s"]
        for name, (a, b) in found.items()
    ]
    rows.append(["Ratio", *(f"{r:.2f}" for r in gmean([a / b for a, b in found.values()]))])
    publish("setfit", ["Ours / SetFit", "Error", "CPU time"], rows, arguments.write)
