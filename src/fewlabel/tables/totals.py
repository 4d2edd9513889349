"""Rows that sum up a table's records, and footnotes below them. In doubt, a row is a record."""

import re

import numpy as np
import polars as pl

from fewlabel.tables.records import HEAD_ROWS, filled_cells, is_number, occurs

_CLOSING_ROWS = 10
_CHECKED_COLUMNS = 20
_TOTAL = r"(?i)^(grand )?(total|sum)s?:?$"
_AVERAGE = r"(?i)^(average|avg|mean):?$"
_STATISTIC = rf"{_TOTAL}|^(average|avg|mean|median|count|min|max)(imum)?:?$"
_SUBTOTAL = r"(?i)(?:^|[ -]|sub)totals?:?$"
_ROW_COUNT = r"\(\d+ rows?(\(s\))?( affected)?\)"
"""How database clients end their output."""


def count_closing_rows(cells: pl.DataFrame, target: str | None) -> int:
    """How many last rows are a total or a row count, with only statistics and footnotes below."""
    tail, count = filled_cells(cells.tail(min(_CLOSING_ROWS, len(cells) - 1))), 0
    for below, row in enumerate(reversed(tail)):
        counts_rows = re.fullmatch(_ROW_COUNT, " ".join(row.values()))
        may_close = len(row) > 1 or not below
        if counts_rows or (may_close and _ends_in_total(cells[: len(cells) - below], target)):
            count = below + 1
        captions = [cell for cell in row.values() if not is_number(cell)]
        is_statistic = len(captions) == 1 and re.match(_STATISTIC, captions[0])
        if not counts_rows and (target in row or not (is_statistic or len(row) == 1)):
            break
    return count


def subtotal_rows(cells: pl.DataFrame, target: str | None) -> list[int]:
    """Unlabeled rows called a total that add up those above, if most rows so called do."""
    texts = cells[:, :2].select(pl.col(pl.String).str.contains(_SUBTOTAL))
    called = np.flatnonzero(texts.select(pl.any_horizontal(False, pl.all()).fill_null(False)))
    found, longest = list[int](), 0
    for number, row in enumerate(called):
        if number - len(found) >= len(called) / 2:
            break
        (filled,) = filled_cells(cells[int(row)])
        start = called[number - 1] + 1 if number else 0
        # A total right below another is that of all the records above.
        terms = np.arange(start, row) if start < row else np.setdiff1d(np.arange(row), called)
        sums = [_equals(filled[n], cells[n].gather(terms), 1, 0.02) for n in _numeric(filled)]
        if target not in filled and _half_of(sums):
            found.append(int(row))
            longest = max(longest, len(terms))
    return found if longest > 1 and 2 * len(found) > len(called) else []


def _ends_in_total(cells: pl.DataFrame, target: str | None) -> bool:
    """Whether the last row has only a caption and numbers, and is called a total or adds up."""
    (filled,) = filled_cells(cells.tail(1))
    captions = [name for name, cell in filled.items() if not is_number(cell)]
    if len(captions) > 1:
        return False
    caption = filled[captions[0]] if captions else ""
    called = bool(re.match(_TOTAL, caption))
    if re.match(_AVERAGE, caption) and target not in filled:
        # A record's cell equals the mean too where all cells are much alike, as years are.
        above = [(filled[name], cells[name][:-1]) for name in _numeric(filled)]
        sums = [_equals(*each, 2, 0.01, mean=True) and not occurs(*each) for each in above]
    else:
        sums = [_adds_up(cells[name], 2 if called else 5) for name in _numeric(filled)]
    if not (called and target not in filled) and not _half_of(sums):
        return False
    names = [name for name in filled if name in (*captions, target)]
    return not any(occurs(filled[name], cells[name][:-1]) for name in names)


def _numeric(row: dict[str, str]) -> list[str]:
    return [name for name, cell in row.items() if is_number(cell)][:_CHECKED_COLUMNS]


def _half_of(tests: list[bool]) -> bool:
    return 2 * sum(tests) >= max(len(tests), 1)


def _adds_up(cells: pl.Series, least: int) -> bool:
    """A look at the last cells spares reading most columns."""
    near = (np.abs(_numbers(cells.tail(HEAD_ROWS), mark)) for mark in ".,")
    stands_out = any(each[-1] > 1.5 * each[:-1].max() for each in near)
    return stands_out and _equals(str(cells[-1]), cells[:-1], least, 1e-3)


def _equals(cell: str, terms: pl.Series, least: int, rtol: float, *, mean: bool = False) -> bool:
    """Whether a cell is the sum or mean of at least `least` terms, with either decimal mark."""
    for mark in ".,":
        values, (stated,) = _numbers(terms, mark), _numbers(pl.Series([cell]), mark)
        if np.count_nonzero(values) >= least:
            result = values.sum() / (terms.count() if mean else 1)
            if np.isclose(result, stated, rtol=rtol):
                return True
    return False


def _numbers(cells: pl.Series, mark: str) -> np.ndarray:
    digits = cells.cast(pl.String).str.replace_all(rf"[^\d{mark}-]", "").str.replace(",", ".")
    return digits.cast(pl.Float64, strict=False).fill_null(0).to_numpy()
