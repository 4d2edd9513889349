"""Saved models: a zip of plain arrays, and JSON that says how they fit together.

Opening one runs no code from the file. A model goes through two steps each way:

    objects  <- objects.py, by schema.py ->  records  <- archive.py ->  file

Records hold only stored names, and `migrations.py` brings those of older files up to date.
"""

import os
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from sklearn.utils.validation import check_is_fitted

from fewlabel.errors import InputError
from fewlabel.files import replacing
from fewlabel.storage import archive
from fewlabel.storage.migrations import migrate
from fewlabel.storage.objects import as_objects, as_records

__all__ = ["load", "save"]


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Store a fitted model. A file that is already at `path` is replaced whole or not at all."""
    check_is_fitted(model)
    store(model, Path(path))


def store(value: Any, path: Path) -> None:
    """The same for any type of the schema."""
    records = as_records(value)
    with replacing(path) as draft:
        archive.write(records, draft)


def load(path: str | os.PathLike[str], *, module: Any = None) -> Any:
    """Open a model that `save` stored, in this release or an earlier one.

    A network's layers are code, and are not stored. If a `NeuralClassifier` was given its own
    module, pass one with the same layers as `module`; it gets the stored weights.
    """
    with Path(path).open("rb") as file:
        try:
            records, version = archive.read(file)
            return as_objects(migrate(records, version), module)
        except InputError:
            raise
        except (BadZipFile, LookupError, ValueError, TypeError, AttributeError, OSError, EOFError,
                RuntimeError, MemoryError) as error:  # fmt: skip
            raise InputError(
                f"{path} is damaged, or is not a fewlabel model ({error}). "
                "Restore it from a copy, or fit again."
            ) from error
