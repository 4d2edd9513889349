"""The steps' messages name commands and options. Here they get the names that Python has."""

import re
import shlex

from fewlabel.run.options import DEFAULTS, MODELS

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_FOR_SHELL = r"""'[^']*'(?:"'"'[^']*')*"""
_PARTS = re.compile(
    rf"(?<!\w)(?:{_QUOTED}|fewlabel answers --withdraw (?P<by>{_FOR_SHELL})"
    r"|(?P<verb>[Rr]un )?fewlabel (?P<command>label|suggest|audit|certify|review|predict)\b"
    r"|--forget (?P<forgotten>[a-z-]+)"
    rf"|--(?P<option>[a-z][a-z-]+)(?: (?P<value>{_FOR_SHELL})| (?P<number>\d+\b)| [A-Z]+\b)?)"
)
_SWITCHES = {"abandon_audit", *(name for name, default in DEFAULTS.items() if default is False)}


def for_shell(value: object) -> str:
    """An option's value in a message, so that it can be pasted. Text always stands in quotes."""
    return "'{}'".format(value.replace("'", "'\"'\"'")) if isinstance(value, str) else str(value)


def in_python(message: str) -> str:
    """The user's own text stands in quotes, and is left alone.

    >>> in_python("Class '--id' needs --keep-case or --unlabeled '?'. Run fewlabel label again.")
    "Class '--id' needs keep_case=True or unlabeled='?'. Call run.label() again."
    """
    return _PARTS.sub(_reworded, message)


def _reworded(part: re.Match[str]) -> str:
    if part["by"]:
        return f"run.withdraw({shlex.split(part['by'])[0]!r})"
    if part["command"]:
        verb = {"Run ": "Call ", "run ": "call "}.get(part["verb"], "")
        return f"{verb}run.{part['command']}()"
    name = (part["forgotten"] or part["option"] or "").replace("-", "_")
    name = "class_shares" if name == "share" else name
    if not name:
        return part[0]
    if part["forgotten"]:
        return f"{name}={DEFAULTS[name] if name in MODELS else None!r}"
    value = repr(shlex.split(part["value"])[0]) if part["value"] else part["number"]
    return f"{name}={name in _SWITCHES or value or ''}"
