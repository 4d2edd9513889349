"""Open a user's file, whatever its format."""

from pathlib import Path

from fewlabel.errors import InputError
from fewlabel.tables.delimited import read_delimited
from fewlabel.tables.table import Table


def read_table(path: Path, target: str | None, *, encoding: str | None = None) -> Table:
    """Read a file. `target` names a column, which tells the header from title rows."""
    if not path.is_file():
        problem = "is a folder, not a file" if path.is_dir() else "does not exist"
        raise InputError(f"{path} {problem}. Check the path.")
    return read_delimited(path, target, encoding)
