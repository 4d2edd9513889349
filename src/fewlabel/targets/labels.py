"""Which rows are labeled, and with which class."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np

from fewlabel.errors import InputError, listing

# What NumPy makes of a marker for "unlabeled" when it shares an array with strings.
_STRINGIFIED_MARKERS = ("-1", "nan")
_LISTS = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True)
class Labels:
    """Each row's position in `classes`, or −1 where the row is unlabeled."""

    classes: np.ndarray
    codes: np.ndarray

    @cached_property
    def labeled(self) -> np.ndarray:
        return np.flatnonzero(self.codes >= 0)

    @cached_property
    def unlabeled(self) -> np.ndarray:
        return np.flatnonzero(self.codes < 0)

    @cached_property
    def given(self) -> np.ndarray:
        """The codes of the labeled rows."""
        return self.codes[self.labeled]

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.given, minlength=len(self.classes))

    @cached_property
    def one_hot(self) -> np.ndarray:
        """The labeled rows by the classes."""
        return np.eye(len(self.classes))[self.given]

    def take(self, rows: np.ndarray) -> Labels:
        return Labels(self.classes, self.codes[rows])

    def only_labeled_classes(self) -> Labels:
        """The same rows, without the classes that no row has."""
        codes = np.append(np.cumsum(self.counts > 0) - 1, -1)
        return Labels(self.classes[self.counts > 0], codes[self.codes])

    def without(self, rows: np.ndarray) -> Labels:
        """The same rows, with the labels of some hidden."""
        codes = self.codes.copy()
        codes[rows] = -1
        return Labels(self.classes, codes)

    def folds(self, count: int, rng: np.random.Generator | None = None) -> list[np.ndarray]:
        """The labeled rows, with each class dealt out evenly. One alone in its class is in none."""
        rows = self.labeled[self.counts[self.given] > 1]
        rows = rows if rng is None else rng.permutation(rows)
        rows = rows[np.argsort(self.codes[rows], kind="stable")]
        return [np.sort(rows[fold::count]) for fold in range(min(count, len(rows)))]

    def sample_labeled(self, most: int, rng: np.random.Generator) -> np.ndarray:
        """Labeled rows in random order: the first of each class, and then the next ones."""
        order = rng.permutation(self.labeled)
        first = np.unique(self.codes[order], return_index=True)[1]
        return np.concatenate([order[first], np.delete(order, first)])[: max(most, len(first))]

    def sample(self, most_unlabeled: int, rng: np.random.Generator) -> np.ndarray:
        """All labeled rows and a uniform sample of the others, in their order."""
        if len(self.unlabeled) <= most_unlabeled:
            return np.arange(len(self.codes))
        return np.union1d(self.labeled, rng.choice(self.unlabeled, most_unlabeled, replace=False))


def check_same_order(X: Any, values: Any, name: str = "y") -> None:
    """Rows are matched by position. Two pandas indexes of the same rows must agree with that."""
    if not (hasattr(X, "iloc") and hasattr(values, "iloc")):
        return
    ours, theirs = X.index, values.index
    if len(ours) == len(theirs) and not ours.equals(theirs) and set(ours) == set(theirs):
        raise InputError(
            f"X and {name} have the same index in different orders. Pass {name}.loc[X.index] to "
            f"match their rows by the index, or {name}.to_numpy() to match them by position."
        )


def as_vector(y: Any, X: Any = None) -> np.ndarray:
    """y as a flat array, with no missing value turned into text or whole number into a float.

    Given X, y must not be in another order.
    """
    check_same_order(X, y)
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple):
        y = np.fromiter(y, object, len(y))
    elif hasattr(y, "to_list") and not isinstance(y.dtype, np.dtype):
        y = np.fromiter(y.to_list(), object, len(y))
    elif np.ma.is_masked(y):
        y = np.where(y.mask, np.array(None), y.data.astype(object))
    if np.ndim(y := np.asarray(y)) != 1 or y.dtype.kind == "c":
        from sklearn.utils import column_or_1d  # Slow to import, and audits need no more of it.

        y = column_or_1d(y, warn=True)
    if y.dtype == object and any(issubclass(kind, _LISTS) for kind in set(map(type, y))):
        return np.fromiter(map(_only_label, y), object, len(y))
    return y


