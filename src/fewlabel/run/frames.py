"""Data frames as sources. A frame is saved as Parquet, and is then a file like any other."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl
import pyarrow as pa
from narwhals.dependencies import is_into_dataframe, is_pandas_dataframe
from pyarrow import parquet

from fewlabel.errors import InputError
from fewlabel.files import replacing
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.options import Source
from fewlabel.run.source.pieces import open_piece, piece_names
from fewlabel.tables import RESULT_PREFIX, Table
from fewlabel.tables.parquet import ParquetTable
from fewlabel.tables.table import typed_as

_LABEL = f"{RESULT_PREFIX}label"
_MARK = b"fewlabel"
"""A key in the metadata of a saved frame, which tells it from a user's file of the same name."""


def save_frame(frame: Any, path: Path) -> Any:
    """Gives a copy of a pandas frame, which the user's later edits do not reach, or else None."""
    table = _as_arrow(frame)
    if path.exists() and not _is_saved_frame(path):
        raise InputError(f"The frame would replace {path}. Choose another folder with --out.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        marked = table.replace_schema_metadata((table.schema.metadata or {}) | {_MARK: b"frame"})
        parquet.write_table(marked, draft)
    return frame.copy() if is_pandas_dataframe(frame) else None


def label_type(folder: RunFolder) -> pl.DataType | None:
    """That of the run's own labels, if its source has types."""
    with suppress(pa.ArrowException, OSError):
        schema = parquet.read_schema(folder.path / folder.fit.pieces[0].output)
        return pl.DataFrame(schema.empty_table().select([_LABEL])).dtypes[0]
    return None


def read_output(
    path: Path, source: Source, pandas_frame: Any, kind: pl.DataType | None = None
) -> Any:
    """A labeled file or folder with its results, on `pandas_frame` if it has that frame's rows.

    Labels that it has as text get the type `kind`.
    """
    tables = [open_piece(path / name, source) for name in piece_names(path)]
    for table in tables:
        if kind and (labels := table.results[_LABEL]).dtype == pl.String:
            table.results = table.results.with_columns(typed_as(labels, kind))
    if pandas_frame is not None and tables[0].cells.equals(
        ParquetTable(_as_arrow(pandas_frame)).cells
    ):
        results = tables[0].results.to_pandas()
        own = pandas_frame.loc[:, [not str(n).startswith(RESULT_PREFIX) for n in pandas_frame]]
        return own.assign(**{name: results[name].array for name in results})
    frame = pl.concat(map(_with_results, tables), how="diagonal_relaxed")
    return frame if pandas_frame is None else frame.to_pandas()


def _as_arrow(frame: Any) -> pa.Table:
    """A pandas index is left out, since sorting a frame must not change what its rows are."""
    if not is_into_dataframe(frame):
        raise InputError(
            f"The rows are a {type(frame).__name__}. Pass a path, or a pandas or polars frame."
        )
    try:
        frame = frame.reset_index(drop=True) if is_pandas_dataframe(frame) else frame
        return nw.from_native(frame, eager_only=True).to_arrow()
    except (pa.ArrowException, ValueError) as error:
        raise InputError(
            f"The frame cannot be saved ({error}). Give each column a name of its own and one "
            "type, for example with astype('string')."
        ) from error


def _is_saved_frame(path: Path) -> bool:
    try:
        return _MARK in (parquet.read_schema(path).metadata or {})
    except pa.ArrowException:
        return False


def _with_results(table: Table) -> pl.DataFrame:
    """A spreadsheet's titles, units and totals are left out, but a frame keeps its empty rows."""
    frame = table.cells.hstack(table.results)
    frame = frame if isinstance(table, ParquetTable) else frame[table.rows]
    texts = {name for name, kind in frame.schema.items() if kind == pl.String}
    typed = {
        "fewlabel_confidence": lambda cells: cells.str.replace(",", ".").cast(pl.Float64),
        "fewlabel_accepted": lambda cells: cells.str.to_lowercase() == "true",
    }
    return frame.with_columns(read(pl.col(name)) for name, read in typed.items() if name in texts)
