"""The rows that wait for an answer, and which tab holds which."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from time import monotonic
from typing import Literal

from fewlabel.run.sitting.cards import Card
from fewlabel.run.sitting.offers import Offer

_AHEAD, _AHEAD_ALONE = 5, 40
"""A tab gets so many rows in advance. Alone, it gets enough to outlast a slow reply at any pace."""
_LEASE_SECONDS = 150
"""A browser lets a tab in the background call about once a minute."""


@dataclass(frozen=True)
class Task:
    """What a tab is doing. A hunt has the class that it is to `find`."""

    kind: Literal["label", "find", "review", "audit"]
    find: str | None = None


@dataclass
class Feed:
    """The latest offer for a task, made when the run had this `version`, or why there is none."""

    offer: Offer | None = None
    version: object = None
    failure: str | None = None
    is_busy: bool = False


@dataclass(frozen=True)
class _Lease:
    task: Task | None
    showing: str | None
    keys: set[str]
    until: float


@dataclass
class Leases:
    _by_tab: dict[str, _Lease] = field(default_factory=dict)

    @property
    def showing(self) -> list[str]:
        return [each.showing for _, each in self._live() if each.showing]

    @property
    def tasks(self) -> list[Task | None]:
        return [each.task for _, each in self._live()]

    def deal(
        self, tab: str, task: Task | None, holding: list[str], cards: list[Card]
    ) -> list[Card]:
        """The next rows for a tab, which is showing the first that it is `holding`.

        It may move on to any that it holds before this reply arrives, so those stay its own too.
        """
        others = [each for other, each in self._live() if other != tab]
        taken = set(holding[:1]).union(*(each.keys for each in others))
        free = [card for card in cards if card.key not in taken]
        is_alone = all(each.task != task for each in others)
        # Half of the rows are left for a tab that may open meanwhile.
        dealt = free[: max(_AHEAD, min(_AHEAD_ALONE, len(free) // 2) * is_alone)]
        keys, until = {*holding, *(card.key for card in dealt)}, monotonic() + _LEASE_SECONDS
        self._by_tab = dict(self._live()) | {
            tab: _Lease(task, next(iter(holding), None), keys, until)
        }
        return dealt

    def release(self, tab: str) -> None:
        self._by_tab.pop(tab, None)

    def _live(self) -> Iterator[tuple[str, _Lease]]:
        return ((tab, each) for tab, each in list(self._by_tab.items()) if each.until > monotonic())