def _only_label(cell: Any) -> Any:
    cell = cell.tolist() if isinstance(cell, np.ndarray) else cell
    if not isinstance(cell, _LISTS):
        return cell
    if len(cell) > 1:
        raise InputError(
            f"A row of y holds {listing(cell)}, but a row takes one label. "
            "Keep one, or fit a yes-or-no model for each label."
        )
    return _only_label(next(iter(cell), None))


def is_missing(y: np.ndarray) -> np.ndarray:
    if y.dtype != object:
        return y != y
    # pandas' NA answers NA to every comparison, so only a true boolean shows a value.
    same = (value is not None and value == value for value in y)
    return np.fromiter((s is not True and s is not np.True_ for s in same), bool, len(y))


def is_labeled(y: np.ndarray, marker: Any) -> np.ndarray:
    """The rows that are neither missing nor equal to `marker`."""
    labeled = ~is_missing(y)
    if marker is not None:
        labeled[labeled] = y[labeled] != marker
    for value in set(y[labeled].tolist()) if y.dtype.kind in "OSTU" else ():
        if isinstance(value, str | bytes) and not value.strip():
            raise InputError(
                f"y holds the blank text {value!r}, which cannot be a class. Leave unlabeled rows "
                f"missing, as y.replace({value!r}, None) does, or pass unlabeled={value!r}."
            )
    return labeled


def settle_marker(y: np.ndarray, unlabeled: Any = "auto") -> Any:
    """The value that marks unlabeled rows besides missing ones, or None if there is none."""
    if not (isinstance(unlabeled, str) and unlabeled == "auto"):
        return unlabeled
    if is_missing(y).any():
        return None
    values = set(y.tolist())
    for text in _STRINGIFIED_MARKERS:
        if text in values:
            raise InputError(
                f"y holds the text {text!r}. Pass unlabeled={text!r} if it marks unlabeled rows, "
                "or unlabeled=None if it is a class."
            )
    negative = [value for value in values if isinstance(value, int | float) and value < 0]
    if -1 in values and (values == {-1, 1} or len(negative) > 1) and _whole(np.array(negative)):
        raise InputError(
            "-1 looks like a class in y, but it is also the usual mark of an unlabeled row. "
            "Pass unlabeled=None if it is a class (and mark unlabeled rows with NaN), "
            "or unlabeled=-1 if it is not."
        )
    return -1


def plain_values(values: np.ndarray) -> np.ndarray:
    """Known labels in a dtype that can be sorted: numbers leave their object array."""
    if values.dtype != object:
        return values
    numeric = {issubclass(kind, Number | np.bool_) for kind in set(map(type, values))}
    if len(numeric) > 1:
        raise InputError("y mixes numbers and text. Write every class the same way.")
    return np.array(values.tolist()) if numeric == {True} else values


def encode_labels(y: np.ndarray, marker: Any, listed: Collection[Any] = ()) -> Labels:
    """The classes and codes of y, with the `listed` classes. Raises if there are not two."""
    labeled = is_labeled(y, marker)
    values = y[labeled]
    if listed:
        values = np.fromiter([*values.tolist(), *listed], object)
        if len({isinstance(each, str) for each in values}) > 1:
            raise InputError("y and classes mix numbers and text. Write every class the same way.")
    if not len(values):
        raise InputError("No row is labeled. Label at least one row of each class.")
    classes, given = np.unique(plain_values(values), return_inverse=True)
    if classes.dtype.kind == "c" or not _whole(classes):
        raise InputError(
            f"y is continuous ({listing(classes.tolist(), 3)}), but fewlabel predicts classes. "
            "Cut it into ranges, or pass the values as text if they name classes."
        )
    if len(classes) == 1 and listed:
        raise InputError(f"classes holds only {listing(listed)}. List every other class too.")
    if len(classes) == 1:
        raise InputError(
            f"The labeled rows hold only one class, {listing(classes.tolist())}. "
            "Label at least one row of every other class."
        )
    codes = np.full(len(y), -1)
    codes[labeled] = given[: labeled.sum()]
    return Labels(classes, codes)


def _whole(values: np.ndarray) -> bool:
    return values.dtype.kind != "f" or bool(
        np.all(np.isfinite(values) & (values == values.round()))
    )
