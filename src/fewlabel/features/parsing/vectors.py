"""Lists of numbers, also where they were written out as text."""

import polars as pl

from fewlabel.features.parsing.cells import Cells, as_text, only

_LIST = (
    r"^[\[{(]\s*([-+]?(\d*\.?\d+\.?([eE][-+]?\d+)?|nan|NaN|null|\.\.\.)[\s,;]+)+[^\s,;]+\s*[\]})]$"
)


def holds_vectors(cells: Cells) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype == pl.List
    return cells.drop_nulls()[:200].str.contains(_LIST).sum() > min(200, cells.count()) / 2


def parse_vectors(cells: Cells) -> Cells:
    """Cells as lists of floats, with null for a cell that holds anything else."""
    if cells.dtype != pl.List:
        text = as_text(cells).str.replace_all(r"\b(null|None|NA)\b", "nan")
        words = text.str.extract_all(r"[^\s,;\[\]{}()]+")
        lists = words.cast(pl.List(pl.Float32), strict=False)
        whole = lists.list.drop_nulls().list.len() == words.list.len()
        cells = only(lists, whole & text.str.contains(r"\d"))
    return only(cells, cells.list.len() > 0)
