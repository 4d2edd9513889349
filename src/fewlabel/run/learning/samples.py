"""The samples of its rows that a run keeps: one to compare new files with, and one for the map."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.drift.space import as_reference, reference_rows
from fewlabel.features.strictness import again
from fewlabel.graph.layout import lay_out
from fewlabel.representation.core import Core
from fewlabel.representation.preparation import may_be_words
from fewlabel.representation.representation import Representation
from fewlabel.representation.views import RELATED
from fewlabel.run.folder.commit import REFERENCE
from fewlabel.run.learning.problem import Problem
from fewlabel.storage import store

_MAP_ROWS, _MAP_LABELS = 1200, 300
_OPINION = 1.0
"""Rows of two classes lie about as far apart by their probabilities as by their columns."""


def keep_reference(model: Any, problem: Problem, draft: Path) -> None:
    """Store a sample of the encoded rows, with which `predict` compares a new file."""
    if (encoder := getattr(model, "encoder_", None)) and (features := problem.features) is not None:
        # The cells of a partitioned table hold every labeled row, but only a sample of the others.
        weights, labels = np.ones(len(features)), problem.labels
        unlabeled = len(problem.data.keys) - len(labels.labeled)
        weights[labels.labeled] = max(1, len(labels.unlabeled)) / max(1, unlabeled)
        keys = np.random.default_rng(0).exponential(size=len(weights)) / weights
        rows = np.argsort(keys)[: reference_rows(encoder)]
        with again():
            store(as_reference(encoder.matrix(features[rows])), draft / REFERENCE)


def draw_map(problem: Problem, model: Any, core: Core | None) -> pl.DataFrame:
    """A sample of the rows placed by their columns and by what the model makes of them.

    It is empty if there are only links.
    """
    schema: Any = {"x": pl.Float32, "y": pl.Float32, "code": pl.Int16, "given": pl.Boolean}
    labels, rng, features = problem.labels, np.random.default_rng(0), problem.features
    if features is None:
        return pl.DataFrame(schema=schema)
    among = core.rows if core else np.arange(len(features))
    own = labels.take(among)
    places = np.r_[rng.permutation(own.unlabeled)[:_MAP_ROWS], own.sample_labeled(_MAP_LABELS, rng)]
    rows = among[places]
    if core:
        points = core.table[RELATED][places]
    else:
        with again():
            parts = model.encoder_.parts(features[rows])
        points = Representation(parts, may_be_words(model.encoder_), seed=0)[RELATED]
    x, y = lay_out(np.hstack([points, _OPINION * np.sqrt(model.label_distributions_[rows])])).T
    columns = x, y, model.transduction_[rows], labels.codes[rows] >= 0
    return pl.DataFrame(dict(zip(schema, columns, strict=True))).cast(schema)
