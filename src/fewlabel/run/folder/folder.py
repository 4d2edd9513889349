"""An open run folder: its record, its lock, and the one way to change it."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from fewlabel.errors import InputError
from fewlabel.files import digest, restrict
from fewlabel.run.folder.commit import LOCK, MODEL, PREDICTIONS, RECORD, drafting, finish_commit
from fewlabel.run.folder.record import Fit, Piece, Record
from fewlabel.run.options import FILES, Source

logger = logging.getLogger(__name__)


class Overtaken(Exception):
    """Another step created the folder while this one worked."""


@dataclass
class RunFolder:
    """A step holds the folder's lock from the moment the folder exists until the step ends.

    `secrets` are files, besides the source, from which what the step writes is made.
    """

    path: Path
    record: Record
    held: ExitStack
    is_new: bool = False
    notes: list[str] = field(default_factory=list)
    secrets: list[Path] = field(default_factory=list)
    _written: dict[str, str] = field(default_factory=dict, init=False)

    @property
    def source(self) -> Source:
        return self._source(self.record.options)

    @property
    def fit(self) -> Fit:
        if not self.record.fit:
            raise not_labeled(self.path)
        return self.record.fit

    @property
    def fitted_source(self) -> Source:
        """The source with the options that the present predictions were made under."""
        return self._source(self.fit.options)

    @property
    def output(self) -> Path:
        """The labeled file, or the folder of labeled partitions."""
        return self.path / self.fit.pieces[0].top

    def _source(self, options: Mapping[str, Any]) -> Source:
        def place(relative: str) -> Path:
            return Path(os.path.normpath(self.path.resolve() / relative))

        paths = {n: place(options[n]) for n in FILES if isinstance(options.get(n), str)}
        return Source(place(self.record.source), self.record.target, **{**options, **paths})

    @property
    def readers(self) -> list[Path]:
        """The files whose permissions limit those of all that is made here."""
        source = self.source
        own = source.path if source.path.exists() else self.path / RECORD
        # The model of another run was copied here with the permissions of its own source.
        borrowed = [self.path / MODEL] * bool(self.record.fit and self.record.fit.watched)
        return [own, *borrowed, *self.secrets, *filter(None, [source.edges])]

    @contextmanager
    def changing(self) -> Iterator[Path]:
        """Give a folder for new files. They and the record take effect together at the end."""
        if self.is_new:
            if not self.path.exists():
                self.path.mkdir(parents=True, exist_ok=True)
                restrict([self.path], self.readers)
            lock(self.path, self.held)
            if (self.path / RECORD).exists():
                raise Overtaken
            self.is_new = False
        with drafting(self.path, self.readers) as draft:
            yield draft
            record = self.record
            outputs = [piece.output for piece in record.fit.pieces] if record.fit else []
            record.files = {
                name: self._digest(draft, name)
                for name in [MODEL, PREDICTIONS] * bool(outputs) + outputs
            }
            (draft / RECORD).write_bytes(msgspec.json.format(msgspec.json.encode(record), indent=1))
        self.notes += finish_commit(self.path)

    def wrote(self, pieces: Iterable[Piece], digests: Iterable[str]) -> None:
        """Take the digests of new labeled files from the workers, so that none is read again."""
        self._written.update(zip((piece.output for piece in pieces), digests, strict=True))

    def _digest(self, draft: Path, name: str) -> str:
        if not (draft / name).exists():
            return self.record.files[name]
        return self._written.pop(name, None) or digest(draft / name)


def lock(path: Path, held: ExitStack) -> None:
    """Wait for the folder's lock, and finish what a killed process had committed."""
    if not os.access(path, os.W_OK):  # Nothing here can change, and predict can still use it.
        return
    file = FileLock(path / LOCK)
    try:
        held.enter_context(file.acquire(timeout=0))
    except Timeout:
        logger.info("Waiting for another command in %s", path)
        held.enter_context(file.acquire())
    for note in finish_commit(path):
        logger.warning(note)


def not_labeled(path: Path) -> InputError:
    return InputError(f"{path} is not a run folder with predictions. Run fewlabel label first.")
