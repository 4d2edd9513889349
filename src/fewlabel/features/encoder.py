"""A data frame with mixed columns, as a matrix of numbers."""

from typing import Any, Self

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_into_dataframe
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fewlabel.errors import InputError, listing
from fewlabel.features.cells import Cells, as_cells, decimal_mark
from fewlabel.features.columns import Column, LeftOut, learn_column
from fewlabel.features.matrix import DENSE_CELLS, dense


class TableEncoder(TransformerMixin, BaseEstimator):
    """Turn a pandas or polars frame into numbers, without looking at any row's class.

    Numbers keep their scale, and gaps get the column's median. Categories are one-hot.
    `transform` finds columns by name, so their order is free and extra ones are skipped.

    Attributes
    ----------
    columns_ : dict
        How each column is read, by name. Each value's `use` says it in words.
    """

    def fit(self, X: Any, y: Any = None, *, labeled: np.ndarray | None = None) -> Self:
        """Learn the columns. Given the mask `labeled`, leave out those filled only there."""
        frame = nw.from_native(X, eager_only=True)
        if 0 in frame.shape:
            raise InputError("The table has no rows, or no column to learn from.")
        if labeled is not None and len(labeled) != len(frame):
            raise InputError(f"X has {len(frame):,} rows but y has {len(labeled):,}.")
        cells = {str(series.name): as_cells(series) for series in frame.iter_columns()}
        mark = decimal_mark(cells.values())
        self.columns_: dict[str, Column] = {
            name: learn_column(name, values, mark, labeled) for name, values in cells.items()
        }
        if not self._used():
            uses = "; ".join(f"{name}: {c.use}" for name, c in list(self.columns_.items())[:5])
            raise InputError(f"No column can tell the rows apart ({uses}). Add one that can.")
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        cells = self._cells(X)
        blocks = [column.encode(cells[name]) for name, column in self._used().items()]
        width = sum(block.shape[1] for block in blocks)
        if blocks[0].shape[0] * width > DENSE_CELLS and width > 10 * len(blocks):
            return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
        return np.hstack([dense(block) for block in blocks])

    def _used(self) -> dict[str, Column]:
        return {name: c for name, c in self.columns_.items() if not isinstance(c, LeftOut)}

    def _cells(self, X: Any) -> dict[str, Cells]:
        if is_into_dataframe(X):
            found = {str(s.name): s for s in nw.from_native(X, eager_only=True).iter_columns()}
        else:  # An array stands for the fitted columns, in their order.
            values = np.asarray(dense(X))
            if values.ndim != 2 or values.shape[1] != len(self.columns_):
                raise InputError(
                    f"X has shape {values.shape}, but the model was fitted on a frame with "
                    f"{len(self.columns_)} columns. Pass a frame with the same columns."
                )
            found = dict(zip(self.columns_, values.T, strict=True))
        if absent := [name for name in self._used() if name not in found]:
            raise InputError(f"The table lacks {listing(absent)}, which the model was fitted on.")
        return {name: as_cells(found[name]) for name in self._used()}
