"""What a fit found, as the run stores it: its figures and its map."""

import warnings
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import binomtest
from sklearn.base import clone

from fewlabel.auto.summary import SuspectLabel
from fewlabel.errors import InputError
from fewlabel.features.strictness import lenient
from fewlabel.model_selection import LabeledKFold
from fewlabel.process import settings_kept
from fewlabel.representation.core import Core
from fewlabel.representation.preparation import may_be_words
from fewlabel.representation.representation import Representation
from fewlabel.representation.views import RELATED
from fewlabel.run.folder.predictions import fingerprint
from fewlabel.run.folder.record import Fit, Piece, StoredClass, StoredSuspect
from fewlabel.run.problem import Problem

_MAP_ROWS, _MAP_LABELS = 1200, 300
_MOST_SUSPECTS = 50
_VALIDATION_ROWS = 3000


def describe_fit(
    problem: Problem, model: Any, predictions: pl.DataFrame, pieces: list[Piece], options: dict
) -> Fit:
    data, labels, names = problem.data, problem.labels, problem.labels.classes.tolist()
    codes = predictions["code"].filter(~predictions["given"]).to_numpy()
    encoder, found = getattr(model, "encoder_", None), getattr(model, "summary_", None)
    uses = {name: column.use for name, column in encoder.columns_.items()} if encoder else {}
    unfamiliar = len(found.unfamiliar_rows) if found else np.sum(getattr(model, "unreached_", 0))

    def stored(suspect: SuspectLabel) -> StoredSuspect:
        place = data.place(data.positions[suspect.row])
        file, classes = place.piece or data.source.path.name, (suspect.given, suspect.likelier)
        given, likelier = (names[int(code)] for code in classes)
        return StoredSuspect(file, place.record + 1, given, likelier, suspect.confidence)

    return Fit(
        options=options,
        identity=data.columns.identity,
        pieces=pieces,
        predictions=fingerprint(predictions, names),
        classes=count_classes(problem, codes),
        estimate=[float(found.estimated_error), *map(float, found.estimated_error_interval)]
        if found
        else _cross_validate(problem, model),
        labels_only_error=found and float(found.labels_only_error),
        unlabeled_helped=found and found.unlabeled_helped,
        unfamiliar_rows=round(int(unfamiliar) * len(codes) / max(1, len(labels.unlabeled))),
        suspects=list(map(stored, found.suspect_labels[:_MOST_SUSPECTS])) if found else [],
        weights=found.weights if found else {},
        shares=list(found.class_shares.values()) if found else [],
        shares_in_doubt=bool(found and found.shares_in_doubt),
        one_sided=bool(found and found.one_sided),
        unseen_share=found.unseen_share if found else None,
        columns=uses | {name: f"left out ({why})" for name, why in data.columns.left_out.items()},
        notes=list(problem.notes),
    )


def count_classes(problem: Problem, predicted: Any = ()) -> list[StoredClass]:
    labels = problem.labels
    counts = np.bincount(np.array(predicted, int), minlength=len(labels.classes))
    return [
        StoredClass(name, int(given), int(count), in_source=name in problem.source_classes)
        for name, given, count in zip(labels.classes, labels.counts, counts, strict=True)
    ]


def draw_map(problem: Problem, model: Any, core: Core | None) -> pl.DataFrame:
    """A sample of the rows on their first two principal axes. Empty if there are only links."""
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
        with lenient():
            parts = model.encoder_.parts(features[rows])
        points = Representation(parts, may_be_words(model.encoder_), seed=0)[RELATED]
    x, y = np.pad(points, [(0, 0), (0, 1)]).T[:2]
    columns = x, y, model.transduction_[rows], labels.codes[rows] >= 0
    return pl.DataFrame(dict(zip(schema, columns, strict=True))).cast(schema)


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
        with settings_kept(), warnings.catch_warnings(action="ignore"), lenient():
            for _, fold in folds.split(rows, y):
                hidden = y.copy()
                hidden[fold] = np.nan
                wrong += list(clone(model).fit_predict(features, hidden, **extras)[fold] != y[fold])
    except InputError:  # There are too few labels to hold any out.
        return None
    test = binomtest(int(sum(wrong)), len(wrong))
    return [float(each) for each in (test.statistic, *test.proportion_ci(0.9, "wilson"))]
