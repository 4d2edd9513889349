"""Find the class that a user names."""

from collections.abc import Callable, Hashable, Sequence
from difflib import get_close_matches
from typing import Any

from fewlabel.errors import InputError, listing


def class_position(
    name: Any, classes: Sequence[Any], key: Callable[[Any], Hashable] = lambda name: name
) -> int:
    """Names with the same `key` are the same class. A name is never guessed at, only hinted at.

    >>> class_position("spam", ["ham", "spam"])
    1
    """
    keys = [key(each) for each in classes]
    if key(name) in keys:
        return keys.index(key(name))
    if not keys:
        raise InputError(f"There is no class {name!r}, since no row has a label. Label one first.")
    spelled = {str(each).lower(): each for each in classes}
    nearest = spelled[get_close_matches(str(name).lower(), spelled, 1, 0)[0]]
    raise InputError(
        f"There is no class {name!r}. The nearest name is {nearest!r}, and the classes are "
        f"{listing(classes)}. Correct the name, or label a row with it first."
    )
