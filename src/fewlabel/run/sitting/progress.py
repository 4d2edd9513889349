"""How far the labeling has come, and when more answers are no longer worth their time."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import Struct

from fewlabel.auto.summary import Summary
from fewlabel.files import replacing, restrict
from fewlabel.run.folder.commit import ANSWERS, CACHE
from fewlabel.run.learning.problem import Problem
from fewlabel.run.telling.wording import UNSEEN, percent

_FILE = f"{CACHE}/progress.json"
_FIRST_ESTIMATE = 10
_LEAST_LABELS, _LEAST_PER_CLASS = 40, 3
_LOW_ERROR = 0.05
"""At this error, the default audit of 300 rows nearly always accepts every row."""
_LEVEL = 0.9
"""The estimate is level if the last third of the labels left this share of it."""


@dataclass(frozen=True)
class Standing:
    """The labels of each class among so many `rows`, and what a fit made of them."""

    rows: int
    counts: dict[str, int]
    summary: Summary | None

    @classmethod
    def of(cls, problem: Problem, summary: Summary | None) -> Standing:
        labels = problem.labels
        counts = dict(zip(labels.classes.tolist(), labels.counts.tolist(), strict=True))
        return cls(len(problem.data.keys), dict.fromkeys(problem.listed, 0) | counts, summary)


class Point(Struct):
    labels: int
    error: float
    low: float
    high: float


class Advice(Struct):
    text: str
    is_ready: bool = False


class Progress(Struct):
    """The estimates so far. `classes` keep the order that they came in, as their keys must."""

    points: list[Point] = []
    classes: list[str] = []

    @classmethod
    def read(cls, folder: Path) -> Progress:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode((folder / _FILE).read_bytes(), type=cls)
        return cls()

    def write(self, folder: Path) -> None:
        (folder / CACHE).mkdir(exist_ok=True)
        with replacing(folder / _FILE) as draft:
            restrict([folder / CACHE, draft], [folder / ANSWERS])
            draft.write_bytes(msgspec.json.encode(self))

    def follow(self, standing: Standing) -> None:
        count, summary = sum(standing.counts.values()), standing.summary
        error = summary.estimated_error if summary else None
        ends = summary.estimated_error_interval if summary else None
        if error is not None and ends and count >= _FIRST_ESTIMATE:
            point = Point(count, error, *ends)
            self.points = [*(each for each in self.points if each.labels < count), point]
        else:
            self.points = [each for each in self.points if each.labels <= count]

    def advice(self, standing: Standing) -> Advice:
        counts, summary = standing.counts, standing.summary
        labels = sum(counts.values())
        if labels == standing.rows:
            return Advice("Every row has a label.")
        if not (summary and self.points):
            return Advice(
                f"The estimate starts at {_FIRST_ESTIMATE} labels, of at least two classes."
            )
        now = self.points[-1]
        if labels < max(_LEAST_LABELS, _LEAST_PER_CLASS * len(counts)):
            return Advice(
                "Keep going. With so few labels, the estimate is little more than a guess."
            )
        if summary.unseen_share >= UNSEEN or summary.one_sided:
            return Advice("Keep going. Parts of the table seem to have no label yet.")
        if now.error <= _LOW_ERROR:
            return Advice("A good time to stop. An audit will likely accept every row.", True)
        earlier = [each for each in self.points if each.labels <= 2 * labels / 3]
        if earlier and now.error > _LEVEL * earlier[-1].error:
            return Advice(
                f"The estimate has leveled off near {percent(now.error)}, so more answers gain "
                "little. An audit will tell which rows you can rely on.",
                True,
            )
        return Advice("Keep going. More answers are likely to lower the error.")
