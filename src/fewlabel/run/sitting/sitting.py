"""`Sitting`: which row each tab gets next, and what becomes of its answer."""

import logging
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import islice
from threading import RLock
from time import time

from fewlabel.errors import InputError, explain
from fewlabel.run.answers.journal import Entry, Journal
from fewlabel.run.answers.store import Answer
from fewlabel.run.answers.tally import is_unsure
from fewlabel.run.job import Run
from fewlabel.run.sitting import offers
from fewlabel.run.sitting.cards import Card
from fewlabel.run.sitting.feeds import Feed, Leases, Task
from fewlabel.run.sitting.glance import Glance, Watch
from fewlabel.run.sitting.outputs import Outputs
from fewlabel.run.sitting.progress import Advice, Point, Progress, Standing
from fewlabel.run.sitting.worker import Worker
from fewlabel.run.source.keys import parse
from fewlabel.run.source.target import class_key
from fewlabel.suggestion.remaining import Remaining

logger = logging.getLogger(__name__)

LABEL, _REVIEW = Task("label"), Task("review")


@dataclass(frozen=True)
class State:
    """What every screen shows. `classes` has each one's labels, in the order of their keys.

    They came from the user if `is_listed`. `revision` changes with every answer.
    `stage` is "open" or "certified" if the predictions have such an audit, of `drawn` rows.
    """

    activity: str | None
    failure: str | None
    rows: int | None = None
    answers: int = 0
    classes: list[tuple[str, int]] | None = None
    points: list[Point] | None = None
    advice: Advice | None = None
    notes: list[str] | None = None
    stage: str | None = None
    drawn: int = 0
    checked: int = 0
    is_listed: bool = False
    revision: int = 0


@dataclass(frozen=True)
class Turn:
    """A tab's next `cards`. If `is_current`, they follow from all answers, and none means none.

    The row that it shows `is_withdrawn` if an audit has drawn it, and the task hints at its class.
    """

    state: State
    cards: list[Card]
    is_current: bool = False
    is_withdrawn: bool = False
    left: Remaining | None = None


@dataclass(frozen=True)
class Answered:
    """A row with the answers that stand for it. Its card is None until a refit has found it."""

    key: str
    card: Card | None
    answers: list[Answer]


