"""The pieces of a data set: one file, a folder of pictures, or the partitions in a folder."""

from pathlib import Path

from fewlabel.errors import InputError, listing
from fewlabel.run.options import Source
from fewlabel.tables import Table, read_table
from fewlabel.tables.picture_folder import PictureFolder, holds_pictures

_PARTITIONS = (".csv", ".tsv", ".parquet", ".pq", ".jsonl", ".ndjson")


def is_partitioned(path: Path) -> bool:
    return path.is_dir() and not holds_pictures(path)


def output_suffix(path: Path) -> str:
    """That of a source's labeled copy. The copy of partitions is a folder, and has none."""
    return "" if is_partitioned(path) else ".csv" if path.is_dir() else path.suffix


def piece_names(path: Path) -> list[str]:
    """The paths of a folder's partitions within it. Any other source is one piece, named ""."""
    if not is_partitioned(path):
        return [""]
    files = (file.relative_to(path) for file in path.rglob("*") if file.is_file())
    # Spark and its like keep their own notes under names that start so.
    data = sorted(file for file in files if not any(p.startswith(("_", ".")) for p in file.parts))
    if others := [file.as_posix() for file in data if file.suffix.lower() not in _PARTITIONS]:
        raise InputError(f"{path} holds {listing(others)}. Leave only Parquet or CSV files in it.")
    if not data:
        raise InputError(f"{path} has no Parquet or CSV files, and no pictures. Check the path.")
    return [file.as_posix() for file in data]


def open_piece(path: Path, source: Source, hint: str | None = None) -> Table:
    """`hint` is a column by which to find the header, where the target may not be one."""
    if path.is_dir():
        return PictureFolder(path, source.target)
    try:
        return read_table(path, hint or source.target, encoding=source.encoding, sheet=source.sheet)
    except InputError as error:
        if path == source.path or path.name in str(error):
            raise
        raise type(error)(f"In {path}: {error}") from error
