"""The rows most worth labeling next."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length, check_random_state

from fewlabel.auto.classifier import AutoClassifier, NothingToMatch, neighborhoods
from fewlabel.defaults import IMAGE_MODEL, TEXT_MODEL
from fewlabel.errors import check_number
from fewlabel.graph.building import check_graph
from fewlabel.process import settings_kept
from fewlabel.representation.core import Core
from fewlabel.suggestion.hunting import best_rows, rank
from fewlabel.suggestion.pool import Pool
from fewlabel.suggestion.remaining import Remaining
from fewlabel.targets.labels import Labels, as_vector, is_labeled, settle_marker

_EXPLORED = 40
_MOST_DRAWN = 20
_URGENCY = 4
"""A part of the table that no label speaks for gets this many times its share of the rows."""


@settings_kept()
def suggest(
    X: Any,
    y: Any = None,
    rows: int = 20,
    *,
    classes: Any = None,
    find: Any = None,
    graph: Any = None,
    exclude: Sequence[int] | np.ndarray = (),
    text_model: str | None = TEXT_MODEL,
    image_model: str | None = IMAGE_MODEL,
    features: Sequence[str] | None = None,
    unlabeled: Any = "auto",
    random_state: int | None = None,
) -> np.ndarray:
    """The positions of the unlabeled rows whose labels would help most.

    The first labels go to typical rows of regions that have none. Later ones go to rows unlike any
    labeled row, and then to varied rows on which `AutoClassifier` is most in doubt. Where the
    classes' shares are in doubt, a few are drawn at random.

    Parameters
    ----------
    X, y, graph
        As for `AutoClassifier.fit`. y may be None, or hold no label at all.
    rows : int
        How many to give, or fewer if fewer are left.
    classes : list, dict or None
        As for `AutoClassifier`. A listed class with no label gets a row that its name speaks for.
    find : class or None
        Give instead the rows most likely to be of this class, the likeliest first. One labeled row
        of it is enough, and no other class needs a label. One of `classes` can start from its name.
    exclude : list of int
        Rows not to give, such as those that someone is already working on.
    text_model, image_model, features, unlabeled, random_state
        As for `AutoClassifier`.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [9.0], [9.1], [9.2]]
    >>> sorted(suggest(X, rows=2, random_state=0).tolist())
    [1, 4]
    >>> suggest(X, [None] * 5 + ["far"], rows=2, find="far", random_state=0).tolist()
    [4, 3]
    """
    check_number("rows", rows, 1, whole=True)
    if str(unlabeled) == "auto" and _is_all_hits_or_marks(y, find):
        unlabeled = -1
    model = AutoClassifier(
        classes=classes,
        warm_start=True,
        text_model=text_model,
        image_model=image_model,
        features=features,
        unlabeled=unlabeled,
        random_state=random_state,
    )
    return choose(model, X, y, rows, graph, exclude, find=find).rows


def _is_all_hits_or_marks(y: Any, find: Any) -> bool:
    """Beside 1 alone, -1 is mostly a class. In a hunt, that would leave no row to search."""
    return y is not None and find not in (None, -1) and set(as_vector(y).tolist()) == {-1, find}


@dataclass(frozen=True)
class Choice:
    """The rows to ask about, and the mask of those among them that were drawn at random.

    In a hunt, `left` counts the class among all unlabeled rows: these and the excluded ones too.
    It is None until the class has a label.
    """

    rows: np.ndarray
    random: np.ndarray
    left: Remaining | None = None


def choose(
    model: AutoClassifier,
    X: Any,
    y: Any,
    rows: int,
    graph: Any,
    exclude: Sequence[int] | np.ndarray,
    sampled: Any = None,
    find: Any = None,
) -> Choice:
    """As `suggest`, with a warm `model`. `sampled` is as for its `fit`."""
    X = neighborhoods(check_graph(graph)) if X is None and graph is not None else X
    y = np.full(np.shape(X)[0], np.nan) if y is None else as_vector(y, X)
    check_consistent_length(X, y)
    labeled = is_labeled(y, settle_marker(y, model.unlabeled))
    taken = labeled.copy()
    taken[np.asarray(exclude, int)] = True
    rng = np.random.default_rng(check_random_state(model.random_state).randint(2**31))
    if find is not None:
        ranking = rank(model, X, y, labeled, find, graph, sampled, rng)
        chosen = best_rows(ranking.scores, taken, rows)
        return Choice(chosen, np.zeros(len(chosen), bool), ranking.left(sampled))
    if taken.all():
        return Choice(np.arange(0), np.zeros(0, bool))
    if len(set(y[labeled].tolist())) > 1:
        core = model.fit(X, y, graph=graph, sampled=sampled)._memory().core
        assert isinstance(core, Core)
        pool = Pool(core, taken, rows, rng)
        _follow_model(pool, model, int(taken.sum()), int((~labeled).sum()))
    else:
        labels = Labels(np.zeros(1), labeled - 1)  # Only which rows are labeled matters here.
        pool = Pool(model.core_of(model._read(X, labels), labels), taken, rows, rng)
        if model.classes is not None:
            with suppress(NothingToMatch):
                _follow_names(pool, model.fit(X, y), pool.left)
        pool.take_typical(pool.left)
    rest = rng.permutation(pool.free)[: pool.left]  # Only if too few rows differ.
    chosen = pool.rows[np.array([*pool.chosen, *rest, *pool.drawn], int)]
    return Choice(chosen, np.isin(chosen, pool.rows[pool.drawn]))


def _follow_model(pool: Pool, model: AutoClassifier, n_taken: int, n_unlabeled: int) -> None:
    """Doubt is a good guide only where the labels have reached, so exploring comes before it."""
    summary, count = model.summary_, pool.left
    if summary.shares_in_doubt:  # Drawn first, so that the other choices cannot bias them.
        pool.draw(min(math.ceil(count / 4), _MOST_DRAWN))
    _follow_names(pool, model, (count + 1) // 2)
    unfamiliar = np.isin(pool.rows, summary.unfamiliar_rows)
    share = len(summary.unfamiliar_rows) / n_unlabeled
    pool.take_typical(min(round(_URGENCY * share * count + 0.4), (count + 1) // 2), unfamiliar)
    unexplored = max(_URGENCY * summary.unseen_share, summary.one_sided / 2)
    pool.take_typical(max(_EXPLORED - n_taken, round(unexplored * count)) - len(pool.chosen))
    top = np.sort(model.label_distributions_[pool.rows], axis=1)
    assert model.labeler_
    pool.take_doubtful(np.where(unfamiliar, 1, top[:, -1] - top[:, -2]), model.labeler_.vote)


def _follow_names(pool: Pool, model: AutoClassifier, most: int) -> None:
    """A typical row of those predicted for each class with no label, the commonest class first."""
    shares, predicted = model.summary_.class_shares, model.transduction_[pool.rows]
    for name in sorted(model.summary_.unlabeled_classes, key=lambda name: -shares[name])[:most]:
        pool.take_typical(1, predicted == name)
