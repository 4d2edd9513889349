"""AutoClassifier beside AutoGluon, on the tables kept aside.

AutoGluon has no build for this Python, so `--python` names the interpreter of an environment with
`pip install 'autogluon.tabular[lightgbm,catboost,xgboost,fastai]' 'plum-dispatch<2.6'`. With a
later plum-dispatch, its fastai network fails to train. It runs with its defaults.
"""

import json
import subprocess
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from scipy.stats import gmean

from benchmarks.common import error, parser, publish
from benchmarks.labeling import KEPT_ASIDE, Table, under
from fewlabel import AutoClassifier

HABITS = {"few": "Few, at random", "more": "More, at random", "each": "A few of each class"}
SEEDS = range(2)
PEER = """
import json, sys, tempfile, time
import pandas as pd
from autogluon.tabular import TabularPredictor

for line in sys.stdin:
    rows, start = pd.read_parquet(line.strip()), time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        kind = "binary" if rows["label"].nunique() == 2 else "multiclass"
        model = TabularPredictor("label", problem_type=kind, path=folder, verbosity=0)
        labels = model.fit(rows.dropna(subset="label").astype({"label": int})).predict(rows)
    print("RESULT", json.dumps([labels.tolist(), time.process_time() - start]), flush=True)
"""


def ours(table, y):
    start = time.process_time()
    labels = AutoClassifier(random_state=0).fit_predict(table.frame, y)
    return error(labels, table.truth, y), time.process_time() - start


def theirs(peer, table, y):
    with TemporaryDirectory() as folder:
        file = Path(folder, "rows.parquet")
        table.frame.with_columns(label=pl.Series(y)).write_parquet(file)
        print(file, file=peer.stdin, flush=True)
        result = next(line for line in peer.stdout if line.startswith("RESULT "))
    labels, seconds = json.loads(result.removeprefix("RESULT "))
    return error(np.array(labels), table.truth, y), seconds


def habit_row(peer, tables, habit):
    cells = []
    for table, splits in (under(habit, each, SEEDS) for each in tables):
        cells.append(np.mean([[ours(table, y), theirs(peer, table, y)] for y in splits], axis=0))
        print(habit, cells[-1].round(3).tolist(), flush=True)
    errors, times = np.transpose(cells)
    return [
        HABITS[habit],
        f"{errors[0].mean():.1%} / {errors[1].mean():.1%}",
        f"{gmean((errors[0] + 0.01) / (errors[1] + 0.01)):.2f}",
        f"{np.sum(errors[0] < errors[1])} of {len(tables)}",
        f"{times[0].mean():.1f} s / {times[1].mean():.1f} s",
    ]


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--tables", type=Path, required=True, help="a folder of Parquet files")
    options.add_argument("--python", required=True, help="an interpreter that has AutoGluon")
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    tables = [Table.read(arguments.tables / f"{name}.parquet") for name in sorted(KEPT_ASIDE)]
    ours(tables[0], tables[0].uniform(100, 0))  # This loads the compiled loops.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([arguments.python, "-I", "-c", PEER], **pipes) as peer:
        rows = [habit_row(peer, tables, habit) for habit in HABITS]
    header = ["Labels", "Mean error, ours / AutoGluon's", "Score", "Tables won", "CPU time"]
    publish("automl", header, rows, arguments.write)
