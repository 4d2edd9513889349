"""run.json: what a run folder knows about itself. Its fields are part of the stored format."""

from dataclasses import dataclass, field
from typing import Literal

from fewlabel.report.data import Guarantee, LabelSummary
from fewlabel.run.options import Source

FORMAT_VERSION = 1


@dataclass
class Reading:
    """The fields of `Source` that later commands need in order to read files the same way."""

    encoding: str | None = None
    sheet: str | None = None
    unlabeled: list[str] = field(default_factory=list)
    keep_case: bool = False


@dataclass
class Piece:
    """A file that was labeled: the source, or one of its partitions. `output` is its copy."""

    name: str
    sha256: str
    output: str
    rows: int


@dataclass
class Keys:
    """Rows are known by these columns: by an identifier alone, or else by their content."""

    columns: list[str]
    is_id: bool


@dataclass
class AuditRecord:
    """A draw from the predictions with the digest `predictions`.

    `keys` are those of the drawn rows, and `order` is the digest of the predictions' ranks at the
    draw. `answers` holds, by key, each answer as it stood when it was first counted.
    """

    sheet: str
    drawn: str
    predictions: str
    order: str
    max_error: float
    keys: list[str]
    state: Literal["open", "certified", "abandoned"] = "open"
    answers: dict[str, str] = field(default_factory=dict)
    wrong: list[str] = field(default_factory=list)
    guarantee: Guarantee | None = None


@dataclass
class Record:
    """`files` holds the digests of the model, the predictions and the labeled files, as written.

    `keys` has every way in which rows were ever keyed here, and `keyed_by` that of the predictions.
    `arguments` names the source and its options as a command line does.
    """

    source: str
    source_sha256: str
    target: str
    format_version: int = FORMAT_VERSION
    arguments: str = ""
    reading: Reading = field(default_factory=Reading)
    keys: list[Keys] = field(default_factory=list)
    keyed_by: Keys | None = None
    pieces: list[Piece] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    predictions: str | None = None
    summary: LabelSummary | None = None
    audits: list[AuditRecord] = field(default_factory=list)

    def remember(self, source: Source, keys: Keys) -> None:
        self.reading = Reading(
            source.encoding, source.sheet, list(source.unlabeled), source.keep_case
        )
        self.keys += [keys] * (keys not in self.keys)

    @property
    def audit(self) -> AuditRecord | None:
        """The audit of the present predictions."""
        return next((each for each in self.audits if each.predictions == self.predictions), None)

    @property
    def open_audit(self) -> AuditRecord | None:
        return next((each for each in self.audits if each.state == "open"), None)
