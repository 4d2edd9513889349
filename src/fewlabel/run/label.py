"""The main job: a file with a few labels goes in, and every row comes out labeled."""

import logging
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.run.folder import RunFolder
from fewlabel.run.methods import DEFAULT_METHOD, make_estimator
from fewlabel.run.options import Source
from fewlabel.run.problem import Problem, read_problem
from fewlabel.tables import RESULT_PREFIX

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ClassCount:
    name: str
    given: int
    predicted: int


@dataclass(frozen=True)
class LabelSummary:
    """What a run did. It is stored in run.json, and `--json` prints it."""

    output: str
    method: str
    seed: int
    rows: int
    given: int
    predicted: int
    classes: list[ClassCount]
    columns: dict[str, str]
    notes: list[str]


def label(
    source: Source, *, method: str = DEFAULT_METHOD, out: Path | None = None, seed: int = 0
) -> LabelSummary:
    """Label every row of a file, and write the run folder. On an error, nothing is written."""
    model = make_estimator(method, seed)
    problem = read_problem(source)
    folder = RunFolder(out or source.path.with_suffix(".fewlabel"), source.path, problem.target)
    logger.info("Learning from %s labels", f"{len(problem.labels.labeled):,}")
    model.fit(problem.features, problem.y)

    output = folder.path / f"labeled{source.path.suffix}"
    logger.info("Writing %s", output)
    summary = _summarize(problem, model, output, method, seed)
    results = _results(problem, model)
    files = {output.name: lambda path: problem.table.write(path, results)}
    summary.notes.extend(folder.save(files, asdict(summary)))
    return summary


def _results(problem: Problem, model: Any) -> pl.DataFrame:
    labels = problem.labels
    columns = {
        "label": pl.Series(labels.classes.tolist()).gather(model.transduction_.astype(int)),
        "confidence": model.label_distributions_.max(axis=1).round(4),
        "source": pl.Series(["given", "predicted"]).gather((labels.codes < 0).astype(int)),
    }
    return pl.DataFrame({RESULT_PREFIX + name: values for name, values in columns.items()})


def _summarize(problem: Problem, model: Any, output: Path, method: str, seed: int) -> LabelSummary:
    labels = problem.labels
    predictions = model.transduction_[labels.unlabeled].astype(int)
    predicted = np.bincount(predictions, minlength=len(labels.classes))
    counts = zip(labels.classes, labels.counts.tolist(), predicted.tolist(), strict=True)
    return LabelSummary(
        output=str(output),
        method=method,
        seed=seed,
        rows=len(labels.codes),
        given=len(labels.labeled),
        predicted=len(labels.unlabeled),
        classes=[ClassCount(*count) for count in counts],
        columns={name: column.use for name, column in model.encoder_.columns_.items()},
        notes=list(problem.notes),
    )
