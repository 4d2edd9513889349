"""The error for a user's mistake, checks that raise it, and warnings."""

import math
import warnings
from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral, Real

PARTITIONS = (
    "Split it into a folder of smaller Parquet or CSV files, and pass the folder. "
    "--scheduler then shares the work out with Dask."
)
NEEDS_LINKS = (
    "This model was fitted on a graph alone, so it cannot place new rows without their links. "
    "Add them to the graph as unlabeled rows, and fit again."
)


class InputError(ValueError):
    """Bad input. The message names the cause and the fix."""


class MissingExtra(InputError, ImportError):
    def __init__(self, need: str, extra: str) -> None:
        super().__init__(f"{need}. Run: pip install 'fewlabel[{extra}]'")


def explain(error: BaseException) -> str:
    """Any error, for a user."""
    if isinstance(error, MemoryError):
        return f"The table does not fit in memory. {PARTITIONS}"
    if isinstance(error, OSError):
        place = f" ({error.filename})" if error.filename else ""
        return (
            f"{error.strerror or error}{place}. Check the path, its permissions and the free "
            "space, and close any program that has the file open."
        )
    if isinstance(error, InputError):
        return str(error)
    return f"fewlabel failed ({type(error).__name__}: {error}). No saved answer is lost."


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} is {value!r}; choose one of {', '.join(choices)}.")


def check_number(
    name: str,
    value: object,
    low: float = 0,
    high: float = math.inf,
    *,
    whole: bool = False,
    strict: bool = False,
) -> None:
    """Require a finite number in [low, high], or in (low, high) if `strict`."""
    if isinstance(value, Integral if whole else Real):
        number = float(value)
        if math.isfinite(number) and (low < number < high if strict else low <= number <= high):
            return
    kind = "a whole number" if whole else "a number"
    limits = f"above {low}" if strict else f"of at least {low}"
    if high < math.inf:
        limits += f" and below {high}" if strict else f" and at most {high}"
    raise InputError(f"{name} is {value!r}; it must be {kind} {limits}.")


def warn_unconverged(solver: str, max_iter: int) -> None:
    from sklearn.exceptions import ConvergenceWarning

    message = f"{solver} did not converge in {max_iter:,} iterations. Raise max_iter."
    warnings.warn(message, ConvergenceWarning, stacklevel=3)


def unknown_column(name: str, columns: Collection[str]) -> InputError:
    """The error for a column that does not exist, with the nearest one that does."""
    folded = {column.casefold(): column for column in columns}
    if near := get_close_matches(name.casefold(), folded, n=1):
        return InputError(f"There is no column {name!r}. Did you mean {folded[near[0]]!r}?")
    return InputError(f"There is no column {name!r}. The columns are {listing(columns, 12)}.")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(values: Collection[object], most: int = 5) -> str:
    """The first few values, for a message."""
    shown = ", ".join(repr(value) for value in list(values)[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
