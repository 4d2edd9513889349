"""A data set and the answers about its rows, as what an estimator takes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from enum import Enum, auto
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from fewlabel.errors import InputError, counted, listing
from fewlabel.run.answers.sheets import Answers
from fewlabel.run.answers.store import Answer
from fewlabel.run.answers.tally import NEAR_CLASS, tally, unused_note
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.predictions import type_name
from fewlabel.run.methods import make_estimator
from fewlabel.run.options import as_share
from fewlabel.run.source.dataset import Dataset, read_dataset
from fewlabel.run.source.links import read_links
from fewlabel.run.source.listed import read_listed
from fewlabel.run.source.renumbering import differ
from fewlabel.run.source.target import class_key, label_texts, read_target
from fewlabel.run.workers import Map
from fewlabel.targets.labels import Labels


class NoteKind(Enum):
    """The page shows some things in a way of its own, and leaves out the notes on them."""

    GENERAL = auto()
    ANSWER_COUNT = auto()
    NEAR_CLASS = auto()


type Notes = dict[str, NoteKind]
"""Each note once, in the order in which they came up."""


@dataclass(frozen=True)
class Problem:
    """All goes by the rows of `data.cells`.

    `asked` has the row of each key that was handed out. The `sampled` ones among those were random.
    `listed` has the user's descriptions of classes, by their names in `labels`.
    """

    data: Dataset
    labels: Labels
    source_classes: list[str]
    links: Any
    notes: Notes
    listed: Mapping[str, str]
    asked: Mapping[str, int] = field(default_factory=dict)
    sampled: Collection[int] = ()

    @classmethod
    def of(cls, data: Dataset) -> Problem:
        """With the source's own labels alone."""
        listed, key = read_listed(data.source), partial(class_key, keep_case=data.source.keep_case)
        labels, notes = read_target(_target(data), data.source, listed)
        spelled = {key(name): name for name in labels.classes}
        listed = {spelled[key(name)]: description for name, description in listed.items()}
        notes += (note for piece in data.pieces for note in piece.notes)
        links = data.source.edges and read_links(data.source, data.cells, data.columns, notes)
        in_source = labels.classes[labels.counts > 0].tolist()
        return cls(data, labels, in_source, links, _general(notes), listed)

    @property
    def label_type(self) -> str:
        target = self.data.columns.target
        return type_name(self.data.cells[target].dtype if target else None)

    @property
    def new_target_note(self) -> str:
        """For a source that has no target column."""
        target, names = self.data.source.target, self.data.columns.all
        near = "".join(
            f" Or did you mean {n!r}?" for n in get_close_matches(target, names, 1, 0.75)
        )
        return f"There is no column {target!r} yet, so answers will give all labels.{near}"

    @property
    def features(self) -> pl.DataFrame | None:
        names = self.data.columns.features
        return self.data.cells.select(names) if names else None

    @property
    def reading(self) -> dict[str, Any]:
        """How an estimator reads the columns. Named ones are used, whatever they look like."""
        source = self.data.source
        named = self.data.columns.features if source.features else None
        return {
            "text_model": source.text_model,
            "image_model": source.image_model,
            "features": named,
        }

    def estimator(self, method: str, seed: int) -> Any:
        """The default is told what the codes in `y` stand for, since names are evidence too."""
        model, names = make_estimator(method, seed, **self.reading), self.labels.classes.tolist()
        if method != "auto":
            return model
        listed = {names.index(name): words for name, words in self.listed.items()}
        return model.set_params(class_names=names, classes=listed or None)

    @property
    def class_shares(self) -> dict[int, float] | str:
        """The shares that the user stated, by the classes' codes."""
        source, names, shares = self.data.source, self.labels.classes.tolist(), {}
        codes = {class_key(name, source.keep_case): code for code, name in enumerate(names)}
        for name, _, share in (each.rpartition("=") for each in source.share):
            if not name:
                raise InputError(f"--share is {share!r}. Write a class, = and its share: fraud=3%.")
            if class_key(name, source.keep_case) not in codes:
                raise InputError(
                    f"--share needs a class that has a label, as in fraud=3%, and "
                    f"{name!r} is none of {listing(names)}. Correct it, or pass "
                    "--forget share."
                )
            shares[codes[class_key(name, source.keep_case)]] = as_share(share.strip(), "--share")
        if sum(shares.values()) > 1.02 or (
            len(shares) == len(names) and sum(shares.values()) < 0.98
        ):
            raise InputError(
                f"The shares in --share add up to {sum(shares.values()):.0%}. Correct them."
            )
        return shares or "auto"

    @property
    def y(self) -> np.ndarray:
        """Each row's position in `labels.classes`, or NaN."""
        return np.where(self.labels.codes < 0, np.nan, self.labels.codes)


