"""The run.json of format version 1, in the present form. Its keys are still the old ones."""

import os
import shlex
from pathlib import Path
from typing import Any

from fewlabel.run.folder.record import FORMAT_VERSION
from fewlabel.run.options import DEFAULTS


def upgrade(old: dict[str, Any], folder: Path) -> dict[str, Any]:
    options = _options(old, folder)
    record = {name: old[name] for name in ("source", "source_sha256", "target", "files")}
    record |= {"format_version": FORMAT_VERSION, "options": options}
    record["audits"] = [each | {"outcome": _outcome(each)} for each in old["audits"]]
    if summary := old["summary"]:
        error, way = summary["estimated_error"], old["keyed_by"]
        record["fit"] = summary | {
            "options": options,
            "identity": {"columns": sorted(way["columns"]), "is_id": way["is_id"]},
            "pieces": old["pieces"],
            "predictions": old["predictions"],
            "estimate": None if error is None else [error, *summary["estimated_error_interval"]],
            "lists_as_text": True,
            "suspects": summary["suspect_labels"],
        }
    return record


def _options(old: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Version 1 kept the options of the latest `label` as a command line, and a few as fields."""
    options: dict[str, Any] = {}
    typed, *words = shlex.split(old["arguments"]) or [""]
    while words:
        name = words.pop(0).removeprefix("--").replace("-", "_")
        value = DEFAULTS.get(name) is False or words.pop(0)
        options[name] = [*options.get(name, []), value] if DEFAULTS.get(name) == () else value
    if "edges" in options and not Path(options["edges"]).is_absolute():
        # Both paths were typed in one working directory, and the source's place is known.
        from_source = os.path.relpath(options["edges"], Path(typed).parent)
        beside = folder.parent / options["edges"] if Path(typed).is_absolute() else None
        place = beside.resolve() if beside else Path(old["source"]).parent / from_source
        options["edges"] = Path(os.path.normpath(place)).as_posix()
    if (way := old["keyed_by"] or (old["keys"] or [None])[-1]) and way["is_id"]:
        options["id"] = way["columns"][0]
    options |= old["reading"] | {
        k: v for k, v in (old["summary"] or {}).items() if k in ("method", "seed")
    }
    return {
        name: v for name, v in options.items() if name in DEFAULTS and v not in (DEFAULTS[name], [])
    }


def _outcome(audit: dict[str, Any]) -> dict[str, Any] | None:
    if not (guarantee := audit["guarantee"]):
        return None
    return guarantee | {"wrong": audit["wrong"], "covered_rows": guarantee["accepted_rows"]}
