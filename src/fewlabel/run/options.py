"""How to read a file for a job. Importing this loads nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Source:
    """A file, its target column, and the user's say on how to read them."""

    path: Path
    target: str
    encoding: str | None = None
    unlabeled: Sequence[str] = ()
    keep_case: bool = False
    numeric_classes: bool = False
    ignore: Sequence[str] = ()
