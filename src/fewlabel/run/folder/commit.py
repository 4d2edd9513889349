"""How a run folder's files change all at once or not at all, and never replace a person's work.

New files are written in a draft folder. Renaming that folder commits them, and whoever opens the
run next moves into place any that a killed process left there.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fewlabel.files import digest, files_in, restrict, set_aside

RECORD, ANSWERS, SHEETS, CACHE = "run.json", "answers.json", "sheets", "cache"
MODEL, REPORT, PREDICTIONS, MAP = "model.zip", "report.html", "predictions.parquet", "map.parquet"
REFERENCE, JOURNAL = "reference.zip", "journal"
COMMITTED, LOCK, _DRAFT = ".committed", ".lock", ".draft"
REPRESENTATION = f"{CACHE}/representation.zip"
_OURS = REPRESENTATION, RECORD, ANSWERS, MODEL, REPORT, PREDICTIONS, MAP, REFERENCE


@contextmanager
def drafting(folder: Path, readers: list[Path]) -> Iterator[Path]:
    """Give a folder for new files, and commit them at the end. None is more open than `readers`."""
    draft = folder / _DRAFT
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        restrict([draft], readers)
        yield draft
        for stray in draft.rglob(".*.draft"):  # From a worker that was killed.
            stray.unlink()
        for file in files_in(draft):
            with (draft / file).open("r+b") as stream:
                os.fsync(stream.fileno())
        # Files from earlier steps follow too, since the source may have been closed meanwhile.
        names = [*_OURS, *_written(folder), LOCK, SHEETS, CACHE, "labeled"]
        names += [JOURNAL, *(f"{JOURNAL}/{file}" for file in files_in(folder / JOURNAL))]
        earlier = [folder / name for name in names if (folder / RECORD).exists() or name == LOCK]
        restrict([*draft.rglob("*"), *earlier], readers)
        draft.rename(folder / COMMITTED)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def finish_commit(folder: Path) -> list[str]:
    """Move committed files into place, the record last. Gives notes on the files set aside."""
    committed = folder / COMMITTED
    if not committed.exists():
        return []
    new, kept = [file.as_posix() for file in files_in(committed)], []
    written, is_run = _written(folder), (folder / RECORD).exists()
    outdated = set(written) - set(_written(committed)) if RECORD in new else set()
    for name in sorted({*outdated, *new}, key=lambda name: (name == RECORD, name in new, name)):
        file = folder / name
        if file.is_file() and not (is_run and name in _OURS) and digest(file) != written.get(name):
            # A copy among the labeled partitions would be read as one of them.
            place = folder / name.replace("labeled/", "labeled.edited/", 1)
            kept.append((name, set_aside(file, "edited", place).relative_to(folder).as_posix()))
        if name in new:
            for parent in reversed(Path(name).parents[:-1]):
                (folder / parent).mkdir((committed / parent).stat().st_mode, exist_ok=True)
            (committed / name).replace(file)
        else:
            file.unlink(missing_ok=True)
            with suppress(OSError):  # Folders that are left empty go too.
                os.removedirs(file.parent)
    shutil.rmtree(committed)
    return [
        f"{name} had changes of yours, so it is kept as {copy}. "
        "To learn from corrections, put them in the source file's target column."
        for name, copy in kept
    ]


def _written(folder: Path) -> dict[str, str]:
    """The digest that each file had when it was written. Every format version keeps these so."""
    file = folder / RECORD
    return json.loads(file.read_bytes())["files"] if file.exists() else {}
