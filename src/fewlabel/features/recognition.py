"""What kind of column some cells are, judged without any row's class."""

import re
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import polars as pl

from fewlabel.defaults import TEXT_MODEL
from fewlabel.errors import InputError
from fewlabel.features.columns import (
    COMMON_VALUES,
    LABELERS_NOTE,
    Category,
    Code,
    Column,
    Date,
    Embedding,
    LeftOut,
    Number,
    Text,
    Time,
)
from fewlabel.features.encoders.languages import model_for
from fewlabel.features.encoders.words import UNSPACED, learn_vocabulary
from fewlabel.features.parsing.categories import as_category, shared_parts
from fewlabel.features.parsing.cells import EXACT, Cells, as_text, real_values, sample, share_read
from fewlabel.features.parsing.dates import SERIAL, date_format, middle_year, parse_times
from fewlabel.features.parsing.numbers import LIMIT, either_way, learn_units, number_mark
from fewlabel.features.parsing.vectors import holds_vectors, parse_vectors
from fewlabel.features.strictness import check_finite, learn_seen

# A column is still numbers if a few cells hold something else, such as "ask Sales".
_MOSTLY = 0.9
_ID_NAME = re.compile(r"(^|[\W_])(?i:id|uuid|guid)$|[a-z](Id|ID)$")
_SERIAL_NAME = re.compile(r"(?i)(^|[\W_])(key|index|no|nr|number|ref|code|row)\.?$|#|^unnamed|^__")
_UNIX_TIMES = 9e8, 2.2e9


@dataclass(frozen=True)
class Context:
    """What is known beyond one column. `wanted` columns are used whatever they look like."""

    decimal_mark: str
    labeled: np.ndarray | None
    text_model: str | None
    wanted: bool


def learn_column(name: str, cells: Cells, context: Context) -> Column:
    if not cells.count():
        return LeftOut("empty")
    if not context.wanted and is_labelers_note(cells.is_not_null().to_numpy(), context.labeled):
        return LABELERS_NOTE
    # Each learner gives None for cells that are not of its kind. The last takes any.
    learners = _embedding, _date, _number, _time, _text, _code, _category
    column = next(filter(None, (learn(name, cells, context) for learn in learners)))
    if column.seen or isinstance(column, LeftOut):
        return column
    seen = learn_seen(cells, column.read(cells), takes_new=True)
    # New keys, such as those of customers, are normal however often each fitted one repeats.
    return replace(column, seen=replace(seen, novel=1) if _ID_NAME.search(name) else seen)


def is_labelers_note(filled: np.ndarray, labeled: np.ndarray | None) -> bool:
    """Whether no unlabeled row is filled, though chance would have filled several."""
    if labeled is None:
        return False
    return not filled[~labeled].any() and filled[labeled].mean() * (~labeled).sum() >= 3


