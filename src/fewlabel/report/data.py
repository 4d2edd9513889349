"""What a report shows, as plain data. None of it is stored."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bar:
    name: str
    given: int
    predicted: int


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
    """The share of the predictions that a guarantee covers, and its tolerance."""

    share: float
    max_error: float


@dataclass(frozen=True)
class Report:
    """A curve has pairs of a share of the predictions, most confident first, and their error.

    `columns` has the names of the columns by their use, and `next_steps` a command by its purpose.
    """

    source: str
    target: str
    method: str
    seed: int
    verdict: list[str]
    accepted: Accepted | None
    audits: list[str]
    helped: str | None
    weights: dict[str, float]
    classes: list[Bar]
    estimated_curve: list[tuple[float, float]]
    audited_curve: list[tuple[float, float]]
    dots: list[Dot]
    suspects: list[Doubt]
    columns: dict[str, list[str]]
    notes: list[str]
    next_steps: dict[str, str]