class Sitting:
    """Many threads may call it at once."""

    def __init__(self, run: Run) -> None:
        self.run, self._worker, self._lock = run, Worker(), RLock()
        self._now = Watch(run.folder)
        self.outputs = Outputs(run, self._worker, self._now)
        self._feeds, self._leases = defaultdict[Task, Feed](Feed), Leases()
        self._progress, self._memories = Progress.read(run.folder), defaultdict[str, dict](dict)
        self._cards, self._drawn, self._notes = dict[str, Card](), set[str](), list[str]()
        self._standing: Standing | None = None
        self._journal: Journal | None = None
        self._sources = set[str]()
        self._ask_refill(LABEL)

    def close(self) -> None:
        self._worker.stop()

    def turn(self, tab: str, task: Task | None, holding: list[str]) -> Turn:
        """This never waits. It starts the work that a later turn will profit from."""
        with self._lock:
            if not self._standing:  # The folder is not ready.
                return Turn(self._state(self._feeds[LABEL]), [])
            glance, fed = self._now(), task or LABEL
            feed, cards = self._feeds[fed], list[Card]()
            if task == _REVIEW and task not in self._leases.tasks and not feed.is_busy:
                feed.offer = feed.version = None  # A review begins from all answers so far.
            if task and feed.offer:
                cards = [card for card in feed.offer.cards if glance.is_open(task, card.key)]
                if task == _REVIEW and feed.offer.cards and not (cards or glance.hidden):
                    feed.version = None
            dealt = self._leases.deal(tab, task, holding, cards)
            is_current = feed.version == self._version(fed, glance)
            if not is_current:
                self._ask_refill(fed)
            is_withdrawn = any(glance.gives_away(fed, key) for key in holding[:1])
            left = feed.offer.left if feed.offer else None
            return Turn(self._state(feed), dealt, is_current, is_withdrawn, left)

    def retry(self) -> None:
        with self._lock:
            for task, feed in self._feeds.items():
                if feed.failure:
                    self._ask_refill(task)

    def leave(self, tab: str) -> None:
        with self._lock:
            self._leases.release(tab)

    def answer(self, key: str, text: str, by: str, replaces: str | None = None) -> None:
        """The answer is on disk when this returns. See `Entry` for the arguments."""
        if not (self._journal and len(parse([key])) and by.strip()):
            raise InputError("An answer needs a row that the page has shown, and a person's name.")
        with self._lock:
            drawn = key in self._drawn
            self._journal.append(Entry(key, text.strip(), by.strip(), time(), drawn, replaces))
            self._learn_classes(self._progress.classes + [text.strip()] * (not is_unsure(text)))

    def answered(self, most: int) -> list[Answered]:
        """The latest first."""
        with self._lock:
            if not self._standing:
                return []
            glance = self._now()
            keys = dict.fromkeys(a.key for a in reversed(glance.store.answers) if not a.withdrawn)
            return [
                Answered(key, self._cards.get(key), glance.standing[key])
                for key in islice(keys, most)
            ]

    def _version(self, task: Task, glance: Glance) -> object:
        """An offer is current while this stays the same. Answers leave an audit's or a review's."""
        if task.kind in ("audit", "review"):
            return glance.outputs
        return glance.inputs, glance.hidden

    def _ask_refill(self, task: Task) -> None:
        if not (feed := self._feeds[task]).is_busy:
            feed.is_busy = True
            self._worker.submit(partial(self._refill, task))

    def _refill(self, task: Task) -> None:
        feed, offer, failure, version = self._feeds[task], None, None, None
        try:
            if task.kind == "review":
                version = self._version(task, self._now())  # It stands if there can be no fit.
                self.outputs.up_to_date()
            # The first rows come with no fit, and so with no version.
            version = self._version(task, self._now()) if self._standing else None
            offer = self._offer(task)
            with self._lock:
                self._take(task, offer)
        except BaseException as error:
            failure = explain(error)
            logger.warning(failure, exc_info=not isinstance(error, InputError | OSError))
        with self._lock:
            feed.offer, feed.version, feed.failure = offer or feed.offer, version, failure
            feed.is_busy = False

    def _offer(self, task: Task) -> offers.Offer:
        if task.kind in ("review", "audit"):
            return self.run.step(offers.to_review if task.kind == "review" else offers.to_check)
        arguments = self._memories[task.kind], self._leases.showing, task.find, bool(self._standing)
        return self.run.step(offers.to_label, *arguments, reads_source=True)

    def _take(self, task: Task, offer: offers.Offer) -> None:
        offered = (card for feed in self._feeds.values() if feed.offer for card in feed.offer.cards)
        kept = self._now().standing
        self._cards = {key: card for key, card in self._cards.items() if key in kept}
        self._cards |= {card.key: card for card in [*offered, *offer.cards, *offer.answered]}
        if task == LABEL:  # A row that was drawn once and is chosen now is no random one.
            self._drawn -= {card.key for card in offer.cards} - set(self._leases.showing)
            self._drawn |= set(offer.drawn)
        if not (standing := offer.standing):
            return
        folder = self._now().folder
        self._journal = self._journal or Journal(folder.path, folder.readers)
        if task == LABEL:
            self._progress.follow(standing)
        elif self._standing:
            standing = Standing(standing.rows, standing.counts, self._standing.summary)
        self._standing, self._notes = standing, offer.notes
        self._sources.add(folder.record.source_sha256)
        if len(self._sources) > 1:
            self._notes.insert(0, f"{folder.source.path.name} has changed, and was read again.")
        # Answers that are newer than the fit may name classes that it lacks.
        answered = (given[-1].text for given in self._now().standing.values())
        known = [*standing.counts, *(text for text in answered if not is_unsure(text))]
        self._learn_classes(known)
        self._progress.write(folder.path)

    def _learn_classes(self, names: list[str]) -> None:
        """Keep these classes alone, each in its place. One that goes leaves a blank."""
        key = partial(class_key, keep_case=self._now().folder.source.keep_case)
        new = dict[str, str]()
        for name in filter(None, names):
            new.setdefault(key(name), name)
        kept = [new.pop(key(name), "") for name in self._progress.classes]
        others = iter(new.values())
        self._progress.classes = [*(name or next(others, "") for name in kept), *others]

    def _state(self, feed: Feed) -> State:
        if not (standing := self._standing):
            return State(self._worker.activity, feed.failure)
        glance = self._now()
        audit = glance.folder.record.audit if glance.is_frozen else None
        return State(
            activity=self._worker.activity,
            failure=feed.failure,
            rows=standing.rows,
            answers=len(glance.standing),
            classes=[(name, standing.counts.get(name, 0)) for name in self._progress.classes],
            points=self._progress.points,
            advice=self._progress.advice(standing),
            notes=self._notes,
            stage=audit.state if audit else None,
            drawn=len(audit.keys) if audit else 0,
            checked=sum(key in glance.standing for key in audit.keys) if audit else 0,
            is_listed=glance.folder.source.classes is not None,
            revision=sum(1 + bool(each.withdrawn) for each in glance.store.answers),
        )
