"""journal/: answers from the page, which must be on disk at once and cannot wait for a fit.

Each server appends to a file of its own, with no lock. The store takes in the lines that it has not
seen. The fields here are part of the stored format.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from time import time_ns

import msgspec
from msgspec import Struct

from fewlabel.errors import InputError
from fewlabel.files import restrict
from fewlabel.run.folder.commit import JOURNAL


class Entry(Struct, omit_defaults=True):
    """An empty `text` takes an answer back. `at` is in seconds since 1970.

    The row was `drawn` at random, or its answer `replaces` the label that the person saw. That is
    "" for a prediction, and None for an answer that has no last word.
    """

    key: str
    text: str
    by: str
    at: float
    drawn: bool = False
    replaces: str | None = None


class Journal:
    """A file that is no more open than `readers`."""

    def __init__(self, folder: Path, readers: Iterable[Path]) -> None:
        self.file, self.readers = folder / JOURNAL / f"{time_ns()}.jsonl", list(readers)

    def append(self, entry: Entry) -> None:
        if not self.file.exists():
            self.file.parent.mkdir(exist_ok=True)
            self.file.touch()
            restrict([self.file.parent, self.file], self.readers)
        with self.file.open("r+b") as stream:
            # A full disk may have left the start of a line, which was never reported as saved.
            stream.truncate(stream.seek(stream.read().rfind(b"\n") + 1))
            stream.write(msgspec.json.encode(entry) + b"\n")
            stream.flush()
            os.fsync(stream.fileno())


def read_journals(folder: Path, seen: Mapping[str, int]) -> dict[str, list[Entry]]:
    """By file, the whole lines after those that were `seen`."""
    entries = {}
    for file in sorted((folder / JOURNAL).glob("[0-9]*.jsonl")):
        lines = file.read_bytes().split(b"\n")[seen.get(file.name, 0) : -1]
        try:
            entries[file.name] = [msgspec.json.decode(line, type=Entry) for line in lines]
        except (msgspec.DecodeError, UnicodeError) as error:
            raise InputError(f"{file} is damaged ({error}). Restore it from a copy.") from error
    return entries
