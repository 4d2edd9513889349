"""Parquet files. The output is the input's own Arrow table, with more columns."""

import json
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
from pyarrow import parquet

from fewlabel.errors import InputError
from fewlabel.limits import check_columns, check_memory
from fewlabel.tables.table import RESULT_PREFIX, Table

FRAME_MARK = b"fewlabel"
"""A key in the metadata of a saved frame, which tells it from a user's file of the same name."""


class ParquetTable(Table):
    def __init__(self, source: pa.Table) -> None:
        cells = pl.DataFrame([_cells(c).alias(str(i)) for i, c in enumerate(source.columns)])
        super().__init__(source.column_names, cells)
        own = [
            i for i, name in enumerate(source.column_names) if not name.startswith(RESULT_PREFIX)
        ]
        self.source = source.select(own)
        if self.results.width and (pandas := source.schema.pandas_metadata):
            # Else pandas would give new results the types of the earlier ones.
            pandas["columns"] = [c for c in pandas["columns"] if c["name"] not in self.results]
            metadata = source.schema.metadata | {b"pandas": json.dumps(pandas)}
            self.source = self.source.replace_schema_metadata(metadata)

    def _write(self, path: Path, results: pl.DataFrame) -> None:
        table = self.source
        for column in results:
            table = table.append_column(column.name, column.to_arrow())
        with path.open("wb") as file:
            parquet.write_table(table, file, compression="zstd")


def read_parquet(path: Path) -> ParquetTable:
    with path.open("rb") as file:
        try:
            # Spark's timestamps reach years that nanoseconds, the default unit, cannot hold.
            source = parquet.ParquetFile(file, coerce_int96_timestamp_unit="us")
            check_columns(width := len(source.schema_arrow))
            check_memory(path, 24 * width * source.metadata.num_rows)
            return ParquetTable(source.read())
        except pl.exceptions.ComputeError as error:
            raise InputError(
                f"{path} has a column of a type that cannot be read: {error}"
            ) from error
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise InputError(f"{path} is damaged or cut off ({error}). Export it again.") from error


def is_saved_frame(path: Path) -> bool:
    try:
        return FRAME_MARK in (parquet.read_schema(path).metadata or {})
    except pa.ArrowException, OSError:
        return False


def _cells(column: pa.ChunkedArray) -> pl.Series:
    if isinstance(column.type, pa.UuidType):
        digits = _cells(column.cast(column.type.storage_type)).bin.encode("hex")
        return digits.str.replace("(.{8})(.{4})(.{4})(.{4})", "${1}-${2}-${3}-${4}-")
    return pl.Series(column.cast(_plain(column.type)))


def _plain(kind: Any) -> Any:
    """A type for the same values that polars can compute with."""
    if isinstance(kind, pa.BaseExtensionType):
        return _plain(kind.storage_type)
    if pa.types.is_timestamp(kind) and (kind.tz or "").startswith(("+", "-")):
        return pa.timestamp(kind.unit, "UTC")
    if pa.types.is_decimal256(kind) or pa.types.is_float16(kind):
        return pa.float64()
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _plain(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.list_(_plain(pa.struct([kind.key_field, kind.item_field])))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.large_list(_plain(kind.value_type))
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(_plain(kind.value_type), kind.list_size)
    return kind
