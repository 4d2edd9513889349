"""Refit the constants for names and guesses, one at a time on a grid. No other constant changes.

banking77 and the languages are kept aside.
"""

import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.calibrate import write
from benchmarks.common import parser
from benchmarks.labeling import Table
from benchmarks.names import NamedTable, noisy
from fewlabel.auto import constants
from fewlabel.auto.hints.joining import join
from fewlabel.auto.hints.named import learn_named
from fewlabel.auto.hints.trust import learn_hints
from fewlabel.auto.judging.estimate import HeldOut, estimate_error
from fewlabel.auto.judging.weighing import weigh
from fewlabel.auto.polling import poll
from fewlabel.features import TableEncoder
from fewlabel.representation.core import Core
from fewlabel.targets.labels import Labels
from fewlabel.targets.listed import Names

GRIDS = {
    "sharpness": (3, 2, 4.5, 6, 9),
    "pull": (0.25, 0.15, 0.35, 0.5),
    "strength": (2, 1.5, 2.5, 3, 4),
    "new in names": (0.5, 0.2, 0.35, 0.7),
    "new in guesses": (0.8, 0.4, 0.6, 1, 1.2),
}
"""The search starts from the first value of each."""


@dataclass(frozen=True)
class Case:
    """`vote` is what `join` takes after the hints. Without one, the case has no label."""

    encoder: TableEncoder
    parts: Any
    labels: Labels
    truth: np.ndarray
    vote: tuple = ()


def cases_of(named):
    table, core = named.table, None
    encoder = TableEncoder().fit(table.frame)
    parts = encoder.parts(table.frame)
    yield Case(encoder, parts, Labels(named.names, 0 * table.truth - 1), table.truth)
    uniform = (table.uniform(count, 100) for count in table.budgets.values())
    for y in (table.quota(1, 101), table.quota(2, 102), *uniform):
        labels = Labels(named.names, np.nan_to_num(y, nan=-1).astype(int))
        polled = poll(core := Core.of(parts, labels, False, 0, core), labels, None)
        evidence, task, fitted = polled.evidence, polled.task, constants.fitted()
        found = weigh(evidence, fitted)
        estimate = estimate_error(evidence, found, HeldOut.of(found.judged, evidence.truth), fitted)
        judges, rest = parts[task.anchors[task.judges]], evidence.open_rows
        vote = found, estimate.temperature, judges, evidence.truth, parts[rest]
        yield Case(encoder, parts, labels, table.truth[rest], vote)


def texts(data):
    def some_classes(count, table):
        kept = np.random.default_rng(count).choice(table.n_classes, count, replace=False)
        return table.take(np.flatnonzero(np.isin(table.truth, kept)))

    changes = [("ag_news", Table.sample), ("emotion", Table.sample)]
    changes += [("clinc150", partial(some_classes, count)) for count in (10, 25, 40)]
    for name, change in changes:
        path = data / f"text/{name}.parquet"
        yield NamedTable.read(path, change)
        yield NamedTable.read(path, lambda table, change=change: change(table).skewed(4))


def guessed(data):
    """Some guesses err at random. Others come from the same columns, and so err where we do."""
    rng = np.random.default_rng(1)
    for name in ("pima", "waveform", "vowel", "spambase", "pendigits", "isolet"):
        named = NamedTable.read(data / f"tables/{name}.parquet").meaningless(0)
        table, X = named.table, named.table.matrix()
        y = table.uniform(table.budgets["more"], 99)
        yield named.with_guesses(noisy(table, rng.uniform(0.65, 0.9), rng))
        model = LogisticRegression().fit(X[y >= 0], table.truth[y >= 0])
        yield named.with_guesses(model.predict(X))


def as_table(values):
    column = np.array(list(values.values()), "f4")[:, None]
    return {"hints": constants.Table(tuple(values), ("always",), column)}


def loss(case, values, by_brier):
    names = Names.of(case.labels.classes, {})
    hints = learn_hints(case.encoder, case.parts, case.labels, names, as_table(values))
    if case.vote:
        scores = join(hints, *case.vote).weighing.open
    else:
        unstated = np.full(len(case.labels.classes), np.nan)
        scores = learn_named(hints, case.parts, case.labels, unstated)(case.parts, None)
    if by_brier:
        return ((scores - np.eye(scores.shape[1])[case.truth]) ** 2).sum(axis=1).mean()
    return np.log(np.mean(scores.argmax(axis=1) != case.truth) + 0.02)


def calibrate(data):
    named = [case for each in texts(data) for case in cases_of(each)]
    guesses = [case for each in guessed(data) for case in cases_of(each)]
    values = {name: grid[0] for name, grid in GRIDS.items()}
    for name, grid in GRIDS.items():
        has_vote = name.startswith("new")
        cases = [c for c in (guesses if "guesses" in name else named) if bool(c.vote) == has_vote]
        losses = {
            each: np.mean([loss(c, values | {name: each}, name == "strength") for c in cases])
            for each in grid
        }
        values[name] = min(losses, key=losses.get)
        print(name, {each: round(float(own), 3) for each, own in losses.items()})
    return as_table(values)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--data", type=Path, required=True, help="has tables and text")
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    found = calibrate(arguments.data)
    if arguments.write:
        write(found)
