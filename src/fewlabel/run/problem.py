"""A file, read into what an estimator takes."""

import logging
from dataclasses import dataclass

import numpy as np
import polars as pl

from fewlabel.errors import InputError
from fewlabel.labels import Labels
from fewlabel.run.options import Source
from fewlabel.run.target import read_target
from fewlabel.tables import Table, read_table

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Problem:
    table: Table
    target: str
    features: pl.DataFrame
    labels: Labels
    notes: list[str]

    @property
    def y(self) -> np.ndarray:
        """Each row's position in `labels.classes`, or NaN."""
        return np.where(self.labels.codes < 0, np.nan, self.labels.codes)


def read_problem(source: Source) -> Problem:
    logger.info("Reading %s", source.path.name)
    table = read_table(source.path, source.target, encoding=source.encoding)
    records, target = table.records, table.find(source.target)
    labels, notes = read_target(records[target], source)
    skipped = {target, *map(table.find, source.ignore)}
    features = [records[name] for name in records.columns if name not in skipped]
    if not features:
        raise InputError(f"There is no column to learn from besides {target!r}. Add one.")
    return Problem(table, target, pl.DataFrame(features), labels, table.notes + notes)
