"""What each step of a run gives back. The command line prints the same fields with --json."""

from dataclasses import dataclass

from fewlabel.display import Displayed


@dataclass(frozen=True)
class ClassCount:
    name: str
    given: int
    predicted: int


@dataclass(frozen=True)
class Suspect:
    """A given label that looks wrong. `row` counts the file's records from 1."""

    file: str
    row: int
    given: str
    likelier: str
    confidence: float


@dataclass(frozen=True)
class LabelSummary(Displayed):
    """What `label` did. The errors are estimates, and None where there is none.

    Most fields are those of `fewlabel.auto.Summary`.
    """

    output: str
    report: str
    method: str
    seed: int
    rows: int
    given: int
    predicted: int
    estimated_error: float | None
    estimated_error_interval: list[float] | None
    labels_only_error: float | None
    unlabeled_helped: bool | None
    unfamiliar_rows: int
    class_shares: dict[str, float]
    shares_in_doubt: bool
    one_sided: bool
    unseen_share: float | None
    suspect_labels: list[Suspect]
    weights: dict[str, float]
    classes: list[ClassCount]
    columns: dict[str, str]
    used_links: bool
    notes: list[str]


@dataclass(frozen=True)
class Suggestion(Displayed):
    sheet: str
    rows: int
    target: str
    notes: list[str]


@dataclass(frozen=True)
class Draw(Displayed):
    """An audit's sheet and what it can prove; see `fewlabel.audit.Plan`.

    `rows_needed` would prove the tolerance if the estimated error is right, or is None if none do.
    """

    sheet: str
    rows: int
    predicted_rows: int
    target: str
    max_error: float
    best_bound: float
    errors_allowed: int
    least_rows: int
    estimated_error: float | None
    rows_needed: int | None
    notes: list[str]


@dataclass(frozen=True)
class Guarantee(Displayed):
    """An audit's two claims, each of which holds at `confidence` by itself.

    Attributes
    ----------
    error_bound : float
        At most this share of the `predicted_rows` is wrong.
    covered_rows : int
        At most `max_error` of this many most confident predictions are wrong.
    accepted_rows : int
        Those of them that the output still shows as predicted. The others have an answer now.
    errors : int
        The `checked` rows that were wrong, with the `unanswered` ones among them.
    """

    error_bound: float
    accepted_rows: int
    covered_rows: int
    predicted_rows: int
    max_error: float
    confidence: float
    checked: int
    errors: int
    unanswered: int
    output: str
    report: str
    earlier_audits: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Prediction(Displayed):
    output: str
    given: int
    predicted: int
    notes: list[str]
