"""What `predict` needs and a run from an earlier release did not keep, from its labeled files."""

import numpy as np
import polars as pl

from fewlabel.drift.space import as_reference, reference_rows
from fewlabel.features.encoder import TableEncoder
from fewlabel.features.strictness import lenient
from fewlabel.numerics.matrix import Matrix
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.predictions import type_name
from fewlabel.run.source.pieces import open_piece


def reference(folder: RunFolder, encoder: TableEncoder) -> Matrix:
    """A sample of the fitted rows. This raises an `InputError` if they are gone."""
    fit, rng, samples = folder.fit, np.random.default_rng(0), []
    rate = reference_rows(encoder) / sum(piece.rows for piece in fit.pieces)
    for piece in fit.pieces:
        table = open_piece(folder.path / piece.output, folder.fitted_source)
        records = table.plain_records if fit.lists_as_text else table.records
        samples.append(records.filter(rng.random(len(records)) < rate))
    with lenient():
        return as_reference(encoder.matrix(pl.concat(samples, how="diagonal_relaxed")))


def label_type(folder: RunFolder) -> str:
    from fewlabel.run import frames  # It loads pyarrow, which a CSV file does not need.

    return type_name(frames.label_type(folder))
