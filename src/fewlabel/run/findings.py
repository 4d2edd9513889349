"""What a fit found, as the plain data of a summary and a map."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.auto.points import Points
from fewlabel.auto.preparation import may_be_words
from fewlabel.errors import InputError
from fewlabel.model_selection import LabeledKFold
from fewlabel.report.data import ClassCount, LabelSummary, Suspect
from fewlabel.run.folder import REPORT
from fewlabel.run.problem import Problem

_MAP_ROWS, _MAP_LABELS = 1200, 300
_MOST_SUSPECTS = 50
_VALIDATION_ROWS = 3000


def summarize(
    problem: Problem,
    model: Any,
    new_model: Callable[[], Any],
    predictions: pl.DataFrame,
    output: Path,
    method: str,
    seed: int,
) -> LabelSummary:
    labels, names = problem.labels, problem.labels.classes.tolist()
    codes = predictions.filter(~pl.col("given"))["code"].to_numpy()
    counts = zip(
        names,
        labels.counts.tolist(),
        np.bincount(codes, minlength=len(names)).tolist(),
        strict=True,
    )
    encoder = getattr(model, "encoder_", None)
    uses = {name: column.use for name, column in encoder.columns_.items()} if encoder else {}
    found = getattr(model, "summary_", None)
    estimate: Any = (
        (found.estimated_error, *found.estimated_error_interval)
        if found
        else _cross_validate(problem, new_model, seed)
    )
    unfamiliar = len(found.unfamiliar_rows) if found else np.sum(getattr(model, "unreached_", 0))
    return LabelSummary(
        output=str(output),
        report=str(output.with_name(REPORT)),
        method=method,
        seed=seed,
        rows=len(predictions),
        given=len(labels.labeled),
        predicted=len(codes),
        estimated_error=estimate and estimate[0],
        estimated_error_interval=estimate and list(estimate[1:]),
        labels_only_error=found and found.labels_only_error,
        unlabeled_helped=found and found.unlabeled_helped,
        unfamiliar_rows=round(int(unfamiliar) * len(codes) / max(1, len(labels.unlabeled))),
        suspect_labels=[
            Suspect(
                *problem.place(s.row), names[int(s.given)], names[int(s.likelier)], s.confidence
            )
            for s in (found.suspect_labels[:_MOST_SUSPECTS] if found else [])
        ],
        weights=found.weights if found else {},
        classes=[ClassCount(*count) for count in counts],
        columns=uses
        | {name: f"left out ({why})" for name, why in problem.columns.left_out.items()},
        used_links=problem.links is not None,
        notes=list(problem.notes),
    )


def draw_map(problem: Problem, model: Any) -> pl.DataFrame:
    """A sample of the rows on their first two principal axes. Empty if there are only links."""
    schema: Any = {"x": pl.Float32, "y": pl.Float32, "code": pl.Int16, "given": pl.Boolean}
    labels, rng, features = problem.labels, np.random.default_rng(0), problem.features
    if features is None:
        return pl.DataFrame(schema=schema)
    rows = np.r_[
        rng.permutation(labels.unlabeled)[:_MAP_ROWS], labels.sample_labeled(_MAP_LABELS, rng)
    ]
    parts = model.encoder_.parts(features[rows])
    x, y = np.pad(Points(parts, may_be_words(model.encoder_)).of_sample, [(0, 0), (0, 1)]).T[:2]
    columns = x, y, model.transduction_[rows], labels.codes[rows] >= 0
    return pl.DataFrame(dict(zip(schema, columns, strict=True))).cast(schema)


def _cross_validate(problem: Problem, new_model: Callable[[], Any], seed: int) -> Any:
    """For methods with no estimate of their own: five folds, and Wilson's 90% interval."""
    labels, rng, features = problem.labels, np.random.default_rng(seed), problem.features
    rows, extras = np.arange(len(labels.codes)), {"graph": problem.links}
    if problem.links is None and features is not None:
        rows = np.r_[
            labels.sample_labeled(_VALIDATION_ROWS, rng),
            rng.permutation(labels.unlabeled)[:_VALIDATION_ROWS],
        ]
        features, extras = features[rows], {}
    y, wrong = problem.y[rows], []
    try:
        with warnings.catch_warnings(action="ignore"):
            for _, fold in LabeledKFold(shuffle=True, random_state=seed, unlabeled=None).split(
                rows, y
            ):
                hidden = y.copy()
                hidden[fold] = np.nan
                wrong += list(new_model().fit_predict(features, hidden, **extras)[fold] != y[fold])
    except InputError:  # There are too few labels to hold any out.
        return None
    count, error, z = len(wrong), float(np.mean(wrong)), 1.645
    middle, reach = (
        error + z**2 / (2 * count),
        z * np.sqrt(error * (1 - error) / count + z**2 / (4 * count**2)),
    )
    return error, *(
        float(np.clip((middle + sign * reach) / (1 + z**2 / count), 0, 1)) for sign in (-1, 1)
    )
