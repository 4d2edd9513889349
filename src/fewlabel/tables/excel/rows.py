"""A sheet's XML with its rows as plain text, which polars can search and edit all at once.

An XML library takes seconds for a million cells. Nearly all programs write rows in one plain way:
in UTF-8, with no prefix, comment or CDATA, and with each address as the first attribute. Rows that
are written in any other way are first rewritten so.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import IO, Any

import polars as pl
from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from fewlabel.numerics.threads import in_threads

_BLOCK = 2**22
_START, _END = b"<sheetData>", b"</sheetData>"
_NOT_PLAIN = "|".join([
    r"<[!?]",
    r"<[^ <>]*:",
    r"<[^>]*(?:'| =|= )",
    r'<(?:row|c)(?:[/>\t\r\n]| [^r]| r[^=]| r="[A-Z0-9]*[^A-Z0-9"])',
])  # fmt: skip
_ROW_END = r"(?:<extLst(?:[^<]|<[^/]|</[^c]|</c[^>])*)?</row\s*>\s*$"
"""What follows a row's last cell."""


@dataclass(frozen=True)
class SheetText:
    """`outline` is the sheet with no rows.

    `rows` has each one's `number`, from 1, and its XML in three parts: the `start` tag without
    "<row", the `cells`, and the `end`.
    """

    outline: Any
    rows: pl.DataFrame


def each_cell(rows: pl.DataFrame) -> pl.DataFrame:
    """The row's `number`, the column's `letters` and the `xml` without "<c", for each cell."""
    cells = rows.select("number", xml=pl.col("cells").str.split("<c ").list.slice(1))
    cells = cells.explode("xml", empty_as_null=False)
    letters = pl.col("xml").str.slice(len('r="'), 3).str.strip_chars_end('0123456789"')
    return cells.with_columns(letters=letters)


def as_written(xml: bytes) -> SheetText | None:
    """None unless the rows are plain."""
    start, stop = xml.find(_START) + len(_START), xml.rfind(_END)
    if start < len(_START) or b"<!" in (rest := xml[:start] + xml[stop:]):
        return None
    outline = etree.fromstring(rest, etree.XMLParser(resolve_entities=False))
    if outline.getroottree().docinfo.encoding.upper() != "UTF-8":
        return None
    edges = [start]
    while (edge := xml.find(b"<row", edges[-1] + _BLOCK, stop)) > 0:
        edges.append(edge)

    def split(block: slice) -> pl.DataFrame | None:
        text = pl.Series([xml[block].decode()])
        return None if text.str.contains(_NOT_PLAIN)[0] else _split(text)

    blocks = in_threads(split, [slice(*each) for each in pairwise([*edges, stop])])
    plain = [block for block in blocks if block is not None]
    return SheetText(outline, pl.concat(plain)) if len(plain) == len(blocks) else None


def rewritten(xml: IO[bytes]) -> SheetText:
    dropped = {"remove_comments": True, "remove_pis": True, "resolve_entities": False}
    parser, rows, number = etree.iterparse(xml, tag="{*}row", **dropped), [], 0
    for _, row in parser:
        if etree.QName(row.getparent()).localname == "sheetData":  # Anchors have rows too.
            number = int(row.get("r", number + 1))
            rows.append(_plain_row(row, number))
            row.clear()
    parser.root.find("{*}sheetData").clear()
    return SheetText(parser.root, _split(pl.Series(["".join(rows)])))


def _plain_row(row: Any, number: int) -> str:
    """What moves into the new element takes on its namespace's prefix, which is none."""
    own = etree.QName(row).namespace
    prefixes = {prefix: each for prefix, each in row.nsmap.items() if each != own} | {None: own}
    plain = etree.Element(row.tag, dict(row.attrib, r=str(number)), prefixes)
    column = -1
    for cell in row.findall("{*}c"):
        attributes = dict(cell.attrib)
        address = attributes.pop("r", None)  # It is optional.
        column = xl_cell_to_rowcol(address.upper())[1] if address else column + 1
        attributes = {"r": xl_rowcol_to_cell(number - 1, column), **attributes}
        etree.SubElement(plain, cell.tag, attributes).extend(cell)
    plain.extend(row.findall("{*}extLst"))
    return etree.tostring(plain, encoding="unicode")


def _split(text: pl.Series) -> pl.DataFrame:
    rows = text.str.split("<row").explode()[1:]
    start, rest = rows.str.splitn(">", 2).struct.unnest()
    end = rest.str.extract(_ROW_END, 0).fill_null("</row>")  # An empty row may close itself.
    return pl.select(
        number=start.str.extract(r' r="(\d+)"').cast(pl.Int64),
        start=start.str.strip_suffix("/") + ">",
        cells=rest.str.strip_suffix(end),
        end=end,
    )
