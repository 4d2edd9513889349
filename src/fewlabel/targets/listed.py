"""The classes that a user lists before any row has a label, and the words that describe them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabel.errors import InputError, listing
from fewlabel.targets.labels import as_vector, is_labeled

_BETWEEN_WORDS = re.compile(r"[_/\s]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def listed_classes(given: Any) -> dict[Any, str]:
    """Each name's description, from a list of names or a dict of descriptions or keywords.

    >>> listed_classes({"sport": ["goal", "match"], "other": None})
    {'sport': 'goal, match', 'other': ''}
    """
    if given is None:
        return {}
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise InputError(
            f"classes is {given!r}. Pass a list of names, or a dict of names and descriptions."
        )
    names = as_vector(list(given))
    if not is_labeled(names, None).all():
        raise InputError("classes holds a missing name. Name every class.")
    words = given.values() if isinstance(given, Mapping) else [None] * len(names)
    return {name: _joined(each) for name, each in zip(names.tolist(), words, strict=True)}


def _joined(words: Any) -> str:
    if isinstance(words, str):
        return words.strip()
    if isinstance(words, Iterable):  # Sorted if a set, whose order differs from run to run.
        return ", ".join(map(str, sorted(words) if isinstance(words, set | frozenset) else words))
    return "" if words is None or words != words else str(words)


@dataclass(frozen=True)
class Names:
    """Each class's name and description, and whether the user listed any."""

    spelled: list[Any]
    descriptions: list[str]
    are_listed: bool

    @classmethod
    def of(cls, classes: np.ndarray, listed: Mapping[Any, str], by_code: Any = None) -> Names:
        """`by_code` holds the names, as a list or a dict, if the `classes` are codes."""
        spelled = codes = classes.tolist()
        if by_code is not None:
            known = by_code if isinstance(by_code, Mapping) else dict(enumerate(by_code))
            if absent := [code for code in codes if code not in known]:
                raise InputError(f"class_names has no name for {listing(absent)}. Name each code.")
            spelled = [known[code] for code in codes]
        return cls(spelled, [listed.get(code, "") for code in codes], bool(listed))

    def in_words(self) -> list[str]:
        """Each class as a text. It is blank for a number with no description.

        >>> Names.of(np.array(["CardArrival", "top_up"]), {"top_up": "Adding money"}).in_words()
        ['Card Arrival', 'top up: Adding money']
        """
        pairs = zip(map(_spaced, self.spelled), self.descriptions, strict=True)
        return [": ".join(filter(None, pair)) for pair in pairs]


def _spaced(name: Any) -> str:
    is_word = isinstance(name, str) and any(map(str.isalpha, name))
    return _BETWEEN_WORDS.sub(" ", name).strip() if is_word else ""
