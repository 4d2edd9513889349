"""Files on disk: their digests and permissions, and replacing one without losing anything."""

import hashlib
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from uuid import uuid4

_CLOCK_TICK = 2
"""The coarsest file systems keep times to this many seconds."""


def files_in(folder: Path) -> list[Path]:
    """The paths of all files below a folder, within it."""
    return sorted(file.relative_to(folder) for file in folder.rglob("*") if file.is_file())


def digest(path: Path) -> str:
    """Of a file's bytes, or of the names and sizes in a folder."""
    if path.is_dir():
        sizes = [(file.as_posix(), (path / file).stat().st_size) for file in files_in(path)]
        return hashlib.sha256(repr(sizes).encode()).hexdigest()
    now = path.stat()
    # A file that has just changed could change again and keep its times, so it is read each time.
    is_settled = time.time() - max(now.st_mtime, now.st_ctime) > _CLOCK_TICK
    read = _file_digest if is_settled else _file_digest.__wrapped__
    return read(path.resolve(), (now.st_ino, now.st_size, now.st_mtime_ns, now.st_ctime_ns))


@lru_cache(maxsize=50_000)
def _file_digest(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """An empty draft to write to. It takes the place of `path` unless the block raises.

    At no time can others do more with the draft than with the file that it replaces.
    """
    mode = 0o666
    with suppress(FileNotFoundError):
        mode &= path.stat().st_mode
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        draft.touch(mode | 0o600, exist_ok=False)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        with suppress(PermissionError):  # Some file systems have no modes to set.
            draft.chmod(draft.stat().st_mode & mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def set_aside(file: Path, word: str, like: Path | None = None) -> Path:
    """Move a file to a free name such as labeled.edited-1.csv, beside itself or beside `like`."""
    like = like or file
    like.parent.mkdir(file.parent.stat().st_mode, parents=True, exist_ok=True)
    names = (like.with_stem(f"{like.stem}.{word}-{number}") for number in count(1))
    return file.rename(next(name for name in names if not name.exists()))


def restrict(paths: Iterable[Path], sources: Iterable[Path]) -> None:
    """Close `paths` to everyone who cannot read all of `sources`, which may be folders."""
    inputs = [
        f.stat() for source in sources if source.exists() for f in (source, *source.rglob("*"))
    ]
    public = all(each.st_mode & stat.S_IROTH for each in inputs)
    groups = {
        each.st_gid if each.st_mode & stat.S_IRGRP else None
        for each in inputs
        if not each.st_mode & stat.S_IROTH
    }
    for path in () if public else paths:
        with suppress(FileNotFoundError, PermissionError):  # Only its owner can close a file.
            now = path.stat()
            closed = stat.S_IRWXO | stat.S_IRWXG * (groups != {now.st_gid})
            path.chmod(stat.S_IMODE(now.st_mode) & ~closed)
