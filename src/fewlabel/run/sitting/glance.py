"""A run folder as it is right now, read without its lock, so that no fit is waited for."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import msgspec

from fewlabel.run.answers.store import Answer, AnswerStore
from fewlabel.run.folder.commit import ANSWERS, JOURNAL, RECORD, SHEETS
from fewlabel.run.folder.folder import RunFolder
from fewlabel.run.folder.record import Record
from fewlabel.run.opening import read_record
from fewlabel.run.sitting.feeds import Task
from fewlabel.run.source.keys import without_copy

_MOST_FILES = 2000
"""A folder is looked at every second, so of a huge one only so many files are watched."""


def stamp(*places: Path) -> tuple[object, ...]:
    """This changes whenever a file in one of these places does."""
    stamps = []
    for file in (
        file for place in places for file in (place, *islice(place.rglob("*"), _MOST_FILES))
    ):
        with suppress(OSError):
            stamps.append((file, (found := file.stat()).st_mtime_ns, found.st_size, found.st_ino))
    return tuple(stamps)


def _own_stamp(folder: Path) -> tuple[object, ...]:
    return stamp(folder / RECORD, folder / ANSWERS, folder / JOURNAL)


@dataclass(frozen=True)
class Glance:
    """Each file is whole, since a step replaces it at once."""

    folder: RunFolder
    store: AnswerStore
    stamp: tuple[object, ...]

    @classmethod
    def of(cls, path: Path) -> Glance:
        before, record = _own_stamp(path), msgspec.convert(read_record(path), Record)
        return cls(RunFolder(path, record, ExitStack()), AnswerStore.read(path), before)

    @cached_property
    def standing(self) -> dict[str, list[Answer]]:
        return self.store.standing()

    def is_open(self, task: Task, key: str) -> bool:
        """Whether a row that was offered for a task may still be asked."""
        given = self.standing.get(key, [])
        if self.store.is_reviewed(given) if task.kind == "review" else given:
            return False
        if task.kind == "audit":
            return key in self._hidden_keys
        return key not in self._hidden_keys and not self.gives_away(task, key)

    def gives_away(self, task: Task, key: str) -> bool:
        """A row that turns up in a hunt or a review tells its copies' predictions too."""
        return task.kind in ("find", "review") and without_copy(key) in self._hidden_rows

    @cached_property
    def _hidden_keys(self) -> set[str]:
        return set(self.hidden)

    @cached_property
    def _hidden_rows(self) -> set[str]:
        return set(map(without_copy, self.hidden))

    @property
    def hidden(self) -> list[str]:
        """The keys of the rows whose predictions no one may see."""
        return self.folder.record.withheld

    @property
    def is_frozen(self) -> bool:
        """Whether new predictions would void an audit."""
        return bool(self.folder.record.open_audit or self.folder.record.guarantee)

    @property
    def inputs(self) -> object:
        """This changes with all that a fit learns from."""
        return self._known, self.files

    @property
    def files(self) -> object:
        """This changes with the user's files. Sheets count before they are taken in."""
        source = self.folder.source
        files = [
            each for each in (source.path, source.edges, source.classes) if isinstance(each, Path)
        ]
        return stamp(*files, self.folder.path / SHEETS)

    @property
    def outputs(self) -> object:
        """This changes with the predictions, and with what is known of them."""
        record = self.folder.record
        return record.fit and record.fit.predictions, [each.state for each in record.audits]

    def known_without(self, hidden: list[str]) -> object:
        """This changes with the options, and with the answers on rows that are not `hidden`."""
        unseen = set(hidden)
        own = (a for a in self.store.answers if not (a.from_sheet or a.key in unseen))
        given = [(a.key, a.text, a.review) for a in own if not a.withdrawn]
        return hash(tuple(given)), self.store.handed_out, self.folder.record.options

    @cached_property
    def _known(self) -> object:
        return self.known_without(self.hidden)


class Watch:
    """Gives a glance at the folder, and a new one only if a file has changed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._latest: Glance | None = None

    @property
    def has_looked(self) -> bool:
        return self._latest is not None

    def __call__(self) -> Glance:
        latest = self._latest
        if not latest or latest.stamp != _own_stamp(self._folder):
            latest = self._latest = Glance.of(self._folder)
        return latest
