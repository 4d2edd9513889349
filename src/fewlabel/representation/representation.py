"""The views of some rows, and all else that is learned from them without a label."""

import zlib
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
from scipy import sparse

from fewlabel.features.encoder import Parts
from fewlabel.graph.filters import Filter
from fewlabel.graph.rows import RowGraph
from fewlabel.numerics.matrix import Matrix, one_hot_rows, sample_rows
from fewlabel.representation.preparation import learn_preparation
from fewlabel.representation.views import NUMBERS, POSITIONS, WORDS, Neighbors, Step, View


class Memo(dict[Hashable, Any]):
    """Values that are each made once, whichever thread asks first."""

    def __init__(self, *values: Any) -> None:
        super().__init__(*values)
        self._locks: dict[Hashable, Lock] = {}

    def once[Value](self, key: Hashable, make: Callable[[], Value]) -> Value:
        with self._locks.setdefault(key, Lock()):
            if key not in self:
                self[key] = make()
        return self[key]

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, (dict(self),)  # Locks cannot be copied.


@dataclass(frozen=True)
class Centered:
    step: Step
    center: np.ndarray
    spread: float

    def __call__(self, X: Any) -> np.ndarray:
        return self.center_values(self.step(X))

    def center_values(self, values: np.ndarray) -> np.ndarray:
        """In place, since every step gives a new array."""
        values -= self.center
        values *= 1 / self.spread
        return values


class Rows:
    """Prepared rows, whose views are made by fitted `steps` when they are asked for by name."""

    def __init__(self, parts: Parts, steps: dict[str, Step], positions: Matrix = None) -> None:
        self.parts, self.steps = parts, steps
        self.made = Memo({WORDS.name: parts.words, POSITIONS.name: positions})

    def named(self, name: str) -> Matrix:
        def make() -> Matrix:
            if name == NUMBERS.name:
                return _side_by_side(self.parts)
            parent = name.rpartition("/")[0]
            return self.steps[name](self.named(parent) if parent else self.parts)

        return self.made.once(name, make)


class Representation(Rows):
    """The rows being fitted. Each step is learned when a view first needs it.

    `steps` and `kept` hold plain data that no label can change, so a later fit may start from them.
    """

    def __init__(
        self, parts: Parts, may_be_words: bool, seed: int, kept: dict | None = None
    ) -> None:
        self.seed, self.kept = seed, Memo(kept or {})
        self.preparation = self.kept.once(
            "preparation", lambda: learn_preparation(parts, may_be_words)
        )
        super().__init__(self.preparation(parts), self.kept.once("steps", dict))

    def __getitem__(self, view: View) -> Matrix:
        view = self._same_as(view)
        return (
            self.made.once(view.name, lambda: self._make(view))
            if view.learn
            else self.named(view.name)
        )

    def name(self, view: View) -> str:
        return self._same_as(view).name

    def rng(self, purpose: str) -> np.random.Generator:
        """A generator that does not depend on the order in which threads ask."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    def graph(self, view: View) -> RowGraph:
        """The graph of a view of neighbors."""
        self[view]
        step = self.steps[self.name(view)]
        assert isinstance(step, Neighbors)
        return step.graph

    def filter(self, view: View) -> Filter:
        return self.made.once(("filter", self.name(view)), lambda: Filter(self.graph(view).weights))

    def steps_behind(self, names: Iterable[str]) -> dict[str, Step]:
        """The fitted steps that these views need."""
        paths = [f"{name}/" for name in names]
        needed = (name for name in self.steps if any(p.startswith(f"{name}/") for p in paths))
        return {name: self.steps[name] for name in sorted(needed)}

    def _same_as(self, view: View) -> View:
        return view if self.parts.columns.shape[1] else view.without_columns()

    def _make(self, view: View) -> Matrix:
        assert view.learn
        X = self[view.parent] if view.parent else self.parts
        step = self.steps.get(view.name) or view.learn(X, self)
        if isinstance(step, Neighbors):
            self.steps[view.name] = step
            return one_hot_rows(step.graph.nodes, len(step.graph.rows))
        if isinstance(step, Centered):
            return step(X)
        values = step(X)
        spread = float(np.sqrt(sample_rows(values, 4000).var(axis=0).sum()))
        step = Centered(step, values.mean(axis=0), spread if spread > 1e-9 else 1)
        self.steps[view.name] = step
        return step.center_values(values)


def _side_by_side(parts: Parts) -> Matrix:
    if parts.words.shape[1] and not parts.vectors.shape[1]:
        return sparse.hstack([sparse.csr_array(parts.columns), parts.words], format="csr")
    return np.hstack([parts.columns, parts.vectors])
