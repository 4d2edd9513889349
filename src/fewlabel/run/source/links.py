"""The user's own links between rows, from a file with a link on each line."""

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.errors import InputError, listing
from fewlabel.features.parsing.cells import as_cells
from fewlabel.features.parsing.numbers import parse_numbers
from fewlabel.run.options import Source
from fewlabel.run.source.columns import Columns
from fewlabel.run.source.keys import as_text
from fewlabel.tables import read_table


def read_links(
    source: Source, cells: pl.DataFrame, columns: Columns, notes: list[str]
) -> sparse.csr_array:
    """The first two columns are identifiers, and a third named weight is the link's strength."""
    assert source.edges
    if not columns.identity.is_id:
        raise InputError("--edges names rows by an identifier. Pass its column as --id COLUMN.")
    ids = _as_ids(cells[columns.identity.columns[0]])
    if len(repeated := ids.filter(ids.is_duplicated()).unique(maintain_order=True)):
        raise InputError(f"The identifiers {listing(repeated.to_list())} repeat. Make them unique.")
    if not source.edges.is_file():
        raise InputError(f"{source.edges} does not exist. Change --edges, or pass --forget edges.")
    table = read_table(source.edges, None, encoding=source.encoding)
    if table.cells.width < 2:
        raise InputError(f"{source.edges} needs two columns: the identifiers of a link's two ends.")
    links, header = table.records, pl.Series(table.header, dtype=pl.String)
    has_header = not _as_ids(header[:2]).is_in(ids.implode()).all()
    if not has_header:
        links = pl.concat(
            [pl.DataFrame([table.header], links.columns, orient="row"), links.cast(pl.String)]
        )
    named = [name for name in links.columns[2:] if name.casefold() == "weight" or not has_header]
    weights = np.ones(len(links))
    if named:
        numbers = (parse_numbers(as_cells(links[named[0]]), mark) for mark in ".,")
        weights = max(numbers, key=pl.Series.count).fill_null(np.nan).to_numpy()
        if not np.all(np.isfinite(weights) & (weights >= 0)):
            raise InputError(f"Each weight in {source.edges} must be a number of at least 0.")
    known = ids, np.arange(len(ids))
    names = [_as_ids(links.to_series(end)) for end in (0, 1)]
    ends = np.array([each.replace_strict(*known, default=-1).to_numpy() for each in names])
    found = ends.min(axis=0) >= 0
    if not found.all():
        row = int(found.argmin())
        problem = (
            f"{np.sum(~found):,} of the {len(found):,} links in {source.edges.name} name an "
            f"identifier that no row has, such as {names[int(ends[0, row] >= 0)][row]!r}."
        )
        if found.mean() < 0.5:
            raise InputError(f"{problem} Check --id, and that the first two columns are the ends.")
        notes.append(f"{problem} They were left out.")
    # A link that is listed in both directions is one link.
    W = sparse.csr_array((weights[found], ends[:, found]), (len(ids), len(ids)))
    return sparse.csr_array(W.maximum(W.T))


def _as_ids(cells: pl.Series) -> pl.Series:
    return as_text(cells).str.replace(r"^(\d+)\.0$", "${1}")
