"""From the records of each older format to those of the next. No live class is named here."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fewlabel.storage.archive import FORMAT_VERSION, Record, map_items


def migrate(model: Record, version: int) -> Record:
    for older in range(version, FORMAT_VERSION):
        _visit(model, _STEPS[older])
    return model


def _visit(value: Any, step: Callable[[Record], None]) -> Any:
    """Apply `step` to every record, the inner ones first."""
    if isinstance(value, Record):
        _visit(value.fields, step)
        step(value)
    map_items(lambda item: _visit(item, step), value)
    return value


def _from_1(record: Record) -> None:
    fields = record.fields
    if record.type == "NeuralClassifier" and fields["module"] == "own module":
        fields["module"] = Record("Module", {})
    if record.type == "Labeler":
        _votes_from_1(fields)
    if record.type == "Forest":
        # No left children were stored. In trees grown depth first they follow their parents. Where
        # that would give a node two parents, the trees grew best first, with siblings side by side.
        rights = fields["rights"]
        lefts = np.where(rights < 0, -1, np.arange(len(rights)) + 1)
        best_first = np.isin(lefts[rights >= 0], rights).any()
        fields["lefts"] = np.where(rights < 0, -1, rights - 1) if best_first else lefts


def _votes_from_1(labeler: dict[str, Any]) -> None:
    """A committee held a vote and its predictors, and a table with no columns had aliases."""

    def stored(view: str) -> str:
        root, slash, rest = view.partition("/")
        is_alias = root not in (*labeler["steps"], "words", "position")
        return f"vectors{slash}{rest}" if is_alias else view

    labeler["familiarity"].fields["view"] = stored("scaled/axes")
    for name in ("committee", "labels_only"):
        committee = labeler[name].fields
        each = (predictor.fields["scorers"] for predictor in committee["predictors"])
        scorers = tuple({stored(view): score for view, score in own.items()} for own in each)
        added = {"scorers": scorers, "temperature": committee["temperature"]}
        labeler[name] = Record("Vote", committee["vote"].fields | added)


_STEPS = {1: _from_1}
