"""Saved models: a zip of plain arrays, and JSON that says how they fit together.

Opening one runs no code from the file. It can name only the types listed here, whose names and
fields are therefore part of the format: changing one needs a new version and a migration.
"""

import json
import os
from dataclasses import fields, is_dataclass
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from fewlabel.errors import InputError

FORMAT_VERSION = 1
_INDEX = "model.json"
_OWN_MODULE = "own module"
_TYPES = {
    "fewlabel.auto.classifier": "AutoClassifier",
    "fewlabel.auto.directions": "Weighted",
    "fewlabel.auto.familiarity": "Familiarity",
    "fewlabel.auto.labeler": "Committee Labeler",
    "fewlabel.auto.mixtures": "Mixtures",
    "fewlabel.auto.preparation": "Preparation",
    "fewlabel.auto.ridge": "Nearness",
    "fewlabel.auto.scales": "Blend Clipped Logs Ranks",
    "fewlabel.auto.summary": "Summary SuspectLabel",
    "fewlabel.auto.task": "Predictor",
    "fewlabel.auto.views": "Centered Neighbors",
    "fewlabel.auto.vote": "Vote",
    "fewlabel.features.columns": "Category Date Embedding LeftOut Number Text",
    "fewlabel.features.encoder": "TableEncoder",
    "fewlabel.features.kernel": "KernelFeatures",
    "fewlabel.features.projection": "Projection",
    "fewlabel.features.scaling": "Scaling",
    "fewlabel.features.sentences": "SentenceEncoder",
    "fewlabel.features.words": "Vocabulary",
    "fewlabel.graph.neighbors": "NeighborIndex",
    "fewlabel.graph.rows": "RowGraph",
    "fewlabel.methods.boosting": "Stumps",
    "fewlabel.methods.cluster": "ClusterThenLabelClassifier",
    "fewlabel.methods.em": "Mixture",
    "fewlabel.methods.entropy": "EntropyRegularizedClassifier",
    "fewlabel.methods.forest": "Forest",
    "fewlabel.methods.gaussian_em": "GaussianEMClassifier",
    "fewlabel.methods.gaussians": "Gaussians",
    "fewlabel.methods.linear": "Linear Softmax",
    "fewlabel.methods.manifold": "ManifoldClassifier",
    "fewlabel.methods.multinomial_em": "MultinomialEMClassifier Multinomials",
    "fewlabel.methods.plain": "PlainClassifier",
    "fewlabel.methods.propagation": "GraphClassifier",
    "fewlabel.methods.self_learning": "Round SelfLearningClassifier",
    "fewlabel.methods.stumps": "StumpBoostClassifier",
    "fewlabel.methods.tsvm": "TransductiveSVM",
    "fewlabel.neural": "Autoencoder NeuralClassifier",
    # Of these only the settings are stored. A fitted classifier becomes a PlainClassifier.
    "sklearn.cluster": "KMeans",
    "sklearn.ensemble": "ExtraTreesClassifier RandomForestClassifier",
    "sklearn.linear_model": "LogisticRegression",
}
_HOMES = {name: module for module, names in _TYPES.items() for name in names.split()}


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Store a fitted model. A file that is already at `path` is replaced whole or not at all."""
    check_is_fitted(model)
    arrays: list[np.ndarray] = []
    index = json.dumps({"format_version": FORMAT_VERSION, "model": _encode(model, arrays)})
    draft = Path(path).with_name(f".{uuid4().hex}.draft")
    try:
        with ZipFile(draft, "w") as archive:
            archive.writestr(ZipInfo(_INDEX), index)
            for number, array in enumerate(arrays):
                with archive.open(ZipInfo(f"{number}.npy"), "w", force_zip64=True) as file:
                    np.lib.format.write_array(file, array, allow_pickle=False)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def load(path: str | os.PathLike[str], *, module: Any = None) -> Any:
    """Open a model that `save` stored, in this release or an earlier one.

    A network's layers are code, and are not stored. If a `NeuralClassifier` was given its own
    module, pass one with the same layers as `module`; it gets the stored weights.
    """
    with Path(path).open("rb") as file:
        try:
            archive = ZipFile(file)
            index = json.loads(archive.read(_INDEX))
            if index["format_version"] > FORMAT_VERSION:
                raise InputError(f"A newer fewlabel saved {path}. Upgrade to open it.")
            model = _decode(index["model"], archive)
        except InputError:
            raise
        except (BadZipFile, LookupError, ValueError, TypeError, AttributeError, OSError, EOFError,
                RuntimeError, MemoryError) as error:  # fmt: skip
            raise InputError(
                f"{path} is damaged, or is not a fewlabel model ({error}). "
                "Restore it from a copy, or fit again."
            ) from error
    if getattr(model, "module", None) == _OWN_MODULE:
        if module is None:
            raise InputError(f"{path} holds the weights of your own network. Pass it as module=.")
        model.module = module
    return model


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """JSON's own values as they are, and anything else as [kind, content]."""

    def each(values: Any) -> list[Any]:
        return [_encode(item, arrays) for item in values]

    if isinstance(value, np.ndarray | np.generic) and value.dtype != object:
        arrays.append(np.asarray(value))
        return ["array" if isinstance(value, np.ndarray) else "scalar", len(arrays) - 1]
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray):
        return ["objects", each(value)]
    if isinstance(value, list | tuple):
        return ["list" if isinstance(value, list) else "tuple", each(value)]
    if isinstance(value, dict):
        return ["dict", [each(pair) for pair in value.items()]]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "state_dict"):
        return _OWN_MODULE
    if sparse.issparse(value):
        value = sparse.csr_array(value)
        return ["sparse", each([value.data, value.indices, value.indptr, value.shape])]
    name = type(value).__name__
    if name not in _HOMES or type(value) is not _named_type(name):
        raise InputError(
            f"A model with a {name} in it cannot be saved as plain arrays. Build it on fewlabel's "
            "own estimators, LogisticRegression or a forest, or else use pickle."
        )
    if _HOMES[name].startswith("sklearn") and hasattr(value, "classes_"):
        return _encode(import_module("fewlabel.methods.plain").as_plain(value), arrays)
    state = value.get_params() if _HOMES[name].startswith("sklearn") else vars(value)
    if is_dataclass(value):
        state = {field.name: getattr(value, field.name) for field in fields(value)}
    return [name, dict(zip(state, each(state.values()), strict=True))]


