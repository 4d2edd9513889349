"""Open or begin a run folder: whose it is, which options it keeps, and which format it has."""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from fewlabel.errors import InputError
from fewlabel.files import digest
from fewlabel.run.answers.store import AnswerStore
from fewlabel.run.folder.commit import COMMITTED, RECORD
from fewlabel.run.folder.folder import Overtaken, RunFolder, lock, not_labeled
from fewlabel.run.folder.record import FORMAT_VERSION, Record
from fewlabel.run.options import DEFAULTS, FILES, as_flags
from fewlabel.run.phrasing import for_shell

_ELSEWHERE = "Choose another folder with --out."


@dataclass(frozen=True)
class Claim:
    """The source and target that a folder is wanted for, and the options to change."""

    source: Path
    target: str
    options: Mapping[str, Any]

    @classmethod
    def of(cls, folder: Path) -> Claim | None:
        """The folder's own source and target, with its options as they are."""
        content = read_record(folder / COMMITTED) or read_record(folder)
        if not content:
            return None
        source = os.path.normpath(folder.resolve() / content["source"])
        return cls(Path(source), content["target"], {})

    def check_paths(self, folder: Path) -> None:
        source = self.source
        if not source.exists():
            raise InputError(f"{source} does not exist. Check the path.")
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, not a run folder. {_ELSEWHERE}")
        if source.is_dir() and folder.resolve().is_relative_to(source.resolve()):
            raise InputError(f"The results would land among the partitions. {_ELSEWHERE}")
        if source.stem == "labeled" and source.resolve().parent == folder.resolve():
            raise InputError(f"The result would replace {source}. {_ELSEWHERE}")

    def check_owner(self, folder: Path, content: dict[str, Any] | None, sha256: str = "") -> None:
        """A source is the same if it has the same place, or was moved with the same content."""
        if not content:
            return
        place, target = content["source"], content["target"]
        same_source = place == _relative(self.source, folder) or content["source_sha256"] == sha256
        if not same_source or target.strip().casefold() != self.target.strip().casefold():
            raise InputError(
                f"{folder} belongs to column {target!r} of {Path(place).name}, as do its answers. "
                "Use that file to keep them. Choose another folder with --out to start afresh."
            )


def in_folder[Result](
    path: Path, claim: Claim | None, step: Callable[[RunFolder], Result], with_rows: bool = True
) -> Result:
    """Run a step in a folder, which is made only if there is a claim and the step writes.

    A step that is not `with_rows` needs no keys, so an older folder is not rewritten for it.
    """
    while True:
        with ExitStack() as held, suppress(Overtaken):
            content = None
            if read_record(path) or (path / COMMITTED).exists():
                read_record(path / COMMITTED)  # A damaged record must not be put in place.
                lock(path, held)
                content = read_record(path)
            folder = RunFolder(path, _record(path, content, claim), held, is_new=not content)
            if content and content["format_version"] < FORMAT_VERSION and with_rows:
                import_module("fewlabel.run.migration").migrate(folder, content)
            elif content and with_rows and (store := AnswerStore.read(path)).earlier_keys:
                import_module("fewlabel.run.migration").tie_late_sheets(folder, store)
            if claim:
                _change_options(folder, claim.options)
            return step(folder)


def check_is_run(path: Path) -> None:
    if not (path / RECORD).exists() and not (path / COMMITTED).exists():
        raise InputError(
            f"{path} is not a run folder. Run fewlabel label first, and pass the folder that it "
            "writes."
        )


def read_record(path: Path) -> dict[str, Any] | None:
    """The content of run.json, in whichever format version it has."""
    if not (file := path / RECORD).exists():
        return None
    try:
        content = json.loads(file.read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise InputError(f"A newer fewlabel wrote {path}. Upgrade, or use another --out.")
        if not all(isinstance(content[n], str) for n in ("source", "source_sha256", "target")):
            raise TypeError("its source or target is no text")
        outputs = [piece["output"] for piece in (content.get("fit") or content).get("pieces", [])]
        if any(Path(n).anchor or ".." in Path(n).parts for n in [*content["files"], *outputs]):
            raise InputError(f"{file} names files outside its folder. {_ELSEWHERE}")
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise _damaged(path, error) from error
    return content


def _record(path: Path, content: dict[str, Any] | None, claim: Claim | None) -> Record:
    if claim:
        claim.check_paths(path)
        here = {"source": _relative(claim.source, path), "source_sha256": digest(claim.source)}
        claim.check_owner(path, content, here["source_sha256"])
        content = (content or {"target": claim.target, "format_version": FORMAT_VERSION}) | here
    if not content:
        raise not_labeled(path)
    try:
        if content["format_version"] < FORMAT_VERSION:
            content = import_module("fewlabel.run.migration").upgrade(content, path)
        return msgspec.convert(content, Record)
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(path, error) from error


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError(f"{path / RECORD} is damaged ({error}). Restore it, or use another --out.")


def _change_options(folder: RunFolder, changes: Mapping[str, Any]) -> None:
    record = folder.record
    if kept := {name: value for name, value in record.options.items() if name not in changes}:
        folder.notes.append(
            f"The run keeps its options {as_flags(kept, for_shell)}. Pass another value to change "
            f"one, or --forget {next(iter(kept)).replace('_', '-')} to drop it."
        )
    record.options = kept | {k: value for k, value in changes.items() if value != DEFAULTS[k]}
    for name in FILES:
        if isinstance(file := changes.get(name), str):
            record.options[name] = _relative(Path(file), folder.path)


def _relative(file: Path, folder: Path) -> str:
    """A file's path, relative where it can be so that it and the folder can move together."""
    file, folder = file.resolve(), folder.resolve()
    return Path(os.path.relpath(file, folder) if file.drive == folder.drive else file).as_posix()
