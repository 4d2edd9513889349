"""What a report shows, as plain data. A run stores all but `Report` itself in its run.json."""

from dataclasses import dataclass


@dataclass
class ClassCount:
    name: str
    given: int
    predicted: int


@dataclass
class Suspect:
    """A given label that looks wrong. `row` counts the file's records from 1."""

    file: str
    row: int
    given: str
    likelier: str
    confidence: float


@dataclass
class LabelSummary:
    """What `label` did. The errors are estimates, and None where there is none."""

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
    suspect_labels: list[Suspect]
    weights: dict[str, float]
    classes: list[ClassCount]
    columns: dict[str, str]
    used_links: bool
    notes: list[str]


@dataclass
class Guarantee:
    """An audit's two claims about the predicted rows. See `fewlabel.audit.Certificate`."""

    error_bound: float
    accepted_rows: int
    predicted_rows: int
    max_error: float
    confidence: float
    checked: int
    errors: int
    unanswered: int


@dataclass
class Report:
    """A curve has pairs of a share of the predictions, most confident first, and their error.

    A point has two coordinates, a position in `summary.classes`, and whether its label was given.
    A next step has its purpose and its command.
    """

    source: str
    target: str
    summary: LabelSummary
    guarantee: Guarantee | None
    estimated_curve: list[tuple[float, float]]
    audited_curve: list[tuple[float, float]]
    points: list[tuple[float, float, int, bool]]
    audits: list[str]
    next_steps: list[tuple[str, str]]
