"""The default's fitted constants, which `benchmarks/calibrate.py` writes to constants.json."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

FILE = "constants.json"


@dataclass(frozen=True)
class Table:
    """A matrix with names for its rows and columns, which is a linear map between named values."""

    rows: tuple[str, ...]
    columns: tuple[str, ...]
    values: Any

    def __call__(self, signs: Mapping[str, Any]) -> dict[str, Any]:
        """Each row's weighted sum of the signs that its columns name."""
        return dict(zip(self.rows, self.values @ self.inputs(signs), strict=True))

    def inputs(self, signs: Mapping[str, Any]) -> Any:
        return np.stack([np.asarray(signs[name], dtype=np.float32) for name in self.columns])

    def of(self, names: Iterable[str], otherwise: str) -> Table:
        """These rows. One that the table lacks gets the values of the row `otherwise`."""
        names = tuple(names)
        rows = [self.rows.index(name if name in self.rows else otherwise) for name in names]
        return replace(self, rows=names, values=self.values[rows])


Constants = Mapping[str, Table]


@cache
def fitted() -> Constants:
    tables = json.loads(files(__package__).joinpath(FILE).read_text("utf-8"))
    return {
        name: Table(
            tuple(table["rows"]),
            tuple(table["columns"]),
            np.array(list(table["rows"].values()), "f4"),
        )
        for name, table in tables.items()
    }
