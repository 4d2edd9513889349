"""Data frames as sources. A frame is saved as Parquet, and is then a file like any other."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl
import pyarrow as pa
from narwhals.dependencies import is_into_dataframe, is_pandas_dataframe
from pyarrow import parquet

from fewlabel.errors import InputError
from fewlabel.features.parsing.pictures import OPEN_PICTURES, is_open_picture
from fewlabel.files import digest, replacing
from fewlabel.run.folder.commit import RECORD
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.options import Source
from fewlabel.run.source.keys import Identity, as_text, digests
from fewlabel.run.source.pieces import open_piece, piece_names
from fewlabel.tables import RESULT_PREFIX, Table
from fewlabel.tables.parquet import FRAME_MARK, ParquetTable, is_saved_frame, read_parquet
from fewlabel.tables.records import same_name

_LABEL = f"{RESULT_PREFIX}label"


@dataclass
class OwnFrame:
    """A frame as it was given. `pandas` is a copy, which the user's later edits do not reach."""

    table: pa.Table
    pandas: Any
    sha256: str = ""

    @classmethod
    def of(cls, frame: Any, id: str | None = None) -> OwnFrame:
        if not is_into_dataframe(frame):
            raise InputError(
                f"The rows are a {type(frame).__name__}. Pass a path, or a pandas or polars frame."
            )
        pandas = frame.copy() if is_pandas_dataframe(frame) else None
        try:
            frame = frame if pandas is None else _storable(pandas, id)
            return cls(nw.from_native(frame, eager_only=True).to_arrow(), pandas)
        except InputError:
            raise
        except (pa.ArrowException, ValueError) as error:
            raise InputError(
                f"The frame cannot be saved ({error}). Give each column a name of its own."
            ) from error

    def save(self, path: Path, target: str = "") -> None:
        """Put the frame in place, unless it still is. Another `Run` may have replaced it."""
        if path.exists():
            if digest(path) == self.sha256:
                return
            if not is_saved_frame(path):
                raise InputError(
                    f"The frame would replace {path}. Choose another folder with --out."
                )
            in_use, cells = (path.parent / RECORD).exists(), ParquetTable(self.table).cells
            if in_use and not _share_rows(read_parquet(path).cells, cells, target):
                raise InputError(
                    f"{path.parent} belongs to another frame, which shares no rows with this one. "
                    "Choose another folder with --out."
                )
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            metadata = (self.table.schema.metadata or {}) | {FRAME_MARK: b"frame"}
            parquet.write_table(self.table.replace_schema_metadata(metadata), draft)
        self.sha256 = digest(path)


def label_type(folder: RunFolder) -> pl.DataType | None:
    """That of the run's own labels, if its source has types."""
    with suppress(pa.ArrowException, OSError):
        schema = parquet.read_schema(folder.path / folder.fit.pieces[0].output)
        return pl.DataFrame(schema.empty_table().select([_LABEL])).dtypes[0]
    return None


def read_output(path: Path, source: Source, own: OwnFrame | None) -> Any:
    """A labeled file or folder with its results, which must be those of `own` if there is one."""
    tables = [open_piece(path / name, source) for name in piece_names(path)]
    if own and not tables[0].cells.equals(read_parquet(source.path).cells):
        raise InputError(
            "The latest labels are those of another version of the frame. Run fewlabel label again."
        )
    if own and own.pandas is not None:
        results = tables[0].results.to_pandas()
        frame = own.pandas.loc[:, [not str(n).startswith(RESULT_PREFIX) for n in own.pandas]]
        return frame.assign(**{name: results[name].array for name in results})
    return pl.concat(map(_with_results, tables), how="diagonal_relaxed")


def _storable(frame: Any, id: str | None) -> Any:
    """A pandas index is left out unless it is the identifier, since sorting may change it."""
    levels = [name for name in frame.index.names if same_name(name, id)]
    if levels and not any(same_name(name, id) for name in frame.columns):
        frame = frame.reset_index(levels[0])
    frame = frame.reset_index(drop=True)
    for place, (_, column) in enumerate(frame.items()):
        try:
            kind = pa.array(column).type
        except pa.ArrowException, TypeError, OverflowError:  # Its values have mixed types.
            kind = None
            if any(map(is_open_picture, column)):
                raise InputError(OPEN_PICTURES) from None
        # Parquet has no categories of pandas' own types, such as the intervals of `cut`.
        if not kind or (pa.types.is_dictionary(kind) and "pandas." in str(kind.value_type)):
            frame.isetitem(place, column.astype("string"))
    return frame


def _share_rows(old: pl.DataFrame, new: pl.DataFrame, target: str) -> bool:
    """Up to half of the columns may be new or rewritten, if the others still tell rows apart."""
    common = [name for name in old.columns if name in new and not same_name(name, target)]
    kept = [n for n in common if as_text(old[n]).is_in(as_text(new[n]).implode()).any()]
    if not kept or 2 * len(kept) < min(old.width, new.width) - 1:
        return False
    before, now = (digests(each, Identity(tuple(kept), False))["loose"] for each in (old, new))
    telling = kept == common or before.n_unique() > len(before) / 2
    return telling and before.is_in(now.implode()).any()


def _with_results(table: Table) -> pl.DataFrame:
    """A spreadsheet's titles, units and totals are left out, but a frame keeps its empty rows."""
    frame = table.cells.hstack(table.results)
    frame = frame if isinstance(table, ParquetTable) else frame[table.rows]
    texts = {name for name, kind in frame.schema.items() if kind == pl.String}
    shares = (n for n in texts if n == "fewlabel_confidence" or n.startswith("fewlabel_p_"))
    marks = texts & {"fewlabel_accepted", "fewlabel_unfamiliar"}
    return frame.with_columns(
        *(frame[name].str.replace(",", ".").cast(pl.Float64) for name in shares),
        *(frame[name].str.to_lowercase() == "true" for name in marks),
    )
