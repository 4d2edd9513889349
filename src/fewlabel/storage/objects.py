"""Objects as records and back, as the schema says."""

import os
from collections.abc import Set
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any

import numpy as np

from fewlabel.errors import InputError, listing
from fewlabel.methods.common.plain import as_plain
from fewlabel.storage.archive import Record, map_items
from fewlabel.storage.schema import FOREIGN, TYPES, stored_name


def as_records(value: Any, *, is_setting: bool = False) -> Any:
    """What the schema does not know stays as it is, for the archive to store or refuse."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Set):
        return as_records(sorted(value, key=str))
    if isinstance(value, range) or hasattr(value, "to_list"):  # A series, such as one of classes.
        return as_records(list(value))
    if hasattr(value, "state_dict"):
        return Record("Module", {})
    if isinstance(value, np.random.RandomState):
        return Record("RandomState", {"state": value.get_state(legacy=False)})
    if (name := stored_name(type(value))) is None:
        return map_items(as_records, value)
    settings = value.get_params(deep=False) if hasattr(value, "get_params") else {}
    if name in FOREIGN:
        if hasattr(value, "classes_") and not is_setting:
            return as_records(as_plain(value))
        return Record(name, as_records(settings))
    state = vars(value)
    if is_dataclass(value):
        state = {field.name: getattr(value, field.name) for field in fields(value)}
    attributes = TYPES[name].attributes
    needed = {key for key in state if is_dataclass(value) or key in settings or key.endswith("_")}
    if unknown := needed - set(attributes.values()):
        raise InputError(f"The storage schema of {name} lacks {listing(unknown)}. Use pickle.")
    stored = {
        field: as_records(state[attribute], is_setting=attribute in settings)
        for field, attribute in attributes.items()
        if attribute in state
    }
    return Record(name, stored)


def as_objects(value: Any, module: Any) -> Any:
    if not isinstance(value, Record):
        return map_items(partial(as_objects, module=module), value)
    state = as_objects(value.fields, module)
    if value.type == "Module":
        if module is None:
            raise InputError(
                "This model holds the weights of your own network. Pass it as module=."
            )
        return module
    if value.type == "RandomState":
        generator = np.random.RandomState()
        generator.set_state(state["state"])
        return generator
    if value.type in FOREIGN:  # Its settings come and go with scikit-learn's releases.
        model = FOREIGN[value.type].load()()
        return model.set_params(**{key: state[key] for key in model.get_params() if key in state})
    kind, attributes = TYPES[value.type].load(), TYPES[value.type].attributes
    is_estimator = hasattr(kind, "get_params")
    for field in state.keys() - attributes.keys():
        # An estimator can do without a setting that it does not know, but not without a result.
        if not is_estimator or field.endswith("_"):
            raise ValueError(f"only a newer release may know the {field!r} of {value.type}")
    state = {attributes[field]: item for field, item in state.items() if field in attributes}
    if not is_estimator:
        return kind(**state)
    model = kind()
    vars(model).update(state)
    return model
