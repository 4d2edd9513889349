"""What each step of a run gives back. The command line prints the same fields with --json."""

from dataclasses import dataclass

from fewlabel.display import Displayed


@dataclass(frozen=True)
class ClassCount:
    """A class's rows, and estimates for it, which are None where there are none.

    Attributes
    ----------
    estimated_total : int
        Its rows in the whole table.
    estimated_precision : float
        The share of the rows predicted as it that belong to it.
    estimated_recall : float
        The share of its unlabeled rows that are predicted as it.
    """

    name: str
    given: int
    predicted: int
    estimated_total: int | None = None
    estimated_precision: float | None = None
    estimated_recall: float | None = None


@dataclass(frozen=True)
class ClassFinding:
    """What an audit says of a class. Each interval, and the bound, has its confidence by itself.

    Attributes
    ----------
    checked, checked_right : int
        The checked rows that belong to the class, and those of them that were predicted as it.
    total : int
        Its rows in the whole table.
    precision, recall : float or None
        As for `ClassCount`. They are those of the predictions, before any answer mended them.
    found_at_least : float
        At least this share of its rows in the whole table has its label in the labeled file.
    """

    name: str
    given: int
    predicted: int
    checked: int
    checked_right: int
    total: int
    total_interval: list[int]
    precision: float | None
    precision_interval: list[float]
    recall: float | None
    recall_interval: list[float]
    found_at_least: float


@dataclass(frozen=True)
class Confusion:
    """So many checked `rows` had this prediction and this answer. None is no clear answer."""

    predicted: str
    answer: str | None
    rows: int


@dataclass(frozen=True)
class WrongRow:
    """A checked row whose prediction was not its answer. `row` counts the file's records from 1."""

    file: str
    row: int
    key: str
    predicted: str
    answer: str | None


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
    missed_classes: list[str]
    verdict: str
    notes: list[str]


@dataclass(frozen=True)
class Suggestion(Displayed):
    """In a hunt, `found` rows of the class `find` have their label, and about `left` do not."""

    sheet: str
    rows: int
    target: str
    find: str | None
    found: int | None
    left: int | None
    left_interval: list[int] | None
    notes: list[str]


@dataclass(frozen=True)
class Draw(Displayed):
    """An audit's sheet and what it can prove; see `fewlabel.audit.Plan`.

    `rows_needed` would prove the tolerance if the estimated error is right, or is None if none do.

    If the audit is `aimed_at` a class, only `uniform_rows` of its rows count for the error. If no
    checked row is wrong, it proves that at least `best_found` of that class's rows were found.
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
    uniform_rows: int
    aimed_at: str | None
    best_found: float | None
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
    uniform_rows : int
        The checked rows that the two claims rest on: all, unless the audit was `aimed_at` a class.
    open_rows : int
        The rows that are neither accepted nor answered. `review` hands them out.
    missed_classes : list of str
        Those that are never predicted, or of which most rows seem to be predicted as another.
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
    uniform_rows: int
    aimed_at: str | None
    open_rows: int
    classes: list[ClassFinding]
    missed_classes: list[str]
    confusion: list[Confusion]
    wrong_rows: list[WrongRow]
    verdict: str
    notes: list[str]


@dataclass(frozen=True)
class Review(Displayed):
    """What `review` handed out, and what earlier answers have changed in the labeled file.

    Attributes
    ----------
    rows, doubted : int
        The rows that are handed out now, and those among them whose given label looks wrong.
    left, waiting : int
        The rows that no one has reviewed yet, and those among them that are on an earlier sheet.
    unsettled : int
        The reviewed rows that keep their earlier label, since the answers are unsure or disagree.
    answered, corrected : int
        The predictions and the given labels that an answer has replaced.
    """

    sheet: str | None
    rows: int
    doubted: int
    waiting: int
    left: int
    unsettled: int
    answered: int
    corrected: int
    certified: bool
    target: str
    output: str
    notes: list[str]


@dataclass(frozen=True)
class Prediction(Displayed):
    """What `predict` did.

    Attributes
    ----------
    folder : str
        The file's own run, in which to audit it.
    drifted : bool or None
        Whether its rows differ from those of the file `fitted` by more than chance. None if the
        run no longer has those rows.
    unfamiliar_rows : int
        The rows that are unlike the fitted ones. About 2% of the rows of any file are.
    """

    output: str
    given: int
    predicted: int
    folder: str
    report: str
    classes: list[ClassCount]
    fitted: str
    drifted: bool | None
    drifted_columns: list[str]
    unfamiliar_rows: int
    missed_classes: list[str]
    verdict: str
    notes: list[str]
