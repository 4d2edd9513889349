"""Adding columns to a sheet.

Libraries that load and save a whole workbook drop its charts and its formulas' values, so this
edits the sheet's XML (ECMA-376, part 1, section 18.3).
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from html import escape
from itertools import chain, count, takewhile
from pathlib import Path
from typing import Any
from uuid import uuid4

import polars as pl
from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name, xl_rowcol_to_cell

from fewlabel.errors import InputError
from fewlabel.numerics.threads import batches
from fewlabel.tables.excel.package import SHEET_COLUMNS, Sheet
from fewlabel.tables.excel.rows import each_cell

_PIECES = 10_000
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


def write_columns(path: Path, sheet: Sheet, top: int, columns: Mapping[int, pl.Series]) -> None:
    """Save a copy of the workbook with these columns, by place, whose names go in row `top`."""
    if (last := max(columns)) >= SHEET_COLUMNS:
        raise InputError("The sheet has no room for more columns. Save it as CSV.")
    outline, rows = deepcopy(sheet.text.outline), sheet.text.rows
    for extent in outline.iterfind("{*}dimension"):
        bottom, edge = xl_cell_to_rowcol(extent.get("ref").split(":")[-1])
        corner = xl_rowcol_to_cell(max(bottom, rows["number"][-1] - 1), max(edge, last))
        extent.set("ref", f"A1:{corner}")
    outline.find("{*}sheetData").text = marker = uuid4().hex
    pieces, parts = _with_columns(rows, top, columns), dict[str, Iterable[bytes]]()
    for name, root in {sheet.part: outline, **sheet.tables()}.items():
        _widen(root, top, {place: column.name for place, column in columns.items()})
        xml = etree.tostring(root, encoding="utf-8", xml_declaration=True)
        above, found, below = xml.partition(marker.encode())
        parts[name] = chain([above], _joined(pieces) if found else [], [below])
    sheet.package.write(path, parts, int(pieces.str.len_bytes().cast(pl.Int64).sum()))


def _with_columns(rows: pl.DataFrame, top: int, columns: Mapping[int, pl.Series]) -> pl.Series:
    """The XML of all rows, in pieces. Cells must stay in the order of their columns."""
    first, names = min(columns), [xl_col_to_name(place) for place in columns]
    before = rows["cells"].str.replace(rf'(?s)<c r="(?:{_from_column(first)})\d.*', "")
    later = each_cell(rows.with_columns(pl.col("cells").str.strip_prefix(before)))
    in_table = pl.col("number").is_between(top + 1, top + 1 + len(columns[first]))
    kept = later.filter(~(in_table & pl.col("letters").is_in(names)))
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
    text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    return f't="inlineStr"><is><t>{escape(text, quote=False)}</t></is>'


def _widen(root: Any, top: int, headers: Mapping[int, str]) -> None:
    """Take new columns into a table or filter. Else sorting it would part rows from results."""
    for element in root.iter("{*}table", "{*}autoFilter"):
        first, _, last = element.get("ref", "A1").partition(":")
        bottom, edge = xl_cell_to_rowcol(last or first)
        added = list(takewhile(headers.__contains__, count(edge + 1)))
        if added and xl_cell_to_rowcol(first)[0] == top:
            element.set("ref", f"{first}:{xl_rowcol_to_cell(bottom, added[-1])}")
            for listed in element.iterfind("{*}tableColumns"):
                for number, place in enumerate(added, max(int(c.get("id")) for c in listed) + 1):
                    etree.SubElement(listed, listed[0].tag, id=str(number), name=headers[place])
                listed.set("count", str(len(listed)))
