"""The members of the vote. A new one is one line here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fewlabel.auto.members.diffusion import diffusion, is_stretched, smoothed
from fewlabel.auto.members.learners import (
    discriminant,
    forest,
    gaussian_em,
    logistic,
    telling_columns,
)
from fewlabel.auto.members.ridge import linear, nearness
from fewlabel.auto.task import Opinion, Task


@dataclass(frozen=True)
class Member:
    """`prior` is the logarithm of its weight before any label is seen."""

    name: str
    prior: float
    fit: Callable[[Task], Opinion]

    @property
    def labels_only(self) -> bool:
        return self.name.startswith("labels")

    @property
    def linked(self) -> bool:
        return self.name.startswith("links")


def m(name: str, prior: float, method: Callable[..., Opinion], *given: Any, **named: Any) -> Member:
    return Member(name, prior, lambda task: method(task, *given, **named))


def members(task: Task) -> list[Member]:
    """Those that the table has the parts for. Slow ones come first, to keep all threads busy."""
    parts = task.views.parts
    columns, vectors, words = (p.shape[1] > 0 for p in (parts.columns, parts.vectors, parts.words))
    groups = [
        (_LINKS, task.links),
        (_LINKED_WORDS, task.links and words),
        (_FAR, is_stretched(task)),
        (_ALWAYS, True),
        (_WORDS, words),
        (_EACH_PART, columns and vectors),
    ]
    return [member for group, wanted in groups if wanted for member in group]


_ALWAYS = [
    m("graph: related columns", 0.9, diffusion, "scaled/related/axes/neighbors5", 600),
    m("labels: extra trees", 0.7, forest, "scaled"),
    m("graph: related columns, smooth", 0, diffusion, "scaled/related/axes/neighbors5", 200, 2),
    m("clusters: ranks", 0.2, linear, "rank/axes/soft", ridge=0.3),
    m("graph: ranks", 0.4, diffusion, "rank/related/axes/neighbors7", 200),
    m("clusters: ranges", 0.3, linear, "range/axes/soft", ridge=0.3),
    m("graph: ranges", 0.1, diffusion, "range/related/axes/neighbors7", 200),
    m("clusters: many", -0.3, linear, "scaled/axes/many", ridge=0.3),
    m("graph: whitened", 0, diffusion, "scaled/axes/white/neighbors7", 20, 2),
    m("clusters: tied", 0.8, linear, "scaled/axes/tied", ridge=0.3),
    m("graph: local metric", -0.4, diffusion, "scaled/axes/local/neighbors7", 200),
    m("clusters: tied, related columns", -0.4, linear, "scaled/related/axes/tied", ridge=0.3),
    m("graph: local metric, smooth", -0.9, diffusion, "scaled/axes/local/neighbors7", 20, 2),
    m("clusters: tied, logs", -0.6, linear, "log/axes/tied", ridge=0.3),
    m("clusters: few, ranges", 0.2, linear, "range/related/axes/few", ridge=0.3),
    m("clusters: few", -0.2, linear, "scaled/axes/few", ridge=0.3),
    m("self-taught: sharp metric", -0.7, discriminant, "scaled/axes", 0.15),
    m("generative: spherical", 0.5, gaussian_em, "scaled/axes", "spherical"),
    m("generative: tied, ranks", -0.4, gaussian_em, "rank/axes", "tied"),
    m("generative: tied", -0.1, gaussian_em, "scaled/axes", "tied", 0.05),
    m("generative: full", -0.1, gaussian_em, "scaled/axes/first10", "full"),
    m("self-taught: mild metric", -0.8, discriminant, "scaled/axes", 1),
    m("labels: logistic", -0.1, logistic, "standard"),
    m("labels: telling columns", -0.1, telling_columns, "scaled"),
    m("labels: telling ranks", -0.6, telling_columns, "rank"),
    m("labels: linear", 1, linear, "standard", ridge=0.02),
    m("axes: whitened kernel", -0.3, nearness, "scaled/axes/white", smooth=True, ridge=0.1),
    m("axes: first", 1.5, linear, "scaled/axes/first1", ridge=1),
    m("axes: first three, logs", 0.6, linear, "log/related/axes/first3", ridge=1),
    m("axes: first ten, ranks", 1.1, linear, "rank/related/axes/first10", ridge=1),
]
_FAR = [m("graph: far-reaching", 2, diffusion, "scaled/axes/neighbors12", 3000)]
_WORDS = [
    m("labels: words", 1.5, linear, "words", ridge=0.1),
    m("labels: words and the rest", 2, linear, "words", "scaled", ridge=0.1),
]
_EACH_PART = [
    m("graph: vectors alone", 0.5, diffusion, "vectors/axes/neighbors7", 200),
    m("graph: columns alone", 0, diffusion, "columns/related/axes/neighbors7", 200),
    m("labels: extra trees, columns alone", 0.5, forest, "columns"),
    m("clusters: vectors alone", 0.5, linear, "vectors/axes/tied", ridge=0.3),
    m("labels: vectors alone", 0.5, linear, "vectors", ridge=0.3),
    m("labels: columns alone", 0.5, linear, "columns", ridge=0.3),
]
_LINKS = [
    m("links: far", 1.5, diffusion, "position", 100),
    m("links: near", 1.5, diffusion, "position", 10, 2),
    m("links: smoothed axes", 2.5, smoothed, "scaled/axes", 10, 1),
    m("links: lightly smoothed axes", 2, smoothed, "scaled/axes", 2, 1),
]
_LINKED_WORDS = [
    m("links: smoothed words", 3, smoothed, "words", 10, 0.5),
    m("links: lightly smoothed words", 2, smoothed, "words", 2, 0.5),
]
