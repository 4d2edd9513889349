"""What a fit can say about its own result."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fewlabel.display import Displayed


@dataclass(frozen=True)
class SuspectLabel:
    """A given label that the other rows speak against. `row` is its position in X."""

    row: int
    given: Any
    likelier: Any
    confidence: float


@dataclass(frozen=True)
class Summary(Displayed):
    """These figures are estimates and can be off. Only an audit gives a guarantee.

    Attributes
    ----------
    estimated_error : float or None
        The share of the predicted labels that are wrong. It is None, as are the next two, until two
        classes have labels.
    estimated_error_interval : (float, float) or None
        Holds the true share in about nine fits of ten.
    labels_only_error : float or None
        The share of held-out labels that a vote gets wrong which sees no unlabeled row.
    unlabeled_helped : bool or None
        Whether the unlabeled rows made held-out labels clearly easier to predict. None means that
        there are too few labels to tell.
    weights : dict
        The weight of each member that has a say, largest first.
    suspect_labels : list of SuspectLabel
        The likeliest mistake first.
    unfamiliar_rows : array of int
        The positions of the rows unlike any labeled row. Their labels are guesses.
    class_shares : dict
        The share of each class among the unlabeled rows.
    shares_in_doubt : bool
        Whether those may be far off. Labels on random rows settle them.
    one_sided : bool
        Whether the labels seem to come from one part of the table.
    unseen_share : float
        The share of the unlabeled rows that belong to classes with no label yet.
    unlisted_classes, unlabeled_classes : list
        If `classes` was given, the labels that are not in it, and its names that have no label.
    """

    estimated_error: float | None
    estimated_error_interval: tuple[float, float] | None
    labels_only_error: float | None
    unlabeled_helped: bool | None
    weights: dict[str, float]
    suspect_labels: list[SuspectLabel]
    unfamiliar_rows: np.ndarray
    class_shares: dict[Any, float] = field(default_factory=dict)
    shares_in_doubt: bool = False
    one_sided: bool = False
    unseen_share: float = 0.0
    unlisted_classes: list[Any] = field(default_factory=list)
    unlabeled_classes: list[Any] = field(default_factory=list)
