"""What a report shows, as plain data. None of it is stored."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """A value and its interval, as they are shown."""

    value: str
    interval: str = ""


@dataclass(frozen=True)
class ClassLine:
    """`total` is None if nothing is known of it, and an estimate if it has no range."""

    name: str
    given: int
    predicted: int
    missed: bool
    total: int | None
    total_range: list[int] | None
    precision: Figure
    recall: Figure

    @property
    def size(self) -> int:
        return self.given + self.predicted if self.total is None else self.total


@dataclass(frozen=True)
class Pair:
    """So many checked rows had this prediction and this answer."""

    predicted: str
    answer: str | None
    rows: int


@dataclass(frozen=True)
class Mistake:
    place: str
    predicted: str
    answer: str | None


@dataclass(frozen=True)
class Dot:
    """A row on the map. `code` is its position in `Report.classes`."""

    x: float
    y: float
    code: int
    given: bool


@dataclass(frozen=True)
class Doubt:
    place: str
    given: str
    likelier: str


@dataclass(frozen=True)
class Accepted:
    """The share of the predictions that a guarantee covers, and its tolerance.

    `rows` are accepted, and `open_rows` are neither accepted nor labeled by a person.
    """

    share: float
    max_error: float
    rows: int
    open_rows: int


@dataclass(frozen=True)
class Report:
    """A curve has pairs of a share of the predictions, most confident first, and their error.

    `columns` has the names of the columns by their use, and `next_steps` a command by its purpose.
    """

    source: str
    target: str
    method: str
    seed: int
    kind: str
    headline: str
    warnings: list[str]
    details: list[str]
    accepted: Accepted | None
    audits: list[str]
    helped: str | None
    weights: dict[str, float]
    classes: list[ClassLine]
    confusion: list[Pair]
    mistakes: list[Mistake]
    estimated_curve: list[tuple[float, float]]
    audited_curve: list[tuple[float, float]]
    dots: list[Dot]
    suspects: list[Doubt]
    columns: dict[str, list[str]]
    notes: list[str]
    next_steps: dict[str, str]
