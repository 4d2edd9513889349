"""A file's target column as classes: what is blank, what is a typo, what is no class at all."""

from collections import defaultdict
from unicodedata import normalize

import numpy as np
import polars as pl

from fewlabel import limits
from fewlabel.errors import InputError, listing
from fewlabel.features.parsing.numbers import parse_numbers
from fewlabel.labels import Labels
from fewlabel.run.options import Source

_DOUBTFUL = {"?", "??", "???", "-", "--", "-1", "unknown", "unlabeled", "unlabelled", "tbd", "n/a",
             "#n/a", "na", "nan", "null", r"\n"}  # fmt: skip


def read_target(cells: pl.Series, source: Source) -> tuple[Labels, list[str]]:
    """The classes, each under its most common spelling, and notes for the user."""
    text = as_label_text(cells).alias("text")
    counts = text.drop_nulls().value_counts().sort(["count", "text"], descending=[True, False])
    spellings = defaultdict(list)
    for spelling in counts["text"]:
        if not is_blank(spelling, source):
            spellings[class_key(spelling, source.keep_case)].append(spelling)
    groups = [spellings[key] for key in sorted(spellings)]
    names = [group[0].strip() for group in groups]
    code_of = {spelling: code for code, group in enumerate(groups) for spelling in group}
    codes = text.replace_strict(code_of, default=-1, return_dtype=pl.Int64).to_numpy()
    labels = Labels(np.array(names, dtype=object), codes)

    notes = [
        f"{listing(group)} count as one class, {name!r}."
        + (" --keep-case keeps them apart." * (len({s.strip() for s in group}) > 1))
        for name, group in zip(names, groups, strict=True)
        if len(group) > 1
    ]
    notes += [
        f"{name!r} counts as a class. If it means no label, pass --unlabeled {name!r}."
        for name in names
        if name.casefold() in _DOUBTFUL
    ]
    return labels, notes


def as_label_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested():
        raise InputError(f"Column {cells.name!r} holds lists. Give each row one label.")
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String)


def is_blank(spelling: str, source: Source) -> bool:
    blanks = {class_key(value, source.keep_case) for value in ("", *source.unlabeled)}
    return class_key(spelling, source.keep_case) in blanks


def class_key(spelling: str, keep_case: bool) -> str:
    """What the spellings of one class have in common."""
    words = " ".join(normalize("NFC" if keep_case else "NFKC", spelling).split())
    words = words.removesuffix(".") if words[-2:-1].isalpha() and not keep_case else words
    whole, point, zeros = words.partition(".")
    if point and whole.lstrip("-").isdigit() and zeros and not zeros.strip("0"):
        return whole  # Tools that store a column with gaps as floats write 1 as 1.0.
    return words if keep_case else words.casefold()


def check_classes(labels: Labels, source: Source) -> None:
    """Refuse labels that nothing can be learned from."""
    names, column = labels.classes.tolist(), repr(source.target)
    if not names:
        raise InputError(
            f"Column {column} has no labels. Fill in a few rows of each class; "
            "fewlabel suggest picks good ones."
        )
    if len(names) == 1:
        raise InputError(
            f"Column {column} has only one class, {names[0]!r}. "
            "Label at least one row of every other class."
        )
    if not source.numeric_classes and _is_measurement(labels):
        raise InputError(
            f"Column {column} looks like a measurement ({listing(names, 3)}), but fewlabel "
            "predicts classes. Cut it into ranges, or pass --numeric-classes if these are codes."
        )
    if len(names) > limits.CLASSES:
        raise InputError(
            f"Column {column} has {len(names):,} classes, and the limit is {limits.CLASSES:,}. "
            "Check that it is the right column, or merge rare classes."
        )


def _is_measurement(labels: Labels) -> bool:
    """Numbers that seldom repeat, unless they simply count the classes."""
    names = pl.Series(labels.classes.tolist())
    numbers = max((parse_numbers(names, mark) for mark in ".,"), key=pl.Series.count)
    if numbers.count() < 0.9 * len(names):
        return False
    values = numbers.drop_nulls().to_numpy()
    seen_once = np.mean(labels.counts == 1)
    if (values != values.round()).any():
        return len(values) > 20 or bool(seen_once > 0.5)
    numbered = values.min() <= 1 and np.ptp(values) < 1.1 * len(values)
    return not numbered and len(values) >= 8 and bool(seen_once > 0.2)
