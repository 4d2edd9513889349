"""The steps of a sitting that need a label for every row: the table, the audit and the files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fewlabel.errors import InputError
from fewlabel.run.folder.commit import REPORT
from fewlabel.run.job import Run
from fewlabel.run.results import Guarantee
from fewlabel.run.sitting.browsing import Browser, Line, Page
from fewlabel.run.sitting.glance import Watch
from fewlabel.run.sitting.worker import Worker
from fewlabel.run.steps.finishing import finish
from fewlabel.run.telling import wording
from fewlabel.run.telling.summing import guarantee_of


@dataclass(frozen=True)
class Certified:
    guarantee: Guarantee
    verdict: wording.Verdict


class Outputs:
    """Each call waits its turn with the `worker`. Rows are labeled only when a call needs it."""

    def __init__(self, run: Run, worker: Worker, now: Watch) -> None:
        self.run, self._worker, self._now = run, worker, now
        self._browser: tuple[object, Browser] | None = None
        self._written: object = None

    def browse(self, number: int, words: str, label: str) -> Page:
        return self._do(lambda: self._browse().page(number, words, label, self._now().hidden))

    def reasons(self, key: str) -> list[Line]:
        return self._do(lambda: self._browse().reasons(key, self._now().hidden))

    def plan(self, rows: int, max_error: float, aim: str | None) -> list[str]:
        """What such an audit could prove."""
        draw = self._do(lambda: self.up_to_date().audit_plan(rows, max_error, aim=aim))
        return list(wording.provable(draw))

    def draw(self, rows: int, max_error: float, aim: str | None) -> None:
        def draw() -> None:
            with self._writing():
                self.up_to_date().audit(rows, max_error, aim=aim)

        self._do(draw)

    def certify(self) -> None:
        """The table shows the audit's predictions afterwards, so no row may be left for later."""

        def certify() -> None:
            glance = self._now()
            if blank := set(glance.hidden) - set(glance.standing):
                raise InputError(f"The audit has {len(blank):,} rows left. Answer them first.")
            with self._writing():
                self.run.certify()

        self._do(certify)

    def certificate(self) -> Certified | None:
        def read() -> Certified | None:
            if not self._now().folder.record.guarantee:
                return None
            self.up_to_date()
            guarantee = guarantee_of(self._now().folder)
            return Certified(guarantee, wording.guarantee(guarantee)) if guarantee else None

        return self._do(read)

    def relabel(self) -> None:
        """Learn from all answers, at the price of the audit or the guarantee."""

        def relabel() -> None:
            with self._writing():
                self.run.label(abandon_audit=True)

        self._do(relabel)

    def prepare(self) -> None:
        """Make sure that `output` will give a file."""
        self.output()

    def output(self) -> Path:
        """The labeled file, with every answer in it."""
        if (output := self._do(self._shown_output)).is_dir():
            raise InputError(f"The labeled partitions are in {output.resolve()}.")
        return output

    def report(self) -> Path:
        return self._do(self._shown_output).with_name(REPORT)

    def _shown_output(self) -> Path:
        if self._now().hidden:
            raise InputError("An audit is open, and this would show its predictions. Finish it.")
        self.up_to_date()
        return self._now().folder.output

    def _do[Result](self, task: Callable[[], Result]) -> Result:
        if not self._now.has_looked:
            raise InputError("The table is not read yet. Wait for its first row.")
        return self._worker.submit(task).result()

    def up_to_date(self) -> Run:
        """The run, with every answer in its output. Predictions under an audit stay as they are."""
        glance = self._now()
        if self._written != (glance.inputs, glance.outputs):
            with self._writing():
                if glance.is_frozen:
                    self.run.step(finish)
                else:
                    self.run.label()
        return self.run

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """For a step that leaves the output with every answer that was there when it began.

        The step may open or end an audit, and so change which answers count.
        """
        files = (before := self._now()).files
        yield
        after = self._now()
        self._written = (before.known_without(after.hidden), files), after.outputs

    def _browse(self) -> Browser:
        self.up_to_date()
        if not self._browser or self._browser[0] != self._written:
            self._browser = self._written, self.run.step(Browser.of)
        return self._browser[1]
