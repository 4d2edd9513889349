"""The default's representation of a run's rows, kept so that the next fit is quick.

It is a cache. It may be deleted, and it carries a digest of the rows, so a changed source voids it.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fewlabel.auto.classifier import AutoClassifier, Memory
from fewlabel.errors import InputError
from fewlabel.representation.core import Core, Kept
from fewlabel.run.folder.commit import CACHE, REPRESENTATION
from fewlabel.storage import load, store


@dataclass(frozen=True)
class Remembering:
    """`between_steps` lives as long as its `Run`, and holds more than the folder can."""

    folder: Path
    between_steps: dict[str, Memory]

    def warm(self, model: Any) -> None:
        if not isinstance(model, AutoClassifier):
            return
        if not self.between_steps:
            self.between_steps["memory"] = Memory()
            with suppress(InputError, OSError):
                if isinstance(kept := load(self.folder / REPRESENTATION), Kept):
                    self.between_steps["memory"].core = kept
        model.set_params(warm_start=True).remember(self.between_steps["memory"])

    def core(self, model: Any) -> Core | None:
        """That of a model that was fitted warm."""
        core = self.between_steps["memory"].core if isinstance(model, AutoClassifier) else None
        return core if isinstance(core, Core) else None

    def keep(self, model: Any, draft: Path) -> None:
        if not (core := self.core(model)):
            return
        model.set_params(warm_start=False)  # A saved model should not hold on to its next rows.
        memory = self.between_steps["memory"]
        if memory.is_new or not (self.folder / REPRESENTATION).exists():
            (draft / CACHE).mkdir()
            store(core.kept, draft / REPRESENTATION)
            memory.is_new = False
