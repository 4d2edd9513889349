"""Data frames as sources. A frame is saved as Parquet, and is then a file like any other."""

from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl
import pyarrow as pa
from narwhals.dependencies import is_into_dataframe, is_pandas_dataframe
from pyarrow import parquet

from fewlabel.errors import InputError
from fewlabel.files import replacing
from fewlabel.run.options import Source
from fewlabel.run.source.pieces import open_piece, piece_names


def save_frame(frame: Any, path: Path) -> None:
    """A pandas index is left out, since sorting a frame must not change what its rows are."""
    if not is_into_dataframe(frame):
        raise InputError(
            f"The source is a {type(frame).__name__}. Pass a path, or a pandas or polars frame."
        )
    try:
        frame = frame.reset_index(drop=True) if is_pandas_dataframe(frame) else frame
        table = nw.from_native(frame, eager_only=True).to_arrow()
    except (pa.ArrowException, ValueError) as error:
        raise InputError(
            f"The frame cannot be saved ({error}). Give each column a name of its own and one "
            "type, for example with astype('string')."
        ) from error
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        parquet.write_table(table, draft)


def read_output(path: Path, source: Source) -> pl.DataFrame:
    """The records of a labeled file or folder, with their results."""
    tables = (open_piece(path / name, source) for name in piece_names(path))
    frames = (table.records.hstack(table.results[table.rows]) for table in tables)
    frame = pl.concat(frames, how="diagonal_relaxed")
    texts = {name for name, kind in frame.schema.items() if kind == pl.String}
    typed = {
        "fewlabel_confidence": lambda cells: cells.str.replace(",", ".").cast(pl.Float64),
        "fewlabel_accepted": lambda cells: cells == "true",
    }
    return frame.with_columns(read(pl.col(name)) for name, read in typed.items() if name in texts)


def like(frame: pl.DataFrame, given: Any, same_rows: bool = False) -> Any:
    """In the library of the frame that the user gave, and with its index if the rows are its."""
    if not is_pandas_dataframe(given):
        return frame
    return frame.to_pandas().set_axis(given.index) if same_rows else frame.to_pandas()
