"""run.json: what a run folder knows about itself.

These types are the stored format and nothing else: results and reports are made from them. To
rename a field, keep its stored name with `field(name=...)`. Any other change needs a migration.
"""

from itertools import accumulate
from typing import Any, Literal

from msgspec import Struct, field

from fewlabel.run.source.keys import Identity

FORMAT_VERSION = 2


class Piece(Struct):
    """A file that was labeled: the source, or one of its partitions. `output` is its copy."""

    name: str
    sha256: str
    output: str
    rows: int

    @property
    def top(self) -> str:
        """The name of the copy, or of the folder that holds those of all partitions."""
        return self.output.partition("/")[0]


class StoredClass(Struct):
    """`in_source` is false for a class that only answers have named.

    Of the predicted rows, about `expected` are of this class, and `hits` are predicted as it too.
    """

    name: str
    given: int
    predicted: int
    in_source: bool = True
    expected: float | None = None
    hits: float | None = None


class StoredSuspect(Struct):
    file: str
    row: int
    given: str
    likelier: str
    confidence: float


class Watched(Struct):
    """How a file that `predict` labeled compares with the fitted one, whose name is `fitted`."""

    fitted: str
    drifted: bool | None
    columns: list[str]


class Fit(Struct):
    """The latest `label`: what it read, under which options, and what it found.

    `predictions` is the fingerprint of its predictions, and `estimate` holds the estimated error
    with the two ends of its interval. `lists_as_text` marks a model that learned from JSON lists
    as text, which those of format version 1 did. `watched` is there if `predict` made the run,
    with the model of another. The fit had seen the first `answers` of the store.

    `label_type` is polars' name for the type of the source's labels, which a table with no such
    column gets its labels in. Earlier releases did not keep it.
    """

    options: dict[str, Any]
    identity: Identity
    pieces: list[Piece]
    predictions: str
    classes: list[StoredClass]
    estimate: list[float] | None
    labels_only_error: float | None
    unlabeled_helped: bool | None
    unfamiliar_rows: int
    suspects: list[StoredSuspect]
    weights: dict[str, float]
    columns: dict[str, str]
    notes: list[str]
    lists_as_text: bool = False
    shares: list[float] = field(default_factory=list)
    shares_in_doubt: bool = False
    one_sided: bool = False
    unseen_share: float | None = None
    watched: Watched | None = None
    answers: int = 0
    label_type: str | None = None

    @property
    def class_names(self) -> list[str]:
        return [each.name for each in self.classes]

    @property
    def given(self) -> int:
        return sum(each.given for each in self.classes)

    @property
    def predicted(self) -> int:
        return sum(each.predicted for each in self.classes)

    @property
    def never_predicted(self) -> list[str]:
        return [each.name for each in self.classes if not each.predicted] if self.predicted else []

    @property
    def starts(self) -> list[int]:
        """The position of each piece's first row among the predictions."""
        return list(accumulate((piece.rows for piece in self.pieces[:-1]), initial=0))


class StoredFinding(Struct):
    """What an audit says of a class. Each figure is a value and the two ends of its interval.

    `checked` rows were answered as the class, and `hits` of them were predicted as it.
    """

    name: str
    checked: int
    hits: int
    total: tuple[int, int, int]
    precision: tuple[float | None, float, float]
    recall: tuple[float | None, float, float]
    found: float


class StoredMistake(Struct):
    """A checked row, by its position among the predictions. `answer` is None if it has none."""

    key: str
    row: int
    predicted: str
    answer: str | None


class Outcome(Struct):
    """What `certify` last made of an audit: the keys of the wrong rows, and its claims.

    `open_rows` are neither accepted nor answered.
    """

    wrong: list[str]
    unanswered: int
    error_bound: float
    max_error: float
    covered_rows: int
    accepted_rows: int
    classes: list[StoredFinding] = field(default_factory=list)
    mistakes: list[StoredMistake] = field(default_factory=list)
    open_rows: int | None = None


class AuditRecord(Struct):
    """A draw from the predictions with the fingerprint `predictions`.

    `keys` are those of the drawn rows, and `order` is the digest of the predictions' ranks at the
    draw. `answers` holds, by key, each answer as it stood when it was first counted.

    In a draw that has a class as its `aim`, each row stands for `weights` rows, and the keys that
    were `added` for that class are no part of the uniform sample.
    """

    sheet: str | None
    drawn: str
    predictions: str
    order: str
    max_error: float
    keys: list[str]
    state: Literal["open", "certified", "abandoned"] = "open"
    answers: dict[str, str] = field(default_factory=dict)
    outcome: Outcome | None = None
    aim: str | None = None
    weights: list[float] = field(default_factory=list)
    added: list[str] = field(default_factory=list)

    @property
    def uniform_keys(self) -> list[str]:
        added = set(self.added)
        return [key for key in self.keys if key not in added]


class Record(Struct):
    """`files` holds the digests of the model, the predictions and the labeled files, as written.

    `options` holds those that differ from their defaults. Paths are relative to the folder.
    """

    source: str
    source_sha256: str
    target: str
    format_version: int = FORMAT_VERSION
    options: dict[str, Any] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    fit: Fit | None = None
    audits: list[AuditRecord] = field(default_factory=list)

    @property
    def audit(self) -> AuditRecord | None:
        """The audit of the present predictions."""
        present = self.fit and self.fit.predictions
        return next((each for each in self.audits if each.predictions == present), None)

    @property
    def guarantee(self) -> Outcome | None:
        """That of the present predictions, if it stands."""
        audit = self.audit
        return audit.outcome if audit and audit.state == "certified" else None

    @property
    def open_audit(self) -> AuditRecord | None:
        return next((each for each in self.audits if each.state == "open"), None)

    @property
    def withheld(self) -> list[str]:
        """The keys of the open audit's rows, whose answers count for nothing else yet."""
        return self.open_audit.keys if self.open_audit else []
