"""Views of a table, made without labels and shared by all members.

A view's name is its recipe: "rank/related/axes" ranks the columns, weighs them by how related they
are, and takes the principal axes. Dense views are centered, with a total variance of 1.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from threading import Lock
from typing import Any, TypeAlias, TypeVar

import numpy as np

from fewlabel.features.encoder import Parts
from fewlabel.graph.rows import RowGraph, row_graph
from fewlabel.numerics.matrix import Matrix, one_hot_rows, sample_rows
from fewlabel.numerics.projection import learn_projection
from fewlabel.representation import directions, scales
from fewlabel.representation.mixtures import learn_mixtures

Step: TypeAlias = Callable[[Any], Matrix]
Value = TypeVar("Value")

AXES = 50
_SCALES = {
    "scaled": scales.scaled,
    "standard": scales.standard,
    "range": scales.by_range,
    "rank": scales.ranks,
    "log": scales.logs,
}


def _mixture_settings(c: int) -> dict[str, tuple[list[tuple[int, int]], dict[str, Any]]]:
    """For c classes: the clusters and axes of each mixture in a view, and how they are fitted."""
    few = [(2, 3), (4, 3), (3, 5), (4, 5), (6, 3), (8, 5), (c, 2), (c + 1, 4)]
    many = [(c, 10), (2 * c, 10), (16, 10), (32, 10), (2 * c, 20), (8, 20), (c, 5), (3 * c, 6)]
    tied = [(c, 20), (2 * c, 20), (3 * c, 50), (2 * c, 50), (4 * c, 20), (c + 1, 50), (c, 5)]
    tied += [(2 * c, 3)]
    soft = [*many[:7], (3 * c, 15), (4, 3), (6 * c, 8)]
    return {
        "few": (few, {"shrinkage": 0.1, "softness": 2}),
        "many": (many, {"shrinkage": 0.3, "softness": 2}),
        "soft": (soft, {"shrinkage": 0.4, "softness": 3}),
        "tied": (tied, {"shrinkage": 0.5, "softness": 2, "tied": True}),
    }


@dataclass(frozen=True)
class Centered:
    step: Step
    center: np.ndarray
    spread: float

    def __call__(self, X: Any) -> np.ndarray:
        return self.center_values(self.step(X))

    def center_values(self, values: np.ndarray) -> np.ndarray:
        values = values - self.center
        values /= self.spread
        return values


@dataclass(frozen=True)
class Neighbors:
    """A row as weights on the nodes of a graph."""

    graph: RowGraph

    def __call__(self, X: np.ndarray) -> Matrix:
        return self.graph.links(X, snap=True)


class Views:
    """The views of some rows, each made once, whichever thread asks first."""

    def __init__(self, parts: Parts, steps: dict[str, Step], positions: Matrix = None) -> None:
        self.parts, self.steps = parts, steps
        # "position" is each row as a node of the user's graph.
        self._made: dict[Hashable, Any] = {"words": parts.words, "position": positions}
        self._locks: dict[Hashable, Lock] = defaultdict(Lock)
        self._lock = Lock()

    def __getitem__(self, name: str) -> Matrix:
        name = self.canonical(name)
        return self.once(name, lambda: self._make(name))

    def canonical(self, name: str) -> str:
        """With no columns to scale, all scales give one view."""
        root, slash, rest = name.partition("/")
        same = root in _SCALES and not self.parts.columns.shape[1]
        return f"vectors{slash}{rest}" if same else name

    def once(self, key: Hashable, make: Callable[[], Value]) -> Value:
        with self._lock:
            lock = self._locks[key]
        with lock:
            if key not in self._made:
                self._made[key] = make()
        return self._made[key]

    def steps_behind(self, names: Iterable[str]) -> dict[str, Step]:
        """The fitted steps that these views need."""
        paths = [f"{self.canonical(name)}/" for name in names]
        needed = (name for name in self.steps if any(p.startswith(f"{name}/") for p in paths))
        return {name: self.steps[name] for name in sorted(needed)}

    def _input(self, name: str) -> Any:
        parent = name.rpartition("/")[0]
        return self[parent] if parent else self.parts

    def _make(self, name: str) -> Matrix:
        return self.steps[name](self._input(name))


class LearningViews(Views):
    """The views of the rows being fitted. Each step is learned when it is first needed."""

    def __init__(self, parts: Parts, n_classes: int, seed: int, positions: Matrix = None) -> None:
        super().__init__(parts, {}, positions)
        self.n_classes, self.seed = n_classes, seed

    def rng(self, purpose: str) -> np.random.Generator:
        """A generator that does not depend on the order in which threads ask."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    def graph(self, name: str) -> RowGraph:
        """The graph of a view such as "scaled/axes/neighbors7"."""
        self[name]
        step = self.steps[self.canonical(name)]
        assert isinstance(step, Neighbors)
        return step.graph

    def _make(self, name: str) -> Matrix:
        X, (parent, _, last) = self._input(name), name.rpartition("/")
        kind, number = re.findall(r"(\D+)(\d*)", last)[0]
        if kind == "neighbors":
            graph = row_graph(X, len(X), None, int(number), None)
            self.steps[name] = Neighbors(graph)
            return one_hot_rows(graph.nodes, len(graph.rows))
        step = self._learn(kind, int(number or 0), parent, X)
        values = step(X)
        spread = float(np.sqrt(sample_rows(values, 4000).var(axis=0).sum()))
        self.steps[name] = step = Centered(
            step, values.mean(axis=0), spread if spread > 1e-9 else 1
        )
        return step.center_values(values)

    def _learn(self, kind: str, number: int, parent: str, X: Any) -> Step:
        if not parent:
            scale = _SCALES.get("scaled" if kind == "columns" else kind)
            return scales.learn_blend(X, scale, with_vectors=kind != "columns")
        if kind == "axes":
            return learn_projection(X, number or AXES)
        if kind == "first":
            return directions.first(X, number)
        if kind == "local":
            graph = self.graph(f"{parent}/neighbors7")
            return directions.locally_white(X[graph.rows], graph.weights)
        if kind in ("related", "white"):
            return getattr(directions, kind)(X)
        sizes, settings = _mixture_settings(self.n_classes)[kind]
        return learn_mixtures(X, sizes, self.rng(f"{parent}/{kind}"), **settings)
