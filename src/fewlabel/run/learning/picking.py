"""Choose rows to ask about. A hunt looks through every partition, not only through a sample."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from fewlabel.auto.classifier import AutoClassifier
from fewlabel.errors import InputError
from fewlabel.features.strictness import lenient
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.learning.labeling import open_unchanged
from fewlabel.run.learning.problem import Problem
from fewlabel.run.learning.remembering import Remembering
from fewlabel.run.options import Source
from fewlabel.run.source.target import check_classes, class_key
from fewlabel.run.workers import Map
from fewlabel.suggestion.choosing import choose
from fewlabel.suggestion.hunting import best_rows, rank
from fewlabel.suggestion.remaining import Remaining
from fewlabel.targets.names import class_position

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Picked:
    """Rows by their `positions` in the whole table, their own `cells`, and which were `random`.

    `model` made the choice. A hunt has the `code` of its class, and knows how many are `left`.
    """

    positions: np.ndarray
    cells: pl.DataFrame
    random: np.ndarray
    model: AutoClassifier
    code: int | None
    left: Remaining | None


def pick(
    folder: RunFolder, spread: Map, problem: Problem, memory: dict, count: int, find: str | None
) -> Picked:
    source, data, labels = folder.source, problem.data, problem.labels
    key = partial(class_key, keep_case=source.keep_case)
    code = None if find is None else class_position(find, labels.classes.tolist(), key)
    logger.info("Choosing rows")
    model = problem.estimator("auto", source.seed)
    if len(labels.classes) > 1:
        check_classes(labels, source)
        with suppress(InputError):  # A class with a stated share may have no label yet.
            model.set_params(class_shares=problem.class_shares)
    Remembering(folder.path, memory).warm(model)
    if code is not None and not data.table and len(labels.unlabeled):
        return _hunt_partitions(problem, spread, model, count, code)
    asked, sampled = list(problem.asked.values()), list(problem.sampled)
    choice = choose(model, problem.features, problem.y, count, problem.links, asked, sampled, code)
    cells = data.cells[choice.rows].select(data.columns.own)
    return Picked(data.positions[choice.rows], cells, choice.random, model, code, choice.left)


def _hunt_partitions(
    problem: Problem, spread: Map, model: AutoClassifier, count: int, code: int
) -> Picked:
    """The hunt learns from the rows that are held here, and the workers then rank all."""
    data, labeled, sampled = problem.data, problem.labels.codes >= 0, list(problem.sampled)
    rng = np.random.default_rng(data.source.seed)
    ranking = rank(model, problem.features, problem.y, labeled, code, None, sampled, rng)
    free = np.ones(len(data.keys), bool)
    free[data.positions[[*problem.labels.labeled, *problem.asked.values()]]] = False
    shared = data.source, ranking.ranker, count
    each = zip(data.pieces, np.split(free, data.starts[1:-1]), strict=True)
    parts = spread(_search, [(*shared, piece.name, piece.sha256, own) for piece, own in each])
    scores = np.concatenate([part.scores for part in parts])
    scores[data.positions[labeled]] = ranking.scores[labeled]  # These are held out.
    best = np.concatenate([start + p.best for start, p in zip(data.starts, parts, strict=False)])
    order = np.argsort(-scores[best], kind="stable")[:count]
    cells = pl.concat((p.cells.select(data.columns.own) for p in parts), how="vertical_relaxed")
    left = ranking.among(scores, data.positions).left(data.positions[sampled])
    return Picked(best[order], cells[order], np.zeros(len(order), bool), model, code, left)


@dataclass(frozen=True)
class _Searched:
    """The scores of a partition's rows, and the positions and cells of the `best` free ones."""

    scores: np.ndarray
    best: np.ndarray
    cells: pl.DataFrame


def _search(
    source: Source, ranker: Callable, count: int, name: str, sha256: str, free: np.ndarray
) -> _Searched:
    records = open_unchanged(source, name, sha256).records
    with lenient():  # The hunt has learned from only a sample of this table's cells.
        scores = ranker(records)
    best = best_rows(scores, ~free, count)
    return _Searched(scores, best, records[best])
