"""A file's target column as classes: what is blank, what is one class, what is no class at all."""

import re
from collections import defaultdict
from collections.abc import Collection
from unicodedata import normalize

import numpy as np
import polars as pl

from fewlabel import limits
from fewlabel.errors import InputError, listing
from fewlabel.features.parsing.numbers import parse_numbers
from fewlabel.run.options import Source
from fewlabel.run.phrasing import for_shell
from fewlabel.run.source.keys import as_text
from fewlabel.tables import Table
from fewlabel.targets.labels import Labels

_DOUBTFUL = {"?", "??", "???", "-", "--", "-1", "unknown", "unlabeled", "unlabelled", "tbd", "n/a",
             "#n/a", "na", "nan", "null", r"\n", "[]", "unsure"}  # fmt: skip
_JOINS = r"\s*(?:[#|;,+/&\[\]\"']|\band\b)\s*"
_ONE_LABEL = "fewlabel gives each row one label."


def label_texts(cells: pl.Series) -> pl.Series:
    """Each cell's label as text, with "" for none. A list may hold one label."""
    if isinstance(cells.dtype, pl.List | pl.Array):
        lists = cells.cast(pl.List(cells.dtype.inner)).list.drop_nulls()
        if len(several := lists.filter(lists.list.len() > 1)):
            raise InputError(
                f"Column {cells.name!r} gives a row several labels, {several[0].to_list()}, but "
                f"{_ONE_LABEL} Keep one, or make a run for each label."
            )
        cells = lists.list.first()
    if cells.dtype.is_nested():
        raise InputError(f"Column {cells.name!r} holds nested values, but {_ONE_LABEL}")
    return as_text(cells)


def is_labeled(table: Table, source: Source) -> pl.Series:
    """The mask of the records that the file itself gives a label."""
    if not (target := table.get(source.target)):
        return pl.repeat(False, len(table.rows), eager=True)
    texts = label_texts(table.records[target])
    return texts.is_in([text for text in texts.unique() if not is_blank(text, source)])


def read_target(
    texts: pl.Series, source: Source, listed: Collection[str] = ()
) -> tuple[Labels, list[str]]:
    """The classes, each under its most common spelling, and notes for the user.

    The `listed` names are classes too, even with no label.
    """
    counts = texts.value_counts().sort(["count", texts.name], descending=[True, False])
    spellings = defaultdict(list)
    for spelling in counts[texts.name]:
        if not is_blank(spelling, source):
            spellings[class_key(spelling, source.keep_case)].append(spelling)
    for name in listed:
        spellings.setdefault(class_key(name, source.keep_case), [name])
    groups = [spellings[key] for key in sorted(spellings)]
    names = [group[0] for group in groups]
    code_of = {spelling: code for code, group in enumerate(groups) for spelling in group}
    codes = texts.replace_strict(code_of, default=-1, return_dtype=pl.Int64).to_numpy()
    notes = [one_class_note(group) for group in groups if len(group) > 1]
    notes += [
        f"{name!r} counts as a class. If it means no label, pass --unlabeled {for_shell(name)}."
        for name in names
        if name.lower() in _DOUBTFUL
    ]
    return Labels(np.array(names, dtype=object), codes), notes + _joined_note(names)


def one_class_note(spellings: list[str]) -> str:
    by_case = len({each.lower() for each in spellings}) < len(spellings)
    advice = " --keep-case keeps them apart." * by_case
    return f"{listing(spellings)} count as one class, {spellings[0]!r}.{advice}"


def is_blank(spelling: str, source: Source) -> bool:
    blanks = {class_key(value, source.keep_case) for value in ("", *source.unlabeled)}
    return class_key(spelling, source.keep_case) in blanks


def class_key(spelling: str, keep_case: bool) -> str:
    """What the spellings of one class have in common: all but spacing and, as a rule, case."""
    words = " ".join(normalize("NFC", spelling).split())
    # Tools that store a column with gaps as floats write 1 as 1.0.
    words = re.sub(r"^(-?\d+)\.0+$", r"\1", words)
    return words if keep_case else words.lower()


def _joined_note(names: list[str]) -> list[str]:
    """Names made of several parts, which also stand alone or in another order."""
    parts = {name: frozenset(filter(None, re.split(_JOINS, name))) for name in names[:1000]}
    joined = [
        name
        for name, own in parts.items()
        if len(own) > 1 and any(p and p <= own for other, p in parts.items() if other != name)
    ]
    note = (
        f"{listing(joined)} may join several labels, but {_ONE_LABEL} Each counts as a class of "
        "its own, so write the same labels always in the same order."
    )
    return [note] * bool(joined)


def check_classes(labels: Labels, source: Source) -> None:
    """Refuse labels that nothing can be learned from."""
    names, column = labels.classes.tolist(), repr(source.target)
    if not names:
        raise InputError(
            f"Column {column} has no labels. Fill in a few rows of each class; "
            "fewlabel suggest picks good ones. With text, --classes can start from their names."
        )
    if len(names) == 1:
        raise InputError(
            f"Column {column} has only one class, {names[0]!r}. "
            "Label at least one row of every other class."
        )
    if not (source.numeric_classes or source.classes) and _is_measurement(labels):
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
