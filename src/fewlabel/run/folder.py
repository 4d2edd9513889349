"""The run folder: who it belongs to, and how it changes all at once or not at all."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import FileLock, Timeout

from fewlabel.errors import InputError
from fewlabel.report.data import LabelSummary
from fewlabel.run.options import Source
from fewlabel.run.record import FORMAT_VERSION, Record

logger = logging.getLogger(__name__)
Result = TypeVar("Result")

MODEL, REPORT, SHEETS = "model.zip", "report.html", "sheets"
PREDICTIONS, MAP = "predictions.parquet", "map.parquet"
_RECORD = "run.json"
# New files are written in the first folder. Renaming it to the second commits them; whoever
# opens the run next moves any that a killed process left there.
_DRAFT, _COMMITTED, _LOCK = ".draft", ".committed", ".lock"
_ELSEWHERE = "Choose another folder with --out."


class _Overtaken(Exception):
    """Another command created the folder while this one worked."""


@dataclass
class RunFolder:
    """A command holds the folder's lock from the moment it exists until the command ends."""

    path: Path
    record: Record
    held: ExitStack
    is_new: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def source(self) -> Source:
        path = Path(os.path.normpath(self.path.resolve() / self.record.source))
        return Source(path, self.record.target, **asdict(self.record.reading))

    @property
    def summary(self) -> LabelSummary:
        assert self.record.summary
        return self.record.summary

    @contextmanager
    def changing(self) -> Iterator[Path]:
        """Give a folder for new files. They and the record take effect together at the end."""
        if self.is_new:
            self.path.mkdir(parents=True, exist_ok=True)
            if _lock_and_read(self.path, self.held):
                raise _Overtaken
            self.is_new = False
        draft = self.path / _DRAFT
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            yield draft
            for stray in draft.rglob(".*.draft"):  # From a worker that was killed.
                stray.unlink()
            for name in (MODEL, PREDICTIONS, *(piece.output for piece in self.record.pieces)):
                if (draft / name).exists():
                    self.record.files[name] = digest(draft / name)
            text = json.dumps(asdict(self.record), indent=1, allow_nan=False)
            (draft / _RECORD).write_text(text + "\n", "utf-8")
            for file in _files(draft):
                with (draft / file).open("r+b") as stream:
                    os.fsync(stream.fileno())
            draft.rename(self.path / _COMMITTED)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        self.notes += _finish_commit(self.path)


def in_folder(source: Source, out: Path | None, step: Callable[[RunFolder], Result]) -> Result:
    """Run a step in the folder of this source and target, which is made only if the step writes."""
    path = out or source.default_folder
    if not source.path.exists():
        raise InputError(f"{source.path} does not exist. Check the path.")
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file, not a run folder. {_ELSEWHERE}")
    if source.path.is_dir() and path.resolve().is_relative_to(source.path.resolve()):
        raise InputError(f"The results would land among the partitions. {_ELSEWHERE}")
    if source.path.stem == "labeled" and source.path.resolve().parent == path.resolve():
        raise InputError(f"The result would replace {source.path}. {_ELSEWHERE}")
    here = Record(_relative(source.path, path), digest(source.path), source.target)
    while True:
        with ExitStack() as held, suppress(_Overtaken):
            found = _lock_and_read(path, held) if _is_run(path) else None
            if found:
                _claim(path, found, here)
            return step(RunFolder(path, found or here, held, is_new=not found))


@contextmanager
def labeled_run(path: Path) -> Iterator[RunFolder]:
    """The folder of an earlier `label`."""
    with ExitStack() as held:
        record = _lock_and_read(path, held) if _is_run(path) else None
        if not record or not record.summary:
            raise InputError(
                f"{path} is not a run folder with predictions. "
                "Run fewlabel label first, and pass the folder that it writes."
            )
        yield RunFolder(path, record, held)


def digest(path: Path) -> str:
    """Of a file's bytes, or of the names and sizes in a folder."""
    if path.is_dir():
        sizes = [(file.as_posix(), (path / file).stat().st_size) for file in _files(path)]
        return hashlib.sha256(repr(sizes).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def set_aside(file: Path, word: str) -> Path:
    """Rename a file to a free name such as labeled.edited-1.csv."""
    names = (file.with_stem(f"{file.stem}.{word}-{number}") for number in count(1))
    return file.rename(next(name for name in names if not name.exists()))


def _is_run(path: Path) -> bool:
    return any((path / name).exists() for name in (_RECORD, _COMMITTED))


def _lock_and_read(path: Path, held: ExitStack) -> Record | None:
    if not os.access(path, os.W_OK):  # Nothing here can change, and predict can still use it.
        return _read(path / _RECORD)
    lock = FileLock(path / _LOCK)
    try:
        held.enter_context(lock.acquire(timeout=0))
    except Timeout:
        logger.info("Waiting for another command in %s", path)
        held.enter_context(lock.acquire())
    for note in _finish_commit(path):
        logger.warning(note)
    return _read(path / _RECORD)


def _read(file: Path) -> Record | None:
    if not file.exists():
        return None
    try:
        content = json.loads(file.read_bytes())
        newer = content["format_version"] > FORMAT_VERSION
        record = None if newer else msgspec.convert(content, Record)
    except (ValueError, KeyError, TypeError, msgspec.ValidationError) as error:
        raise InputError(f"{file} is damaged ({error}). Restore it. Or: {_ELSEWHERE}") from error
    if not record:
        raise InputError(f"A newer fewlabel wrote {file.parent}. Upgrade, or use another --out.")
    if any(Path(p.output).anchor or ".." in Path(p.output).parts for p in record.pieces):
        raise InputError(f"{file} names files outside its folder. {_ELSEWHERE}")
    return record


def _claim(path: Path, found: Record, here: Record) -> None:
    """A source is the same if it has the same place, or was moved with the same content."""
    same_source = found.source == here.source or found.source_sha256 == here.source_sha256
    if not same_source or found.target.strip().casefold() != here.target.strip().casefold():
        raise InputError(
            f"{path} belongs to column {found.target!r} of {Path(found.source).name}. {_ELSEWHERE}"
        )
    found.source, found.source_sha256 = here.source, here.source_sha256


def _finish_commit(path: Path) -> list[str]:
    """Move committed files into place, the record last. A person's file is never replaced."""
    committed, notes = path / _COMMITTED, []
    if not committed.exists():
        return []
    before = _read(path / _RECORD)
    for name in sorted(_files(committed), key=lambda name: name == Path(_RECORD)):
        file, key = path / name, name.as_posix()
        is_ours = before and key in (MAP, MODEL, PREDICTIONS, REPORT, _RECORD)
        if file.exists() and not is_ours and digest(file) != (before and before.files.get(key)):
            notes.append(
                f"{name} had changes of yours, so it is kept as {set_aside(file, 'edited').name}. "
                "To learn from corrections, put them in the source file's target column."
            )
        file.parent.mkdir(parents=True, exist_ok=True)
        (committed / name).replace(file)
    shutil.rmtree(committed)
    return notes


def _files(folder: Path) -> list[Path]:
    return sorted(file.relative_to(folder) for file in folder.rglob("*") if file.is_file())


def _relative(source: Path, folder: Path) -> str:
    """The source's path, relative where it can be so that the two can move together."""
    source, folder = source.resolve(), folder.resolve()
    path = os.path.relpath(source, folder) if source.drive == folder.drive else source
    return Path(path).as_posix()
