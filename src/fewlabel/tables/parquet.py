"""Parquet files, whose columns keep their types."""

from pathlib import Path

import polars as pl

from fewlabel.errors import InputError
from fewlabel.limits import check_columns, check_memory
from fewlabel.tables.table import Table


class ParquetTable(Table):
    def __init__(self, cells: pl.DataFrame, metadata: dict[str, str]) -> None:
        super().__init__(cells.columns, cells)
        self.metadata = metadata

    def _write(self, path: Path, results: pl.DataFrame) -> None:
        cells = self.cells.rename(dict(zip(self.cells.columns, map(str, self.header), strict=True)))
        with path.open("wb") as file:
            cells.hstack(results).write_parquet(file, metadata=self.metadata)


def read_parquet(path: Path) -> ParquetTable:
    try:
        with path.open("rb") as file:  # polars would take a name with [ or * for a pattern.
            check_columns(width := len(pl.read_parquet_schema(file)))
            check_memory(path, 24 * width * pl.scan_parquet(file).select(pl.len()).collect().item())
            cells, metadata = pl.read_parquet(file), pl.read_parquet_metadata(file)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{path} is damaged or cut off ({error}). Export it again.") from error
    metadata.pop("ARROW:schema", None)
    return ParquetTable(cells, metadata)