def _embedding(name: str, cells: Cells, context: Context) -> Column | None:
    if not holds_vectors(cells):
        return None
    if cells.dtype == pl.String and cells.str.contains(r"\d[.,\s]+\.\.\.").any():
        raise InputError(
            f"The lists in column {name!r} were shortened with '...' when they were saved. "
            "Save the table as Parquet."
        )
    lists = parse_vectors(cells)
    lengths = lists.list.len().drop_nulls().unique().sort()
    if len(lengths) > 1:
        raise InputError(
            f"Column {name!r} has lists of {lengths[0]} and of {lengths[-1]} numbers. "
            "Give them all one length, or leave the column out."
        )
    if not len(lengths):
        return LeftOut("empty")
    check_finite(name, lists)
    some = lists.drop_nulls().gather_every(lists.count() // 5000 + 1)
    vectors = np.nan_to_num(some.list.to_array(lengths[0]).to_numpy())
    spread = float(np.sqrt(vectors.astype(float).var(axis=0).sum()))
    column = Embedding(name, vectors.mean(axis=0, dtype=float), spread)
    return replace(column, seen=learn_seen(cells, lists)) if spread else LeftOut("constant")


def _date(name: str, cells: Cells, context: Context) -> Column | None:
    if cells.dtype == pl.Datetime:
        return _with_median(Date(None, 0), cells)
    # A typed number is a date only as in 20240131, or with a time after it.
    if cells.dtype != pl.String and not (cells.dtype == pl.Float64 and (cells > 19e6).all()):
        return None
    if pattern := date_format(name, cells, _MOSTLY):
        serials = as_text(cells).str.contains(SERIAL).any()
        column = Date(pattern, 0, serials, middle_year=middle_year(cells, pattern))
        return _with_median(column, cells)
    return None


def _time(name: str, cells: Cells, context: Context) -> Column | None:
    values = sample(cells)
    is_time = share_read(values, parse_times(values).is_not_null()) >= _MOSTLY
    return _with_median(Time(0), cells) if is_time else None


def _with_median(column: Date | Time, cells: Cells) -> Column | None:
    values = column.read(cells)
    if values.n_unique() == 1:
        return LeftOut("constant" if cells.n_unique() == 1 else "the same to the second")
    if values.min() == values.max():  # Having the one date, or none, is a category.
        return None
    if isinstance(column, Date) and column.format:
        days = values.floor().cast(pl.Int32).cast(pl.Date).dt.day()
        column = replace(column, late_days=int((days > 12).sum()) / days.count())
    return replace(column, median=cast(float, values.median()), seen=learn_seen(cells, values))


def _number(name: str, cells: Cells, context: Context) -> Column | None:
    is_text, usual = cells.dtype == pl.String, context.decimal_mark
    mark = number_mark(name, cells, usual, _MOSTLY) if is_text else usual
    if not mark:
        return None
    column = Number(name, mark, 0, 0, False, learn_units(cells))
    numbers = exact = column.read(cells)
    check_finite(name, numbers)
    known = numbers.drop_nulls().to_numpy()
    if not len(known):
        return None
    low, high, sizes = float(known.min()), float(known.max()), abs(known[known != 0])
    if is_text and max(-low, high) >= EXACT and numbers.n_unique() < 0.9 * cells.n_unique():
        return _category(name, cells, context)  # They differ in digits that a float cannot hold.
    if low == high and len(known) == len(cells):
        return LeftOut("constant")
    whole = (known[:100] % 1 == 0).all() and (known % 1 == 0).all()
    if whole and not context.wanted and cells.dtype != pl.Duration:
        if _ID_NAME.search(name):  # A key that repeats names a group, and has no order.
            return _category(name, cells, context)
        if _is_serial(name, known):
            return LeftOut("identifier")
    if real_values(cells.filter(numbers.is_null())).str.contains(LIMIT).any():
        column = replace(column, extremes=(low, high))
        numbers = column.read(cells)
    large = max(-low, high) >= 1000
    seen = learn_seen(cells, numbers)
    return replace(
        column,
        median=cast(float, exact.median()),
        unreadable=int(seen.notes),
        marks_gaps=numbers.null_count() >= 0.05 * len(cells) or low == high,
        thousands=bool(whole or large or column.extremes),
        decimals=not (whole and large) or (is_text and either_way(cells, mark).any()),
        sizes=(float(sizes.min()), float(sizes.max())) if len(sizes) else column.sizes,
        seen=seen,
    )


def _is_serial(name: str, values: np.ndarray) -> bool:
    """Distinct whole numbers that are named like a key, count the rows, or are long codes."""
    low, high, many = values.min(), values.max(), len(values) >= 30
    counts_rows = high - low < 1.1 * len(values)
    is_time = any(
        _UNIX_TIMES[0] < low / k and high / k < _UNIX_TIMES[1] for k in (1, 1e3, 1e6, 1e9)
    )
    long_codes = low >= 1e9 and np.log10(low) // 1 == np.log10(high) // 1 and not is_time
    likely = _SERIAL_NAME.search(name) or (many and (counts_rows or long_codes))
    return bool(likely) and len(np.unique(values)) >= 0.99 * len(values)


def _text(name: str, cells: Cells, context: Context) -> Column | None:
    """Several words a cell, and too many different cells for a list of categories."""
    values = sample(cells)
    # With its digits gone, "Ticket no. 17" is the same in every row.
    wording = values.str.replace_all(f"[{UNSPACED}]", " $0 ").str.replace_all(r"\S*\d\S*", "")
    words = wording.str.count_matches(r"\S*\p{L}\S*").to_numpy()
    if _ID_NAME.search(name) or not len(words) or np.mean(words >= 2) < 0.3:
        return None
    seldom_repeat = wording.is_unique().sum() > 0.2 * len(values)
    varied = seldom_repeat or wording.n_unique() > (20 if words.mean() >= 5 else 200)
    return _words(cells, context) if varied else None


def _words(cells: Cells, context: Context) -> Column:
    from fewlabel.features.encoders.sentences import SentenceEncoder

    name = model_for(real_values(cells)) if context.text_model == TEXT_MODEL else context.text_model
    model = SentenceEncoder.find(name) if name else None
    vocabulary = learn_vocabulary(as_text(cells).to_list())
    return Text(vocabulary, model) if model or vocabulary.terms else LeftOut("no word repeats")


def _code(name: str, cells: Cells, context: Context) -> Column | None:
    """Values that are too many or too rare for a category, and share some of their parts."""
    counts = _counts(cells.drop_nulls())
    rare = (counts["rows"] == 1).sum() > 0.2 * cells.count()
    if _ID_NAME.search(name) or not (rare or len(counts) > COMMON_VALUES):
        return None
    shared = shared_parts(counts["value"])
    frequent = (shared["share"] >= max(0.01, 2.5 / len(counts))).sum()
    if not frequent and shared["share"].sum() < 0.25:
        return None
    parts, wholes = shared["part"], "=" + counts.filter(pl.col("rows") > 1)["value"]
    first = int(min(max(frequent, 1), COMMON_VALUES))
    common = (*parts[:first], *wholes[:COMMON_VALUES])
    return Code((*common, *parts[first:], *wholes[COMMON_VALUES:]), len(common))


def _category(name: str, cells: Cells, context: Context) -> Column:
    counts = _counts(cells)
    if len(counts) == 1:
        return LeftOut("constant")
    common = counts.filter(pl.col("rows") > 1)
    if common.filter(pl.col("value") != "")["rows"].sum() >= cells.count() / 10:
        return Category(tuple(common["value"]))
    # Neither the values nor their parts repeat, so each names its own row and nothing more.
    return _words(cells, context) if context.wanted else LeftOut("identifier")


def _counts(cells: Cells) -> pl.DataFrame:
    counts = as_category(cells).alias("value").value_counts(name="rows")
    return counts.sort(["rows", "value"], descending=[True, False])