def read_problem(
    folder: RunFolder,
    answers: Answers,
    spread: Map,
    withheld: Collection[str] = (),
    most: int | None = None,
) -> Problem:
    """The rows with `withheld` keys count as asked, but their answers teach nothing.

    Of the other unlabeled rows, at `most` so many are kept, unless links tie them together.
    """
    index, keys = answers.store.rows, list(dict.fromkeys([*answers.asked, *withheld]))
    source, sha256 = folder.source, folder.record.source_sha256
    data = read_dataset(source, sha256, index.identities, index.digests(keys), spread)
    marks = {key: trace.marks for key, trace in index.traces.items()}
    doubted = {key: labels for key, labels in answers.store.reviewed.items() if any(labels)}
    found = index.find(keys, data, doubted)
    changed = sum(differ(marks[key], index.traces[key].marks) for key in found if key in marks)
    data = data.including(list(found.values()))
    if most and not source.edges:
        data = data.thinned(most, list(found.values()))
    rows = dict(zip(found, data.held(list(found.values())).tolist(), strict=True))
    drawn = {*answers.store.drawn}.union(*(audit.uniform_keys for audit in folder.record.audits))
    sampled = [row for key, row in rows.items() if key in drawn]
    problem = replace(Problem.of(data), asked=rows, sampled=sampled)

    by_row, unused, hidden = defaultdict[int, list[Answer]](list), list[Answer](), set(withheld)
    for key, given in answers.store.standing().items():
        if key not in hidden:
            (by_row[rows[key]] if key in rows else unused).extend(given)
    problem = _with_answers(problem, by_row, {rows[k]: v for k, v in doubted.items() if k in rows})
    notes = [*answers.notes, *answers.blank_notes(), *unused_note(unused)]
    if problem.listed and (
        others := [c for c in problem.labels.classes if c not in problem.listed]
    ):
        notes.append(f"Some labels are not in --classes, and count as classes: {listing(others)}.")
    if changed:
        notes.append(
            f"Cells have changed in {counted(changed, 'row')} that people were asked about. "
            f"Answers follow column {source.id!r}, so make sure that it was not renumbered."
        )
    return replace(problem, notes=problem.notes | _general(notes))


def _target(data: Dataset) -> pl.Series:
    if not data.columns.target:
        return pl.repeat("", len(data.cells), eager=True)
    return label_texts(data.cells[data.columns.target])


def _with_answers(
    problem: Problem, by_row: dict[int, list[Answer]], doubted: dict[int, list[str]]
) -> Problem:
    """A label in the source is kept, unless it is a `doubted` one that a review replaced."""
    data, classes, codes = problem.data, problem.labels.classes.tolist(), problem.labels.codes
    tallied = tally(by_row, classes, data.source)
    new = {row: name for row, name in tallied.labels.items() if codes[row] < 0}
    told = {f"The answers gave {counted(len(new), 'label')}.": NoteKind.ANSWER_COUNT} if new else {}
    told |= {n: NoteKind.NEAR_CLASS if NEAR_CLASS in n else NoteKind.GENERAL for n in tallied.notes}
    notes = []
    key = partial(class_key, keep_case=data.source.keep_case)
    corrected = {
        row: tallied.labels[row]
        for row in tallied.reviewed - new.keys()
        if key(classes[codes[row]])
        in set(map(key, doubted.get(row, []))) - {key(tallied.labels[row])}
    }
    if corrected:
        notes.append(f"A review replaced {counted(len(corrected), 'label')} of the source.")
    new |= corrected
    # Which of several identical rows has which label cannot be known, and does not matter.
    exact = data.keys["exact"].gather(data.positions)
    in_source = set(zip(exact.gather(problem.labels.labeled), problem.labels.given, strict=True))
    overruled = [
        f"{classes[codes[row]]!r} in record {data.place(data.positions[row]).record + 1:,} "
        f"against {name!r} {by_row[row][0].place}"
        for row, name in tallied.labels.items()
        if row not in new
        and not (name in classes and (exact[row], classes.index(name)) in in_source)
    ]
    if overruled:
        notes.append(
            f"The source disagrees with the answers on {counted(len(overruled), 'row')}, and its "
            f"labels are kept: {'; '.join(overruled)}."
        )
    texts = pl.Series("text", [*classes, ""]).gather(codes).scatter(list(new), list(new.values()))
    labels, class_notes = read_target(texts, data.source, problem.listed)
    all_notes = problem.notes | _general(class_notes) | told | _general(notes)
    return replace(problem, labels=labels, notes=all_notes)


def _general(notes: Iterable[str]) -> Notes:
    return dict.fromkeys(notes, NoteKind.GENERAL)
