"""Files that are replaced whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4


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
