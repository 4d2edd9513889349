"""`Run`: the whole job, from the first label to the guarantee. The command line calls it too."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from getpass import getuser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self, TypeVar

from fewlabel.errors import InputError, check_choice, check_number
from fewlabel.run import frames
from fewlabel.run.opening import Claim, check_is_run, in_folder, read_record
from fewlabel.run.options import Source, checked_options, default_folder
from fewlabel.run.phrasing import in_python
from fewlabel.run.reporting import summary_of
from fewlabel.run.steps import answer, audit, certify, predict
from fewlabel.run.workers import workers

if TYPE_CHECKING:
    from fewlabel.run.results import Draw, Guarantee, LabelSummary, Suggestion

Result = TypeVar("Result")
PathLike = str | os.PathLike[str]


class Run:
    """One labeling job, kept in a folder that Python and the command line can share.

    Parameters
    ----------
    source : path or data frame
        A CSV, TSV, Excel, Parquet or JSON Lines file, a folder of partitions, or a pandas or polars
        frame. A frame is saved in the run's folder; to change it, make a `Run` again.
    target : str
        The column with the labels. It need not exist yet.
    out : path or None
        The run's folder, which its first step makes. By default it is tickets.fewlabel beside
        tickets.csv, and for a frame TARGET.fewlabel in the working directory.
    scheduler : str or None
        The address of a Dask cluster that shares out partitions, or "local".
    **options
        method, seed, encoding, sheet, unlabeled, keep_case, numeric_classes, id, edges, ignore,
        features and text_model, as on the command line. The folder keeps each until it is passed
        again, and None resets it (but turns the text model off).

    Attributes
    ----------
    folder : Path
    notes : list of str
        What the latest step had to say beside its result.
    """

    phrased = staticmethod(in_python)

    def __init__(
        self,
        source: Any,
        target: str,
        *,
        out: PathLike | None = None,
        scheduler: str | None = None,
        **options: Any,
    ) -> None:
        is_path, options = isinstance(source, str | os.PathLike), checked_options(options)
        path = Path(source) if is_path else Path(out or f"{target}.fewlabel", "source.parquet")
        self._begin(
            Path(out) if out else default_folder(path) if is_path else path.parent, scheduler
        )
        self._claim: Claim | None = Claim(path, str(target), options)
        if not is_path:
            self._speaking(self._claim.check_owner, self.folder, read_record(self.folder))
            frames.save_frame(source, path)
            self._frame = source
        self._speaking(self._claim.check_paths, self.folder)

    @classmethod
    def open(cls, folder: PathLike, *, scheduler: str | None = None) -> Self:
        """The run that is in a folder already."""
        run = cls.__new__(cls)
        run._begin(Path(folder), scheduler)
        run._speaking(check_is_run, run.folder)
        return run

    def suggest(self, rows: int = 20) -> Any:
        """A frame of the rows most worth labeling, with their keys in `fewlabel_key`.

        They are not suggested again, unless you answer None for them.
        """
        return frames.like(self._suggest(rows, None).rows, self._frame)

    def suggest_sheet(self, rows: int = 20, format: str = "xlsx") -> Suggestion:
        """The same rows on a sheet, "xlsx" or "csv", for a person to fill in."""
        return self._suggest(rows, format).result

    def answer(self, answers: Mapping[str, Any], by: str | None = None) -> None:
        """Store a label for each key, as given `by` a person; by default, the user's login name.

        A label replaces that person's earlier one, and None takes it back. "?" means unsure.
        """
        if not hasattr(answers, "items"):
            raise InputError("answers must be a dict from each row's fewlabel_key to its label.")
        self._step(lambda folder, _: answer.answer(folder, dict(answers.items()), by or getuser()))

    def answers(self) -> Any:
        """A frame of every answer so far, with who gave it and when."""
        return frames.like(self._step(lambda folder, _: answer.list_answers(folder)), self._frame)

    def withdraw(self, by: str) -> int:
        """Take back the answers of a person, or of a sheet that is gone. Gives their number."""
        return self._step(lambda folder, _: answer.withdraw(folder, by))

    def label(self, *, abandon_audit: bool = False) -> LabelSummary:
        """Learn from all labels and answers, and write every row with its label."""
        from fewlabel.run.steps.label import label  # Only the steps that fit load scikit-learn.

        return self._step(label, abandon_audit)

    def labeled(self) -> Any:
        """The labeled table as a frame."""
        frame = self._step(
            lambda f, _: frames.read_output(Path(summary_of(f).output), f.fitted_source)
        )
        return frames.like(frame, self._frame)

    def audit(self, rows: int = 300, max_error: float = 0.1) -> Any:
        """A frame of random predicted rows for a person to label, without their predictions.

        One set of predictions has one draw, so a second call gives the same rows.
        """
        return frames.like(self._audit(rows, max_error, None).rows, self._frame)

    def audit_sheet(self, rows: int = 300, max_error: float = 0.1, format: str = "xlsx") -> Draw:
        """The same rows on a sheet, and what that many rows can prove."""
        return self._audit(rows, max_error, format).result

    def certify(self, max_error: float | None = None) -> Guarantee:
        """Turn the audit's answers into a guarantee, and mark the accepted rows.

        A `max_error` other than the audit's own gets a more cautious bound that holds for any.
        """
        return self._step(certify.certify, max_error)

    def predict(
        self,
        new: Any,
        out: PathLike | None = None,
        *,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> Any:
        """Label a new file, and give a `Prediction`; or label a frame, and give it with results."""
        if isinstance(new, str | os.PathLike):
            arguments = Path(new), out and Path(out), encoding, sheet
            return self._step(predict.predict, *arguments, with_rows=False)
        with TemporaryDirectory() as place:
            frames.save_frame(new, file := Path(place, "frame.parquet"))
            output = Path(self.predict(file).output)
            return frames.like(frames.read_output(output, Source(output, "")), new, same_rows=True)

    def __repr__(self) -> str:
        return f"Run.open({str(self.folder)!r})"

    def _begin(self, folder: Path, scheduler: str | None) -> None:
        self.folder, self.scheduler, self.notes = folder, scheduler, list[str]()
        self._claim, self._frame = None, None

    def _suggest(self, rows: int, form: str | None) -> Any:
        from fewlabel.run.steps.suggest import suggest

        check_number("rows", rows, 1, whole=True)
        return self._handed_out(self._step(suggest, rows, _checked(form)))

    def _audit(self, rows: int, max_error: float, form: str | None) -> Any:
        return self._handed_out(self._step(audit.audit, rows, max_error, _checked(form)))

    def _handed_out(self, handout: Any) -> Any:
        return replace(handout, result=self._noted(handout.result))

    def _step(self, step: Callable[..., Result], *arguments: Any, with_rows: bool = True) -> Result:
        def perform() -> Result:
            with workers(self.scheduler) as spread:
                return in_folder(
                    self.folder, self._claim, lambda f: step(f, spread, *arguments), with_rows
                )

        return self._noted(self._speaking(perform))

    def _noted(self, result: Any) -> Any:
        if not hasattr(result, "notes"):
            return result
        self.notes = [self.phrased(note) for note in dict.fromkeys(result.notes)]
        return replace(result, notes=self.notes)

    def _speaking(self, work: Callable[..., Result], *arguments: Any) -> Result:
        try:
            return work(*arguments)
        except InputError as error:
            error.args = (self.phrased(str(error)),)
            raise


def _checked(form: str | None) -> str | None:
    check_choice("format", form or "csv", ("xlsx", "csv"))
    return form
