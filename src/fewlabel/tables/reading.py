"""Open a user's file, whatever its format."""

from pathlib import Path

from fewlabel.errors import InputError
from fewlabel.limits import check_memory
from fewlabel.tables.table import Table

_WORKBOOK, _PARQUET, _JSON = "an Excel workbook", "Parquet", "JSON Lines"
_TEXT = "CSV or other text"
FORMATS = {".xlsx": _WORKBOOK, ".xlsm": _WORKBOOK, ".parquet": _PARQUET, ".pq": _PARQUET}
FORMATS |= dict.fromkeys((".jsonl", ".ndjson", ".json"), _JSON)
_STARTS = {b"PK\x03\x04": _WORKBOOK, b"PAR1": _PARQUET, b'{"': _JSON}
_UNREAD = {
    b"\xd0\xcf\x11\xe0": "is an old or password-protected workbook. Save it as plain .xlsx",
    b"\x1f\x8b": "is compressed. Unpack it first",
}
_FIXES = {_WORKBOOK: ".xlsx", _PARQUET: ".parquet", _JSON: ".jsonl"}


def read_table(
    path: Path, target: str | None, *, encoding: str | None = None, sheet: str | None = None
) -> Table:
    """Read a file. `target` names a column, which tells the header from title rows."""
    kind = _format(path)
    if sheet is not None and kind != _WORKBOOK:
        raise InputError(f"{path} is {kind}, which has no sheets. Leave out --sheet.")
    _check_size(path, kind)
    # Each format loads its own libraries.
    if kind == _WORKBOOK:
        from fewlabel.tables.excel.workbook import read_workbook

        return read_workbook(path, target, sheet)
    if kind == _PARQUET:
        from fewlabel.tables.parquet import read_parquet

        return read_parquet(path)
    if kind == _JSON:
        from fewlabel.tables.text.json_lines import read_json_lines

        return read_json_lines(path, encoding)
    from fewlabel.tables.text.delimited import read_delimited

    return read_delimited(path, target, encoding)


def _check_size(path: Path, kind: str) -> None:
    if kind != _PARQUET:  # Its size on disk says little, so it is judged by its cells.
        check_memory(path, path.stat().st_size * (4 if kind == _TEXT else 12))


def _format(path: Path) -> str:
    """The format that the extension names, unless the first bytes belie it."""
    if not path.is_file():
        problem = "is a folder, not a file" if path.is_dir() else "does not exist"
        raise InputError(f"{path} {problem}. Check the path.")
    with path.open("rb") as file:
        start = file.read(8)
    if not start:
        raise InputError(f"{path} is empty. Export it again.")
    for magic, problem in _UNREAD.items():
        if start.startswith(magic):
            raise InputError(f"{path} {problem}.")
    named = FORMATS.get(path.suffix.lower(), _TEXT)
    found = next((kind for magic, kind in _STARTS.items() if start.startswith(magic)), None)
    if found == _PARQUET and start[4:5].isalnum() | (start[4:5] in b",;\t|"):
        found = None  # A column named PAR1.
    if found == _WORKBOOK and path.suffix.lower() in (".zip", ".ods", ".xlsb", ".numbers"):
        raise InputError(f"{path.suffix} files cannot be read. Save the table as .xlsx or .csv.")
    if found not in (None, named):
        raise InputError(f"{path} looks like {found}. Give it the extension {_FIXES[found]}.")
    if found is None and named in (_WORKBOOK, _PARQUET):
        raise InputError(f"{path} is not {named}. If it is CSV, give it the extension .csv.")
    return named
