"""What a fit found, as the run stores it."""

from typing import Any

import numpy as np
import polars as pl

from fewlabel.auto.summary import SuspectLabel
from fewlabel.run.folder.predictions import chances_of, fingerprint
from fewlabel.run.folder.record import Fit, Piece, StoredClass, StoredSuspect
from fewlabel.run.learning.guesses import guess_notes
from fewlabel.run.learning.problem import Problem

_MOST_SUSPECTS = 500


def describe_fit(
    problem: Problem, model: Any, predictions: pl.DataFrame, pieces: list[Piece], options: dict
) -> Fit:
    data, labels, names = problem.data, problem.labels, problem.labels.classes.tolist()
    chances = chances_of(predictions, len(names))
    found, uses = getattr(model, "summary_", None), column_uses(model)
    unfamiliar = len(found.unfamiliar_rows) if found else np.sum(getattr(model, "unreached_", 0))

    def stored(suspect: SuspectLabel) -> StoredSuspect:
        place = data.place(data.positions[suspect.row])
        file, classes = place.piece or data.source.path.name, (suspect.given, suspect.likelier)
        given, likelier = (names[int(code)] for code in classes)
        return StoredSuspect(file, place.record + 1, given, likelier, suspect.confidence)

    estimate = _estimate(problem, model)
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
        label_type=problem.label_type,
        notes=[*problem.notes, *guess_notes(problem, found.weights if found else {})],
    )


def count_classes(problem: Problem, predicted: Any = ()) -> list[StoredClass]:
    labels = problem.labels
    counts = np.bincount(np.array(predicted, int), minlength=len(labels.classes))
    return [
        StoredClass(name, int(given), int(count), in_source=name in problem.source_classes)
        for name, given, count in zip(labels.classes, labels.counts, counts, strict=True)
    ]


def column_uses(model: Any) -> dict[str, str]:
    """How the model reads each column. One that has only links, or is not fitted, reads none."""
    encoder = getattr(model, "encoder_", None)
    return {name: column.use for name, column in encoder.columns_.items()} if encoder else {}


def _estimate(problem: Problem, model: Any) -> list[float] | None:
    if not (found := getattr(model, "summary_", None)):
        from fewlabel.run.learning.validation import cross_validate  # Its imports are slow.

        return cross_validate(problem, model)
    if found.estimated_error is None or found.estimated_error_interval is None:
        return None
    return [float(found.estimated_error), *map(float, found.estimated_error_interval)]
