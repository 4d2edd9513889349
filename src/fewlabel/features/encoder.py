"""A data frame with mixed columns, as matrices of numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import narwhals as nw
import numpy as np
import polars as pl
from narwhals.dependencies import is_into_dataframe
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fewlabel.defaults import IMAGE_MODEL, TEXT_MODEL
from fewlabel.errors import InputError, listing, unknown_column
from fewlabel.features.columns import (
    LABELERS_NOTE,
    Blocks,
    Category,
    Column,
    Embedding,
    LeftOut,
    Text,
)
from fewlabel.features.parsing.cells import Cells, as_cells
from fewlabel.features.parsing.numbers import decimal_mark
from fewlabel.features.parsing.pictures import Pictures
from fewlabel.features.pictures import Picture, learn_pictures, warn_unopened
from fewlabel.features.recognition import Context, is_labelers_note, learn_column
from fewlabel.features.strictness import STRICT, Seen
from fewlabel.numerics.matrix import DENSE_CELLS, Matrix, dense
from fewlabel.numerics.threads import batches, in_threads
from fewlabel.process import check_polars_works


@dataclass(frozen=True)
class Parts:
    """A table's three kinds of feature. Each has a row for each row, and may have no columns.

    `columns` each have a unit of their own. `vectors` are embeddings, whose proportions matter.
    `words` are sparse counts.
    """

    columns: Matrix
    vectors: np.ndarray
    words: Matrix

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.columns.shape[1] + self.vectors.shape[1] + self.words.shape[1]

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Any) -> Parts:
        return Parts(self.columns[rows], self.vectors[rows], self.words[rows])


class TableEncoder(TransformerMixin, BaseEstimator):
    """Turn a pandas or polars frame into numbers, without looking at any row's class.

    Numbers keep their scale, and gaps get the column's median. Categories are one-hot. Text
    and pictures are embedded. `transform` finds columns by name, so their order is free and extra
    ones are skipped. It refuses a cell that cannot be read as the fitted ones were.

    Parameters
    ----------
    text_model : str or None
        The sentence encoder for free text: a Hugging Face model or a folder. "auto" picks an
        English or a multilingual one for each column. With None or "none", text becomes word
        counts alone.
    image_model : str or None
        The encoder for columns of pictures, as paths or bytes: a DINOv2 or ViT model on Hugging
        Face or in a folder. With None or "none", no picture is read, and paths are only names.
    features : list of str or None
        Use exactly these columns, even those that look like identifiers.

    Attributes
    ----------
    columns_ : dict
        How each column is read, by name. Each value's `use` says it in words.
    """

    def __init__(
        self,
        *,
        text_model: str | None = TEXT_MODEL,
        image_model: str | None = IMAGE_MODEL,
        features: Sequence[str] | None = None,
    ) -> None:
        self.text_model = text_model
        self.image_model = image_model
        self.features = features

    def fit(self, X: Any, y: Any = None, *, labeled: np.ndarray | None = None) -> Self:
        """Learn the columns. Given the mask `labeled`, leave out those filled only there."""
        check_polars_works()
        frame = nw.from_native(X, eager_only=True)
        if 0 in frame.shape:
            raise InputError("The table has no rows, or no column to learn from.")
        if labeled is not None and len(labeled) != len(frame):
            raise InputError(f"X has {len(frame):,} rows but y has {len(labeled):,}.")
        found = dict(_named(X, self.features))
        wanted = self.features is not None
        pictures = _picture_columns(found, _model(self.image_model), None if wanted else labeled)
        others = {name: column for name, column in found.items() if name not in pictures}
        cells = dict(zip(others, in_threads(as_cells, list(others.values())), strict=True))
        context = Context(decimal_mark(cells.values()), labeled, _model(self.text_model), wanted)
        learned = in_threads(lambda name: learn_column(name, cells[name], context), list(cells))
        columns = pictures | dict(zip(cells, learned, strict=True))
        self.columns_: dict[str, Column] = {name: columns[name] for name in found}
        if not self.used_columns():
            uses = "; ".join(f"{name}: {c.use}" for name, c in list(self.columns_.items())[:5])
            raise InputError(
                f"No column can tell the rows apart ({uses}). Add one that can, or name one of "
                "these in `features` to have it used."
            )
        return self

    def fits_labels(self, X: Any, labeled: np.ndarray | None) -> bool:
        """Whether a fit on the same X would read it alike if other rows were `labeled`."""
        if any(isinstance(column, Picture) for column in self.columns_.values()):
            return False  # The same paths may lead to other pictures by now.
        return self.features is not None or all(
            is_labelers_note(as_cells(column).is_not_null().to_numpy(), labeled)
            == (self.columns_[name].use == LABELERS_NOTE.use)
            for name, column in _named(X, None)
        )

    def transform(self, X: Any) -> Matrix:
        """One matrix. Word counts are in it only for text that has no sentence encoder."""
        return self.matrix(X)

    def matrix(self, X: Any) -> Matrix:
        """The same, and never a frame, whatever `set_output` or scikit-learn's settings say."""
        return _side_by_side([next(b[k] for k in _KINDS if k in b) for b in self._blocks(X)])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Names such as price, price[gap] and city=oslo, after the fitted frame's columns."""
        check_is_fitted(self)
        names = [name + end for name, column in self.columns_.items() for end in column.suffixes()]
        return np.array(names, dtype=object)

    def parts(self, X: Any) -> Parts:
        """All features, with each kind by itself."""
        blocks = self._blocks(X)
        empty = np.empty((len(X) if is_into_dataframe(X) else np.shape(X)[0], 0))
        columns, vectors, words = ([b[kind] for b in blocks if kind in b] for kind in _KINDS)
        return Parts(
            _side_by_side(columns or [empty]),
            np.hstack(vectors or [empty]),
            sparse.hstack(words or [sparse.csr_array(empty)], format="csr"),
        )

    def used_columns(self) -> dict[str, Column]:
        return {name: c for name, c in self.columns_.items() if not isinstance(c, LeftOut)}

    def new_values(self, X: Any) -> dict[str, list[str]]:
        """By column, the commonest first, where the fit gave no reason to expect any."""
        found = {}
        for name, native in _named(X, None):
            column = self.columns_.get(name)
            if isinstance(column, Category) and column.seen:
                cells = as_cells(native)
                found[name] = column.seen.unexpected(cells, column.read(cells))
        return {name: values for name, values in found.items() if values}

    def blank_rows(self, X: Any) -> np.ndarray:
        """The positions of the rows that lack their picture or embedding, and have nothing else.

        Their features are those of an average row, which may well look like one class.
        """
        used = self.used_columns()
        if not any(isinstance(column, Picture | Embedding) for column in used.values()):
            return np.empty(0, int)
        found = self._columns_of(X)
        rows = np.arange(len(found[next(iter(used))]))
        # Pictures come last, so that only those of rows with nothing else are opened again.
        for name, column in sorted(used.items(), key=lambda pair: isinstance(pair[1], Picture)):
            if isinstance(column, Picture):
                rows = rows[column.model(Pictures(found[name]), rows.tolist()).gaps]
            elif len(rows):
                cells = as_cells(found[name]).gather(rows)
                values = column.read(cells) if column.held else cells
                rows = rows[values.is_null().to_numpy()]
        return rows

    def _columns_of(self, X: Any) -> dict[str, Any]:
        if is_into_dataframe(X):
            found = dict(_named(X, None))
        else:  # An array stands for the fitted columns, in their order.
            values = np.asarray(dense(X))
            if values.ndim != 2 or values.shape[1] != len(self.columns_):
                raise InputError(
                    f"X has shape {values.shape}, but the model was fitted on a frame with "
                    f"{len(self.columns_)} columns. Pass a frame with the same columns."
                )
            found = dict(zip(self.columns_, values.T, strict=True))
        if absent := [name for name in self.used_columns() if name not in found]:
            raise InputError(f"The table lacks {listing(absent)}, which the model was fitted on.")
        return found

    def _blocks(self, X: Any) -> list[Any]:
        check_is_fitted(self)
        check_polars_works()
        used, found = self.used_columns(), self._columns_of(X)
        strict = STRICT.get()  # The threads below do not inherit it.

        def encode(name: str) -> Blocks:
            if isinstance(column := used[name], Picture):
                return column.encode_pictures(name, Pictures(found[name]), strict)
            cells = as_cells(found[name])
            values = column.read(cells)
            if column.held:
                (column.seen or Seen()).check_cells(name, column.held, cells, values, strict)
            if strict:
                column.check(name, cells, values)
            return column.encode(cells, values)

        # Text and pictures are shared out over the threads by their encoders.
        plain = [name for name, column in used.items() if not isinstance(column, Text | Picture)]
        blocks = dict(zip(plain, in_threads(encode, plain), strict=True))
        return [blocks.get(name) or encode(name) for name in used]


