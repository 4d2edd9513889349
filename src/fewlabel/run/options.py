"""How to read a file for a job. Importing this loads nothing heavy."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from fewlabel.defaults import TEXT_MODEL


@dataclass(frozen=True)
class Source:
    """A file or a folder of partitions, its target column, and the user's say on reading them."""

    path: Path
    target: str
    encoding: str | None = None
    sheet: str | None = None
    unlabeled: Sequence[str] = ()
    keep_case: bool = False
    numeric_classes: bool = False
    id: str | None = None
    edges: Path | None = None
    ignore: Sequence[str] = ()
    features: Sequence[str] = ()
    text_model: str = TEXT_MODEL

    @property
    def default_folder(self) -> Path:
        path = self.path if self.path.name not in ("", "..") else self.path.resolve()
        return path.with_name(f"{path.name if path.is_dir() else path.stem}.fewlabel")

    def arguments(self, folder: Path) -> str:
        """This source and its run folder, as a command line names them."""
        words = [str(self.path)]
        for field in fields(self)[1:]:
            value, flag = getattr(self, field.name), f"--{field.name.replace('_', '-')}"
            if value is True:
                words.append(flag)
            elif value and value != field.default:
                values = [value] if isinstance(value, str | Path) else value
                words += [word for each in values for word in (flag, str(each))]
        return shlex.join(words + ["--out", str(folder)] * (folder != self.default_folder))
