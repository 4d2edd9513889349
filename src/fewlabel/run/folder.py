"""The run folder: who it belongs to, and how it changes all at once or not at all."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock

from fewlabel.errors import InputError

FORMAT_VERSION = 1
_RECORD = "run.json"
# New files are written in the first folder. Renaming it to the second commits them; whoever
# opens the run next moves any that a killed process left there.
_DRAFT, _COMMITTED, _LOCK = ".draft", ".committed", ".lock"


class RunFolder:
    """The folder of one source file and one target column."""

    def __init__(self, path: Path, source: Path, target: str) -> None:
        self.path, self.source, self.target = path, source, target
        self.source_digest = _digest(source)
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file, not a run folder. Choose another with --out.")
        if any((path / name).exists() for name in (_RECORD, _COMMITTED)):
            with FileLock(path / _LOCK):
                self._open()

    def save(self, files: dict[str, Callable[[Path], None]], summary: dict[str, Any]) -> list[str]:
        """Write each named file and the record together. Gives notes for the user."""
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / _LOCK):
            written_before = self._open()
            draft = self.path / _DRAFT
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                for name, write in files.items():
                    write(draft / name)
                record = {
                    "format_version": FORMAT_VERSION,
                    "source": {"path": self._source_from_here(), "sha256": self.source_digest},
                    "target": self.target,
                    "files": {name: _digest(draft / name) for name in files},
                    "summary": summary,
                }
                (draft / _RECORD).write_text(json.dumps(record, indent=2) + "\n", "utf-8")
                notes = [n for name in files for n in self._set_aside(name, written_before)]
                for file in draft.iterdir():
                    with file.open("r+b") as stream:
                        os.fsync(stream.fileno())
                draft.rename(self.path / _COMMITTED)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
            self._finish_commit()
        return notes

    def _open(self) -> dict[str, str]:
        """Check that the folder is this job's, and give the digests of the files written to it."""
        self._finish_commit()
        file = self.path / _RECORD
        if not file.exists():
            return {}
        try:
            record = json.loads(file.read_text("utf-8"))
            newer = record["format_version"] > FORMAT_VERSION
            if not newer:
                source, digest = record["source"]["path"], record["source"]["sha256"]
                target, files = record["target"], dict(record["files"])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{file} is damaged. Choose another folder with --out.") from error
        if newer:
            raise InputError(f"A newer fewlabel wrote {self.path}. Upgrade, or use another --out.")
        same_source = source == self._source_from_here() or digest == self.source_digest
        if not same_source or target != self.target:
            raise InputError(
                f"{self.path} belongs to column {target!r} of {Path(source).name}. "
                "Choose another folder with --out."
            )
        return files

    def _finish_commit(self) -> None:
        committed = self.path / _COMMITTED
        if committed.exists():
            for file in committed.iterdir():
                file.replace(self.path / file.name)
            committed.rmdir()

    def _set_aside(self, name: str, written_before: dict[str, str]) -> list[str]:
        """Keep, under a new name, a file that is not as this program left it."""
        file = self.path / name
        if file.exists() and file.samefile(self.source):
            raise InputError(f"The result would replace {file}. Choose another folder with --out.")
        if not file.exists() or _digest(file) == written_before.get(name):
            return []
        names = (file.with_stem(f"{file.stem}.edited-{number}") for number in count(1))
        kept = file.rename(next(name for name in names if not name.exists()))
        return [
            f"{name} had changes of yours, so it is kept as {kept.name}. "
            "To learn from corrections, put them in the source file's target column."
        ]

    def _source_from_here(self) -> str:
        """The source's path, relative where it can be so that the two can move together."""
        source, here = self.source.resolve(), self.path.resolve()
        return Path(
            os.path.relpath(source, here) if source.drive == here.drive else source
        ).as_posix()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
