"""Adding columns to a sheet.

Libraries that load and save a whole workbook drop its charts and its formulas' values, so this
edits the sheet's XML (ECMA-376, part 1, section 18.3).
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from html import escape
from itertools import chain
from pathlib import Path
from uuid import uuid4

import polars as pl
from lxml import etree
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from fewlabel.errors import InputError
from fewlabel.numerics.threads import batches
from fewlabel.tables.excel.package import SHEET_COLUMNS, Area, Sheet
from fewlabel.tables.excel.placing import Placing, unhide
from fewlabel.tables.excel.rows import each_cell

_PIECES = 10_000
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


def write_columns(
    path: Path,
    sheet: Sheet,
    top: int,
    columns: Mapping[int, pl.Series],
    placing: Placing,
    header: Sequence[str | None],
) -> None:
    """Save a copy of the workbook with these columns, by place, whose names go in row `top`."""
    if (last := max(columns)) >= SHEET_COLUMNS:
        raise InputError("The sheet has no room for more columns. Save it as CSV.")
    outline, rows = deepcopy(sheet.text.outline), sheet.text.rows
    for place in columns:
        unhide(outline, place)
    names = {place: name for place, name in enumerate(header) if name}
    joining = placing.joining(names | {p: column.name for p, column in columns.items()}, last)
    if tables := sheet.tables():  # Each column of a table must have its name as text in the header.
        columns = {p: pl.Series(name, [], pl.String) for p, name in joining.items()} | dict(columns)
    for extent in outline.iterfind("{*}dimension"):
        area = Area.of(extent)
        corner = xl_rowcol_to_cell(max(area.bottom, rows["number"][-1] - 1), max(area.right, last))
        extent.set("ref", f"A1:{corner}")
    outline.find("{*}sheetData").text = marker = uuid4().hex
    pieces, parts = _with_columns(rows, top, columns), dict[str, Iterable[bytes]]()
    for name, root in {sheet.part: outline, **tables}.items():
        placing.grow(root, {place: _escaped(name) for place, name in joining.items()})
        xml = etree.tostring(root, encoding="utf-8", xml_declaration=True)
        above, found, below = xml.partition(marker.encode())
        parts[name] = chain([above], _joined(pieces) if found else [], [below])
    sheet.package.write(path, parts, int(pieces.str.len_bytes().cast(pl.Int64).sum()))


def _with_columns(rows: pl.DataFrame, top: int, columns: Mapping[int, pl.Series]) -> pl.Series:
    """The XML of all rows, in pieces. Cells must stay in the order of their columns."""
    first, names = min(columns), [xl_col_to_name(place) for place in columns]
    before = rows["cells"].str.replace(rf'(?s)<c r="(?:{_from_column(first)})\d.*', "")
    later = each_cell(rows.with_columns(pl.col("cells").str.strip_prefix(before)))
    ends = {name: top + 1 + len(each) for name, each in zip(names, columns.values(), strict=True)}
    end = pl.col("letters").replace_strict(ends, default=0, return_dtype=pl.Int64)
    kept = later.filter(~pl.col("number").is_between(top + 1, end))
    new = (_cells(name, top, each) for name, each in zip(names, columns.values(), strict=True))
    # Read as numbers, the columns' letters are in order, and all lie between 9 and ZZZ.
    order = pl.col("letters").str.to_integer(base=36, dtype=pl.Int32)
    # A row's span is an optional hint of the columns that it has.
    start = "<row" + pl.col("start").str.replace(r' spans="[^"]*"', "")
    pieces = pl.concat([
        rows.select("number", order=0, xml=start),
        rows.select("number", order=1, xml=before),
        pl.concat([kept, *new]).select("number", order=order, xml="<c " + pl.col("xml")),
        rows.select("number", order=int("ZZZ", 36), xml="end"),
    ])  # fmt: skip
    return pieces.sort("number", "order")["xml"]


def _joined(pieces: pl.Series) -> Iterator[bytes]:
    for part in batches(len(pieces), _PIECES):
        yield pieces[part].str.join().cast(pl.Binary).item()


def _from_column(place: int) -> str:
    """A pattern for the letters of this column and of all to its right."""
    name = xl_col_to_name(place)
    greater = (
        f"{name[:at]}[{chr(ord(letter) + 1)}-Z][A-Z]{{{len(name) - at - 1}}}"
        for at, letter in enumerate(name)
        if letter != "Z"
    )
    return "|".join([name, *greater, f"[A-Z]{{{len(name) + 1},}}"])


def _cells(letters: str, top: int, column: pl.Series) -> pl.DataFrame:
    """The name and the values that are not blank, in the form of `each_cell`."""
    contents = pl.concat([pl.Series([_text_content(column.name)]), _contents(column)])
    number = pl.int_range(top + 1, top + 1 + len(contents))
    xml = pl.format(f'r="{letters}{{}}" {{}}</c>', number, pl.lit(contents))
    return pl.select(number=number, xml=xml, letters=pl.lit(letters)).drop_nulls()


def _contents(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Boolean:
        return 't="b"><v>' + column.cast(pl.UInt8).cast(pl.String) + "</v>"
    text = column.cast(pl.String)
    if column.dtype.is_numeric():
        return 't="n"><v>' + text + "</v>"
    contents = {each: _text_content(each) for each in text.drop_nulls().unique()}
    return text.replace(contents)


def _text_content(text: str) -> str:
    """An inline string is never taken for a formula."""
    return f't="inlineStr"><is><t>{escape(_escaped(text), quote=False)}</t></is>'


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
