"""What kind of column some cells are, judged without any row's class."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from fewlabel.features.cells import (
    Cells,
    holds_vectors,
    number_shares,
    parse_numbers,
    parse_vectors,
    real_values,
    sample,
)
from fewlabel.features.columns import (
    Category,
    Column,
    Date,
    Embedding,
    LeftOut,
    Number,
    Text,
    as_category,
    as_days,
    as_text,
)
from fewlabel.features.dates import date_format
from fewlabel.features.sentences import SentenceEncoder
from fewlabel.features.words import learn_vocabulary

# A column is still numbers if a few cells hold something else, such as "ask Sales".
_MOSTLY = 0.9
_ID_NAME = re.compile(r"(^|[\W_])(?i:id|uuid|guid)$|[a-z](Id|ID)$")
_SERIAL_NAME = re.compile(r"(?i)(^|[\W_])(key|index|no|nr|number|ref|code|row)\.?$|#|^unnamed|^__")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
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
    if not context.wanted and _is_labelers_note(cells, context.labeled):
        return LeftOut("filled only where the label is")
    if holds_vectors(cells):
        vectors = parse_vectors(name, cells.gather(cells.is_not_null().arg_true()[:5000]))[1]
        vectors = np.nan_to_num(vectors.astype(float))
        spread = float(np.sqrt(vectors.var(axis=0).sum()))
        return Embedding(name, vectors.mean(axis=0), spread) if spread else LeftOut("constant")
    if cells.dtype == pl.Datetime:
        return _learn_date(cells, None)
    if cells.dtype != pl.String:
        return _learn_number(name, cells, context.decimal_mark, context)
    shares = number_shares(cells)
    mark = max(shares, key=lambda each: (shares[each], each == context.decimal_mark))
    if shares[mark] >= _MOSTLY:
        return _learn_number(name, cells, mark, context)
    if pattern := date_format(name, cells, _MOSTLY):
        return _learn_date(cells, pattern)
    return (
        _learn_text(cells, context) if _is_prose(name, cells) else _learn_category(cells, context)
    )


def _is_labelers_note(cells: Cells, labeled: np.ndarray | None) -> bool:
    """Whether no unlabeled row is filled, though chance would have filled several."""
    if labeled is None:
        return False
    filled = cells.is_not_null().to_numpy()
    return not filled[~labeled].any() and filled[labeled].mean() * (~labeled).sum() >= 3


def _learn_number(name: str, cells: Cells, mark: str, context: Context) -> Column:
    numbers = parse_numbers(cells, mark)
    known = numbers.drop_nulls().to_numpy()
    gaps = 1 - len(known) / len(cells)
    if known.min() == known.max() and not gaps:
        return LeftOut("constant")
    if not context.wanted and (known[:100] % 1 == 0).all() and (known % 1 == 0).all():
        if _ID_NAME.search(name):  # A key that repeats names a group, and has no order.
            return _learn_category(cells, context)
        if _is_serial(name, known):
            return LeftOut("identifier")
    has_text = cells.dtype == pl.String and len(known) < cells.count()
    unreadable = len(real_values(cells.filter(numbers.is_null()))) if has_text else 0
    marks_gaps = gaps >= 0.05 or known.min() == known.max()
    return Number(name, mark, float(np.median(known)), unreadable, bool(marks_gaps))


def _is_serial(name: str, values: np.ndarray) -> bool:
    """Distinct whole numbers that are named like a key, count the rows, or are long codes."""
    low, high, many = values.min(), values.max(), len(values) >= 30
    counts_rows = high - low < 1.1 * len(values)
    is_time = _UNIX_TIMES[0] < low and high < _UNIX_TIMES[1]
    long_codes = low >= 1e5 and np.log10(low) // 1 == np.log10(high) // 1 and not is_time
    likely = _SERIAL_NAME.search(name) or (many and (counts_rows or long_codes))
    return bool(likely) and len(np.unique(values)) >= 0.99 * len(values)


def _learn_date(cells: Cells, pattern: str | None) -> Column:
    known = as_days(cells, pattern).drop_nulls().to_numpy()
    return Date(pattern, float(np.median(known))) if np.ptp(known) else LeftOut("constant")


def _is_prose(name: str, cells: Cells) -> bool:
    """Several words a cell, and too many different cells for a list of categories."""
    values = sample(cells)
    # With its digits gone, "Ticket no. 17" is the same in every row.
    wording = values.str.replace_all(r"\S*\d\S*", "").str.replace_all(_UNSPACED, " $0 ")
    words = wording.str.count_matches(r"\S*\p{L}\S*").to_numpy()
    if _ID_NAME.search(name) or not len(words) or np.mean(words >= 2) < 0.3:
        return False
    distinct = wording.n_unique()
    seldom_repeat = wording.is_unique().sum() > 0.2 * len(values)
    return seldom_repeat or distinct > (20 if words.mean() >= 5 else 200)


def _learn_text(cells: Cells, context: Context) -> Column:
    model = SentenceEncoder.find(context.text_model) if context.text_model else None
    vocabulary = learn_vocabulary(as_text(cells).to_list())
    return Text(vocabulary, model) if model or vocabulary.terms else LeftOut("no word repeats")


def _learn_category(cells: Cells, context: Context) -> Column:
    counts = as_category(cells).alias("value").value_counts(name="rows")
    if len(counts) == 1:
        return LeftOut("constant")
    common = counts.filter(pl.col("rows") > 1).sort(["rows", "value"], descending=[True, False])
    repeated = common.filter(pl.col("value") != "")["rows"].sum()
    if repeated < cells.count() / 10:
        return _learn_text(cells, context) if context.wanted else LeftOut("identifier")
    return Category(tuple(common["value"]))
