"""Label every row with a fitted model, and write the labeled files. Workers run this too."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.errors import InputError
from fewlabel.features.strictness import lenient
from fewlabel.files import digest
from fewlabel.run.folder.commit import MODEL
from fewlabel.run.folder.predictions import Naming, as_predictions, open_model
from fewlabel.run.folder.record import Piece
from fewlabel.run.learning.findings import count_classes
from fewlabel.run.learning.problem import Problem
from fewlabel.run.options import Source
from fewlabel.run.source.pieces import open_piece
from fewlabel.run.workers import Map
from fewlabel.tables import Table


def label_pieces(
    problem: Problem, model: Any, pieces: list[Piece], draft: Path, spread: Map, in_full: bool
) -> tuple[pl.DataFrame, list[str]]:
    """Give all predictions, and each file's digest. The model must be saved in `draft` already."""
    data = problem.data
    naming = Naming(data.source.target, count_classes(problem), problem.label_type)
    if data.table:
        predictions = as_predictions(model.label_distributions_, problem.labels.codes, in_full)
        return predictions, [naming.write(data.table, draft / pieces[0].output, predictions)]
    given = np.full(len(data.keys), -1, np.int16)
    given[data.positions] = problem.labels.codes
    job = _Job(data.source, naming, draft.resolve(), digest(draft / MODEL), in_full)
    calls = zip(pieces, np.split(given, data.starts[1:-1]), strict=True)
    frames, digests = zip(*spread(job.label, list(calls)), strict=True)
    return pl.concat(frames), list(digests)


@dataclass(frozen=True)
class _Job:
    """The model in `draft` has the digest `version`. `in_full` keeps every probability."""

    source: Source
    naming: Naming
    draft: Path
    version: str
    in_full: bool

    def label(self, piece: Piece, given: np.ndarray) -> tuple[pl.DataFrame, str]:
        table = open_unchanged(self.source, piece.name, piece.sha256)
        model = open_model(self.draft / MODEL, self.version)
        with lenient():  # The fit saw only a sample of this table's cells.
            predictions = as_predictions(model.predict_proba(table.records), given, self.in_full)
        return predictions, self.naming.write(table, self.draft / piece.output, predictions)


def open_unchanged(source: Source, name: str, sha256: str) -> Table:
    """A partition that the step has read before, when it had this digest."""
    if digest(file := source.path / name) != sha256:
        raise InputError(f"{file} changed during the run. Run again once it is written.")
    return open_piece(file, source)
