"""Give answers without a sheet, list all answers, and take some back."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from fewlabel.errors import InputError, listing
from fewlabel.run.answers.sheets import read_answers
from fewlabel.run.answers.store import now
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.source.target import label_texts
from fewlabel.tables import KEY
from fewlabel.targets.labels import as_vector, is_missing


def answer(folder: RunFolder, answers: Mapping[str, Any], by: str) -> None:
    store = read_answers(folder).store
    keys = [store.aliases.get(key, key) for key in answers]
    if unknown := [key for key in keys if key not in store.rows.traces]:
        raise InputError(
            f"This run has not asked about {listing(unknown, 3)}. Answer by the values in the "
            f"column {KEY!r} of the rows from suggest or audit."
        )
    store.give(dict(zip(keys, map(as_label, answers.values()), strict=True)), by)
    with folder.changing() as draft:
        store.write(draft)


def as_label(label: Any) -> str:
    """As it would be read from the target column, with "" for None, NaN and their like."""
    label = label.tolist() if hasattr(label, "tolist") else label
    if not isinstance(label, list | tuple) and is_missing(as_vector([label]))[0]:
        return ""
    return label_texts(pl.Series("answer", [label]))[0]


def list_answers(folder: RunFolder) -> pl.DataFrame:
    answers = read_answers(folder)
    folder.notes += answers.notes
    rows = [(a.key, a.text, a.by, a.at, a.withdrawn) for a in answers.store.answers]
    return pl.DataFrame(
        rows, dict.fromkeys([KEY, "answer", "by", "at", "withdrawn"], pl.String), orient="row"
    )


def withdraw(folder: RunFolder, by: str) -> int:
    store = read_answers(folder).store
    standing = [each for given in store.standing().values() for each in given]
    if not (own := [each for each in standing if each.by == by and not each.line]):
        others = dict.fromkeys(each.by for each in standing if not each.line)
        raise InputError(
            f"No answer of {by!r} can be withdrawn here; to take back one that is on a sheet, "
            f"clear its cell. Other answers are from: {listing(others, 20) or 'no one'}."
        )
    for each in own:
        each.withdrawn = now()
    with folder.changing() as draft:
        store.write(draft)
    return len(own)