_KINDS = ("columns", "vectors", "words")
_CACHED_ROWS = 4096  # Narrow blocks are joined much faster while their rows stay in the cache.


def _model(setting: Any) -> str | None:
    return None if str(setting).lower() == "none" else str(setting)


def _picture_columns(
    found: dict[str, Any], model: str | None, labeled: np.ndarray | None
) -> dict[str, Column]:
    candidates = {name: Pictures(column) for name, column in found.items()}
    columns: dict[str, Column] = {}
    for name, pictures in candidates.items():
        if not (model or pictures.are_bytes()) or not pictures.are_pictures():
            continue
        if is_labelers_note(pictures.filled(), labeled):
            columns[name] = LABELERS_NOTE
        else:
            columns[name] = learn_pictures(pictures, model) if model else LeftOut("pictures")
    # Beside pictures, a column of their former file names is nothing to remark on.
    for name, pictures in candidates.items() if model and not columns else ():
        if pictures.named_like_pictures():
            warn_unopened(name, pictures)
    return columns


def _named(X: Any, wanted: Sequence[str] | None) -> Iterator[tuple[str, Any]]:
    """Each column under its name. The fields of a struct are columns such as address.city."""
    found = {str(s.name): s for s in nw.from_native(X, eager_only=True).iter_columns()}
    for name in found if wanted is None else [wanted] if isinstance(wanted, str) else wanted:
        if name not in found:
            raise unknown_column(name, found)
        native: Cells = found[name].to_native()
        if isinstance(native, pl.Series) and native.dtype == pl.Struct:
            fields = _named(native.struct.unnest(), None)
            yield from ((f"{name}.{field}", values) for field, values in fields)
        else:
            yield name, found[name]


def _side_by_side(blocks: list[Matrix]) -> Matrix:
    width = sum(block.shape[1] for block in blocks)
    filled = sum(block.size for block in blocks)
    if blocks[0].shape[0] * width > max(DENSE_CELLS / 5, 10 * filled):
        return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
    matrices = [dense(block) for block in blocks]
    joined = np.empty((blocks[0].shape[0], width), np.result_type(*{m.dtype for m in matrices}))
    for rows in batches(len(joined), _CACHED_ROWS):
        np.concatenate([matrix[rows] for matrix in matrices], axis=1, out=joined[rows])
    return joined
