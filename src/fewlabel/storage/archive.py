"""The file: records, containers and arrays as a zip. It knows nothing of any class."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile, ZipInfo

import numpy as np
from scipy import sparse

from fewlabel.errors import InputError

FORMAT_VERSION = 2
_INDEX = "model.json"


@dataclass
class Record:
    """An object, under the stored names of its type and fields."""

    type: str
    fields: dict[str, Any]


def map_items(change: Callable[[Any], Any], value: Any) -> Any:
    """A container with `change` applied to each of its items. Anything else stays as it is."""
    if isinstance(value, dict):
        return {change(key): change(item) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.array([change(item) for item in value], object)
    if isinstance(value, list):
        return [change(item) for item in value]
    return tuple(map(change, value)) if isinstance(value, tuple) else value


def write(model: Record, path: Path) -> None:
    arrays: list[np.ndarray] = []
    index = json.dumps({"format_version": FORMAT_VERSION, "model": _encode(model, arrays)})
    with ZipFile(path, "w") as archive:
        archive.writestr(ZipInfo(_INDEX), index)
        for number, array in enumerate(arrays):
            with archive.open(ZipInfo(f"{number}.npy"), "w", force_zip64=True) as file:
                np.lib.format.write_array(file, array, allow_pickle=False)


def read(file: BinaryIO) -> tuple[Record, int]:
    """The model, and the version of its format."""
    archive = ZipFile(file)
    index = json.loads(archive.read(_INDEX))
    if index["format_version"] > FORMAT_VERSION:
        raise InputError(f"A newer fewlabel saved {file.name}. Upgrade to open it.")
    return _decode(index["model"], archive), index["format_version"]


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """JSON's own values as they are, and anything else as [kind, content]."""

    def each(values: Any) -> list[Any]:
        return [_encode(item, arrays) for item in values]

    if isinstance(value, np.ndarray | np.generic) and value.dtype != object:
        arrays.append(np.asarray(value))
        return ["array" if isinstance(value, np.ndarray) else "scalar", len(arrays) - 1]
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Record):
        return [value.type, dict(zip(value.fields, each(value.fields.values()), strict=True))]
    if isinstance(value, np.ndarray):
        return ["objects", each(value)]
    if isinstance(value, list | tuple):
        return ["list" if isinstance(value, list) else "tuple", each(value)]
    if isinstance(value, dict):
        return ["dict", [each(pair) for pair in value.items()]]
    if sparse.issparse(value):
        value = sparse.csr_array(value)
        return ["sparse", each([value.data, value.indices, value.indptr, value.shape])]
    raise InputError(
        f"A model with a {type(value).__name__} in it cannot be saved as plain arrays. Build it on "
        "fewlabel's own estimators, LogisticRegression or a forest, or else use pickle."
    )


def _decode(stored: Any, archive: ZipFile) -> Any:
    if not isinstance(stored, list):
        return stored
    kind, content = stored
    if kind in ("array", "scalar"):
        data = BytesIO(archive.read(f"{content}.npy"))
        array = np.lib.format.read_array(data, allow_pickle=False)
        return array if kind == "array" else array[()]
    if kind == "dict":
        return {_decode(key, archive): _decode(value, archive) for key, value in content}
    if isinstance(content, dict):
        return Record(kind, {key: _decode(value, archive) for key, value in content.items()})
    items = [_decode(item, archive) for item in content]
    if kind == "sparse":
        matrix = sparse.csr_array(tuple(items[:3]), shape=items[3])
        matrix.check_format(full_check=True)
        return matrix
    if kind == "objects":
        return np.array(items, object)
    return {"list": list, "tuple": tuple}[kind](items)
