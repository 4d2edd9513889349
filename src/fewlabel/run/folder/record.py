"""run.json: what a run folder knows about itself.

These types are the stored format and nothing else: results and reports are made from them. To
rename a field, keep its stored name with `field(name=...)`. Any other change needs a migration.
"""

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


class StoredClass(Struct):
    """`in_source` is false for a class that only answers have named."""

    name: str
    given: int
    predicted: int
    in_source: bool = True


class StoredSuspect(Struct):
    file: str
    row: int
    given: str
    likelier: str
    confidence: float


class Fit(Struct):
    """The latest `label`: what it read, under which options, and what it found.

    `predictions` is the fingerprint of its predictions, and `estimate` holds the estimated error
    with the two ends of its interval. `lists_as_text` marks a model that learned from JSON lists
    as text, which those of format version 1 did.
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

    @property
    def class_names(self) -> list[str]:
        return [each.name for each in self.classes]

    @property
    def predicted(self) -> int:
        return sum(each.predicted for each in self.classes)


class Outcome(Struct):
    """What `certify` last made of an audit: the keys of the wrong rows, and its two claims."""

    wrong: list[str]
    unanswered: int
    error_bound: float
    max_error: float
    covered_rows: int
    accepted_rows: int


class AuditRecord(Struct):
    """A draw from the predictions with the fingerprint `predictions`.

    `keys` are those of the drawn rows, and `order` is the digest of the predictions' ranks at the
    draw. `answers` holds, by key, each answer as it stood when it was first counted.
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
    def open_audit(self) -> AuditRecord | None:
        return next((each for each in self.audits if each.state == "open"), None)
