"""The members of the vote. A new one is one line here: its name, its view, and how it is fitted."""

from collections.abc import Callable
from functools import partial

from fewlabel.auto.members.diffusion import diffusion, is_stretched, smoothed
from fewlabel.auto.members.learners import forest, gaussian_em, stumps, telling_columns
from fewlabel.auto.members.ridge import linear, nearness
from fewlabel.auto.task import Ballot, Member, Role, Task
from fewlabel.representation.views import (
    AXES,
    COLUMNS,
    LOGS,
    POSITIONS,
    RANGES,
    RANKS,
    RELATED,
    SCALED,
    STANDARD,
    VECTORS,
    WORDS,
    Clusters,
    View,
)

type _Recipes = dict[str, tuple[View, Callable[[Task, View], Ballot]]]

_LOCAL, _TWICE_LOCAL = AXES.locally_white(), RELATED.locally_white().locally_white()
_RANKS, _RANGES = RANKS.related().axes(), RANGES.related().axes()
_far, _smooth = partial(diffusion, reach=200), partial(diffusion, reach=20, power=2)
_firm, _mild = partial(linear, ridge=1), partial(linear, ridge=0.3)

_GRAPHS: _Recipes = {
    "graph: related columns": (RELATED.neighbors(5), partial(diffusion, reach=600)),
    "graph: related columns, firm": (RELATED.neighbors(5), partial(_far, power=2, ridge=1)),
    "graph: ranks": (_RANKS.neighbors(7), _far),
    "graph: ranges, local metric": (_RANGES.locally_white().neighbors(4), _far),
    "graph: whitened": (AXES.white().neighbors(7), _smooth),
    "graph: local metric": (_LOCAL.neighbors(7), partial(_smooth, ridge=0.3)),
    "graph: local metric, twice": (_TWICE_LOCAL.neighbors(4), _far),
    "graph: angles": (
        RELATED.first(30).unit().neighbors(7),
        partial(diffusion, reach=100, power=2, ridge=0.1),
    ),
}
_SHAPES: _Recipes = {
    "generative: spherical": (AXES, partial(gaussian_em, kind="spherical")),
    "generative: tied, ranks": (RANKS.axes(), partial(gaussian_em, kind="tied")),
    "generative: tied": (AXES, partial(gaussian_em, kind="tied", shrinkage=0.05)),
    "generative: full": (AXES.first(10), partial(gaussian_em, kind="full")),
    "generative: free shares": (
        RELATED.first(20),
        partial(gaussian_em, kind="tied", shrinkage=0.3, firmness=0),
    ),
    "axes: local kernel": (_TWICE_LOCAL, partial(nearness, smooth=True, ridge=0.1)),
    "axes: whitened kernel": (AXES.white(), partial(nearness, smooth=True, ridge=0.1)),
    "axes: first": (AXES.first(1), _firm),
    "axes: first three, logs": (LOGS.related().axes().first(3), _firm),
    "axes: first ten, ranks": (_RANKS.first(10), _firm),
}
_PLAIN: _Recipes = {
    "labels: extra trees": (SCALED, forest),
    "labels: linear": (STANDARD, partial(linear, ridge=0.02)),
    "labels: all stumps": (SCALED, stumps),
}
_SUPERVISED = _PLAIN | {
    "labels: telling columns": (SCALED, telling_columns),
    "labels: telling ranks": (RANKS, telling_columns),
}
_FAR_REACHING: _Recipes = {
    "graph: far-reaching": (AXES.neighbors(12), partial(diffusion, reach=3000))
}
_WORDS: _Recipes = {
    "labels: words": (WORDS, partial(linear, ridge=0.1)),
    "labels: words and the rest": (WORDS, partial(linear, ridge=0.1, beside=[SCALED])),
}
_EACH_PART: _Recipes = {
    "labels: extra trees, columns alone": (COLUMNS, forest),
    "labels: vectors alone": (VECTORS, _mild),
    "labels: columns alone": (COLUMNS, _mild),
}
_LINKS: _Recipes = {
    "links: far": (POSITIONS, partial(diffusion, reach=100)),
    "links: near": (POSITIONS, partial(diffusion, reach=10, power=2)),
    "links: smoothed axes": (AXES, partial(smoothed, reach=10, ridge=1)),
    "links: lightly smoothed axes": (AXES, partial(smoothed, reach=2, ridge=1)),
}
_LINKED_WORDS: _Recipes = {
    "links: smoothed words": (WORDS, partial(smoothed, reach=10, ridge=0.5)),
    "links: lightly smoothed words": (WORDS, partial(smoothed, reach=2, ridge=0.5)),
}


def _clusters(n_classes: int) -> _Recipes:
    """Their views depend on the number of classes, which sets how many clusters are sought."""
    ranks = RANKS.axes().clusters(Clusters.SOFT, n_classes)
    tied, logs = (each.clusters(Clusters.TIED, n_classes) for each in (AXES, LOGS.axes()))
    local = _LOCAL.axes().clusters(Clusters.MANY, n_classes)
    return {
        "clusters: ranges": (RANGES.axes().clusters(Clusters.SOFT, n_classes), _mild),
        "clusters: many": (AXES.clusters(Clusters.MANY, n_classes), _mild),
        "clusters: local metric": (local, _mild),
        "clusters: ranks": (ranks, _mild),
        "clusters: tied": (tied, _mild),
        "clusters: tied, logs": (logs, _mild),
        "clusters: tied, related columns": (RELATED.clusters(Clusters.TIED, n_classes), _mild),
        "clusters: few": (AXES.clusters(Clusters.FEW, n_classes), _mild),
        "clusters: several kinds": (ranks, partial(linear, ridge=0.5, beside=[logs, tied, local])),
        "clusters: and ranks": (ranks, partial(linear, ridge=0.5, beside=[logs, RANKS])),
    }


def _each_part_shapes(n_classes: int) -> _Recipes:
    return {
        "graph: vectors alone": (VECTORS.axes().neighbors(7), _far),
        "graph: columns alone": (COLUMNS.related().axes().neighbors(7), _far),
        "clusters: vectors alone": (VECTORS.axes().clusters(Clusters.TIED, n_classes), _mild),
    }


def members(task: Task) -> list[Member]:
    """Those that the table has the parts for. Slow ones come first, to keep all threads busy."""
    parts = task.table.parts
    has_words, is_mixed = (
        parts.words.shape[1] > 0,
        parts.columns.shape[1] and parts.vectors.shape[1],
    )
    groups = [
        (Role.LINKS, _LINKS, task.links),
        (Role.LINKS, _LINKED_WORDS, task.links and has_words),
        (Role.STRUCTURE, _FAR_REACHING, is_stretched(task)),
        (Role.STRUCTURE, _GRAPHS | _clusters(task.n_classes) | _SHAPES, True),
        (Role.STRUCTURE, _each_part_shapes(task.n_classes), is_mixed),
        (Role.SUPERVISED, _SUPERVISED, True),
        (Role.SUPERVISED, _WORDS, has_words),
        (Role.SUPERVISED, _EACH_PART, is_mixed),
    ]
    return [
        Member(name, role, *recipe)
        for role, recipes, is_wanted in groups
        for name, recipe in recipes.items()
        if is_wanted
    ]


def members_alone(task: Task) -> list[Member]:
    """The plain supervised members, for the vote that has no unlabeled row."""
    recipes = _PLAIN | (_WORDS if task.table.parts.words.shape[1] else {})
    return [Member(name, Role.SUPERVISED, *recipe) for name, recipe in recipes.items()]