def _decode(stored: Any, archive: ZipFile) -> Any:
    if not isinstance(stored, list):
        return stored
    kind, content = stored
    if kind in ("array", "scalar"):
        array = np.lib.format.read_array(
            BytesIO(archive.read(f"{content}.npy")), allow_pickle=False
        )
        return array if kind == "array" else array[()]
    if kind == "dict":
        return {_decode(key, archive): _decode(value, archive) for key, value in content}
    if isinstance(content, dict):
        return _build(kind, {key: _decode(value, archive) for key, value in content.items()})
    items = [_decode(item, archive) for item in content]
    if kind == "sparse":
        matrix = sparse.csr_array(tuple(items[:3]), shape=items[3])
        matrix.check_format(full_check=True)
        return matrix
    return (
        np.array(items, object)
        if kind == "objects"
        else {"list": list, "tuple": tuple}[kind](items)
    )


def _build(name: str, state: dict[str, Any]) -> Any:
    kind = _named_type(name)
    if not hasattr(kind, "get_params"):
        return kind(**state)
    model = kind()
    for key, value in state.items():
        is_result = key.endswith("_") and not key.startswith("_") and not hasattr(kind, key)
        if key in model.get_params(deep=False) or key in ("text_model", "features") or is_result:
            setattr(model, key, value)
    return model


def _named_type(name: str) -> Any:
    return getattr(import_module(_HOMES[name]), name)
