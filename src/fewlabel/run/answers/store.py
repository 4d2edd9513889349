"""answers.json: every answer that a run was ever given, with who gave it and when.

Sheets, the page and Python feed this one store. An answer is never rewritten or deleted; one that
its author changes or clears is marked as withdrawn. The fields here are part of the stored format.
"""

from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from fewlabel.errors import InputError
from fewlabel.run.answers.journal import read_journals
from fewlabel.run.folder.commit import ANSWERS
from fewlabel.run.source.finding import RowIndex


class Answer(Struct, omit_defaults=True):
    """`by` is a person, or the sheet that holds the answer in `line`.

    The answer outlives its sheet. `line` is then None, and any new answer for the row replaces it.
    `review` counts the reviews that its row had had by then. The latest has the last word.
    """

    key: str
    text: str
    by: str
    at: str
    from_sheet: bool = False
    line: int | None = None
    withdrawn: str | None = None
    review: int = 0

    @property
    def orphaned(self) -> bool:
        return self.from_sheet and self.line is None

    @property
    def place(self) -> str:
        if self.line:
            return f"in row {self.line} of {self.by}"
        return f"in {self.by}, which no longer has it" if self.from_sheet else f"from {self.by}"


class AnswerStore(Struct):
    """`handed_out` has the keys that were suggested with no sheet, and `drawn` those that
    `suggest` drew at random. `reviewed` has, for each review of a row, the given label that was in
    doubt, or "". `journaled` counts the lines that were taken from each journal.

    `aliases` gives the key of each row that a sheet from an earlier release knows by another, and
    `earlier_keys` tells the migration how that release made its keys.
    """

    answers: list[Answer] = field(default_factory=list)
    handed_out: list[str] = field(default_factory=list)
    drawn: list[str] = field(default_factory=list)
    reviewed: dict[str, list[str]] = field(default_factory=dict)
    journaled: dict[str, int] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    earlier_keys: list[dict[str, Any]] = field(default_factory=list)
    rows: RowIndex = field(default_factory=RowIndex)

    @classmethod
    def read(cls, folder: Path) -> AnswerStore:
        """With what the journals hold."""
        file = folder / ANSWERS
        try:
            store = msgspec.json.decode(file.read_bytes(), type=cls) if file.exists() else cls()
        except (msgspec.DecodeError, UnicodeError) as error:
            raise InputError(f"{file} is damaged ({error}). Restore it from a copy.") from error
        journals = read_journals(folder, store.journaled)
        for entry in sorted(chain(*journals.values()), key=attrgetter("at")):
            if entry.replaces is not None:
                store.reviewed.setdefault(entry.key, []).append(entry.replaces)
            store.drawn += [entry.key] * entry.drawn
            store.give({entry.key: entry.text}, entry.by, entry.at)
        for name, entries in journals.items():
            store.journaled[name] = store.journaled.get(name, 0) + len(entries)
        return store

    def write(self, draft: Path) -> None:
        (draft / ANSWERS).write_bytes(msgspec.json.format(msgspec.json.encode(self), indent=1))

    def standing(self) -> dict[str, list[Answer]]:
        """The answers that are not withdrawn, by key."""
        by_key = defaultdict(list)
        for answer in self.answers:
            if not answer.withdrawn:
                by_key[answer.key].append(answer)
        return dict(by_key)

    def reviews(self, key: str) -> int:
        return len(self.reviewed.get(key, []))

    def put_up(self, key: str, label: str) -> None:
        """Put a row up for review, unless it is up for this label or this is no given one."""
        labels = self.reviewed.setdefault(key, [label])
        labels += [label] * (label not in ("", labels[-1]))

    def is_reviewed(self, given: list[Answer]) -> bool:
        """Whether one of a row's answers is to its latest review."""
        return any(0 < each.review == self.reviews(each.key) for each in given)

    def give(self, texts: Mapping[str, str], by: str, at: float | None = None) -> None:
        """Each answer replaces this person's earlier one. An empty one only takes that back."""
        standing = self.standing()
        for key, text in texts.items():
            for earlier in standing.get(key, []):
                if earlier.orphaned or (earlier.by == by and not earlier.from_sheet):
                    earlier.withdrawn = now(at)
            if text:
                self.answers.append(Answer(key, text, by, now(at), review=self.reviews(key)))
        self.handed_out = [key for key in self.handed_out if key not in texts]

    def take_in(self, lines: list[Answer]) -> list[Answer]:
        """Follow the sheets, given all their lines. Gives the answers that lose their say."""
        filled = {(line.by, line.key, line.text): line for line in lines if line.text}
        present = {(line.by, line.key) for line in lines}
        texts, lost, renamed = defaultdict(set), [], {}
        for line in filled.values():
            texts[line.key].add(line.text)
        for answer in (each for each in self.answers if each.from_sheet and not each.withdrawn):
            same = filled.pop((answer.by, answer.key, answer.text), None)
            if not same and answer.line:  # Under a sheet's new name, it is still the same answer.
                renamed[answer.key, answer.text] = answer.review
            answer.line = same.line if same else None
            if not same and ((answer.by, answer.key) in present or texts[answer.key]):
                answer.withdrawn = now()
                lost += [answer] * (answer.text not in texts[answer.key])
        for line in filled.values():
            line.review = renamed.get((line.key, line.text), self.reviews(line.key))
        self.answers += filled.values()
        return lost


def now(timestamp: float | None = None) -> str:
    moment = datetime.now(UTC) if timestamp is None else datetime.fromtimestamp(timestamp, UTC)
    return moment.isoformat(timespec="seconds")
