"""What a fit found, as the run stores it: its figures, its map and a sample of its rows."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import binomtest
from sklearn.base import clone

from fewlabel.auto.summary import Summary, SuspectLabel
from fewlabel.drift.space import as_reference, reference_rows
from fewlabel.errors import InputError
from fewlabel.features.strictness import again
from fewlabel.graph.layout import lay_out
from fewlabel.model_selection import LabeledKFold
from fewlabel.representation.core import Core
from fewlabel.representation.preparation import may_be_words
from fewlabel.representation.representation import Representation
from fewlabel.representation.views import RELATED
from fewlabel.run.folder.commit import REFERENCE
from fewlabel.run.folder.predictions import chances_of, fingerprint
from fewlabel.run.folder.record import Fit, Piece, StoredClass, StoredSuspect
from fewlabel.run.problem import Problem
from fewlabel.run.steps.guesses import guess_notes
from fewlabel.storage import store

_MAP_ROWS, _MAP_LABELS = 1200, 300
_OPINION = 1.0
"""Rows of two classes lie about as far apart by their probabilities as by their columns."""
_MOST_SUSPECTS = 500
_VALIDATION_ROWS = 3000


def describe_fit(
    problem: Problem, model: Any, predictions: pl.DataFrame, pieces: list[Piece], options: dict
) -> Fit:
    data, labels, names = problem.data, problem.labels, problem.labels.classes.tolist()
    chances = chances_of(predictions, len(names))
    encoder, found = getattr(model, "encoder_", None), getattr(model, "summary_", None)
    uses = {name: column.use for name, column in encoder.columns_.items()} if encoder else {}
    unfamiliar = len(found.unfamiliar_rows) if found else np.sum(getattr(model, "unreached_", 0))

    def stored(suspect: SuspectLabel) -> StoredSuspect:
        place = data.place(data.positions[suspect.row])
        file, classes = place.piece or data.source.path.name, (suspect.given, suspect.likelier)
        given, likelier = (names[int(code)] for code in classes)
        return StoredSuspect(file, place.record + 1, given, likelier, suspect.confidence)

    estimate = _estimate(found) if found else _cross_validate(problem, model)
    classes = count_classes(problem, chances.predicted)
    if estimate and len(chances):
        fair = chances.with_error(estimate[0])
        for each, expected, hits in zip(
            classes, fair.totals(), fair.predicted_totals(), strict=True
        ):
            each.expected, each.hits = float(expected), float(hits)
    return Fit(
        options=options,
        identity=data.columns.identity,
        pieces=pieces,
        predictions=fingerprint(predictions, names),
        classes=classes,
        estimate=estimate,
        labels_only_error=float(found.labels_only_error) if found and estimate else None,
        unlabeled_helped=found and found.unlabeled_helped,
        unfamiliar_rows=round(int(unfamiliar) * len(chances) / max(1, len(labels.unlabeled))),
        suspects=list(map(stored, found.suspect_labels[:_MOST_SUSPECTS])) if found else [],
        weights=found.weights if found else {},
        shares=list(found.class_shares.values()) if found else [],
        shares_in_doubt=bool(found and found.shares_in_doubt),
        one_sided=bool(found and found.one_sided),
        unseen_share=found.unseen_share if found and not problem.listed else None,
        columns=uses | {name: f"left out ({why})" for name, why in data.columns.left_out.items()},
        notes=[*problem.notes, *guess_notes(problem, found.weights if found else {})],
    )


def count_classes(problem: Problem, predicted: Any = ()) -> list[StoredClass]:
    labels = problem.labels
    counts = np.bincount(np.array(predicted, int), minlength=len(labels.classes))
    return [
        StoredClass(name, int(given), int(count), in_source=name in problem.source_classes)
        for name, given, count in zip(labels.classes, labels.counts, counts, strict=True)
    ]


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


def _estimate(found: Summary) -> list[float] | None:
    if found.estimated_error is None or found.estimated_error_interval is None:
        return None
    return [float(found.estimated_error), *map(float, found.estimated_error_interval)]


def _cross_validate(problem: Problem, model: Any) -> list[float] | None:
    """For methods with no estimate of their own: five folds, and Wilson's 90% interval."""
    labels, features, seed = problem.labels, problem.features, problem.data.source.seed
    rows, extras = np.arange(len(labels.codes)), {"graph": problem.links}
    if problem.links is None and features is not None:
        rng = np.random.default_rng(seed)
        rows = np.r_[
            labels.sample_labeled(_VALIDATION_ROWS, rng),
            rng.permutation(labels.unlabeled)[:_VALIDATION_ROWS],
        ]
        features, extras = features[rows], {}
    y, wrong = problem.y[rows], []
    folds = LabeledKFold(shuffle=True, random_state=seed, unlabeled=None)
    try:
        with again():
            for _, fold in folds.split(rows, y):
                hidden = y.copy()
                hidden[fold] = np.nan
                wrong += list(clone(model).fit_predict(features, hidden, **extras)[fold] != y[fold])
    except InputError:  # There are too few labels to hold any out.
        return None
    test = binomtest(int(sum(wrong)), len(wrong))
    return [float(each) for each in (test.statistic, *test.proportion_ci(0.9, "wilson"))]
